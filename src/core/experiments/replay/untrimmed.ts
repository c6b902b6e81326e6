import { isInferredOpening } from '../../traffic/anchor';
import {
  type History,
  historyMap,
  historyOf,
  isToolCall,
  type Link,
  mapBlocks,
  markLastMessage,
  type Message,
  messagesOf,
  movingTtl,
  perThread,
  prefixOf,
  type Request,
  startOrder,
  withoutMarkers,
} from '../../transcript';

/** Puts back what the client trimmed, rewrote or compacted away, as far as earlier requests show it. */
export function untrimmedRequests(requests: readonly Request[], links: readonly (Link | null)[]): Request[] {
  const untrimmed = [...requests];
  // Without markers, which would pile up from one request to the next.
  const bareHistories: History[] = [];
  const unmarker = perThread(() => historyMap(withoutMarkers));
  for (const index of startOrder(requests)) {
    const [request, link] = [requests[index], links[index]];
    const previous = link && requests[link.previousIndex];
    if (!request || !previous) continue;
    const before = untrimmed[link.previousIndex]?.history ?? null;
    if (link.inheritedLength > 0 && prefixOf(request.history, link.inheritedLength)?.hash === before?.hash) continue;
    const fresh = messagesOf(request.history, link.inheritedLength);
    // A summary gives way to the turns it stood for, unless it is all that the request adds.
    const added = fresh.at(-1)?.isSummary ? fresh : fresh.filter((message) => !message.isSummary);
    if (link.inheritedLength === 0) added.unshift(...replyBeforeCompaction(previous));
    const base = bareHistories[link.previousIndex] ?? unmarker(request)(before);
    const history = (bareHistories[index] = historyOf(added.map(withoutMarkers), base));
    const ttl = movingTtl(request.history);
    // What the client added in front after compacting goes with the compaction.
    const system = [
      ...request.system.filter((block) => !isInferredOpening(block)),
      ...(untrimmed[link.previousIndex]?.system.filter(isInferredOpening) ?? []),
    ];
    untrimmed[index] = { ...request, system, history: ttl ? markLastMessage(history, ttl) : history };
  }
  return untrimmed;
}

/** The last reply before a compaction was never sent back. Its calls have no results, so only its text can be. */
function replyBeforeCompaction({ reply }: Request): Message[] {
  if (!reply?.message || reply.message.blocks.some(isToolCall)) return [];
  const message = mapBlocks(reply.message, (block) => (block.type === 'text' ? block : null));
  return message.blocks.length > 0 ? [message] : [];
}
