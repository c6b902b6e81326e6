import { contextEditOf } from '../../../transcript';
import type { Rejection, SentBody } from '../../rejection';
import { atBlock, blocksOf } from '../../runs';

export function* compactionRejections(request: SentBody): Iterable<Rejection> {
  for (const [index, located] of blocksOf(request).entries()) {
    // Only on-demand compaction signs its block. A threshold block stays where the reply had it.
    if (located.block.type !== 'compaction' || !located.block.data.signature) continue;
    if (index > 0) {
      yield {
        ...atBlock(request, located),
        message: 'A signed compaction block must come first and be the only one. Remove the messages it summarises.',
      };
    } else if (contextEditOf(request.layout.request, 'compact')) {
      yield {
        ...atBlock(request, located),
        message: 'Threshold compaction cannot run on a request that holds a signed compaction block.',
      };
    }
  }
}
