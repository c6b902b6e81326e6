import type { Rejection, SentBody } from '../../rejection';
import { systemMessageFaultBetween } from '../content-faults';
import { atMessage, runsOf } from '../../runs';

export function* systemMessageRejections(request: SentBody): Iterable<Rejection> {
  const { isListed, supportsSystemMessages } = request.layout.model;
  // Where support is not known, a misplaced one is rejected either way.
  if (!isListed || supportsSystemMessages === false) return;
  const runs = runsOf(request);
  for (const [index, { role, nodes }] of runs.entries()) {
    const [node] = nodes;
    if (!node || role !== 'system') continue;
    const run = runs[index - 1];
    const before = run && { role: run.role, blocks: run.blocks.map(({ block }) => block) };
    const message = systemMessageFaultBetween(before, runs[index + 1]);
    if (message) yield { ...atMessage(request, node), message };
  }
}
