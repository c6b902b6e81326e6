import { isInferredOpening } from '../stepper/sizing/anchor';
import {
  type Call,
  type History,
  historyMap,
  historyOf,
  isToolCall,
  type Link,
  mapBlocks,
  markLastMessage,
  type Message,
  messagesOf,
  movingMarker,
  perThread,
  prefixOf,
  startOrder,
  withoutMarkers,
  withRequest,
} from '../transcript';

/** Puts back what the client trimmed, rewrote or compacted away, as far as earlier requests show it. */
export function untrimmedCalls(calls: readonly Call[], links: readonly (Link | null)[]): Call[] {
  const untrimmed = [...calls];
  // Without markers, which would pile up from one request to the next.
  const bareHistories: History[] = [];
  const unmarker = perThread(() => historyMap(withoutMarkers));
  for (const index of startOrder(calls)) {
    const [call, link] = [calls[index], links[index]];
    const previous = link && calls[link.parentIndex];
    if (!call || !previous?.request.history || !link) continue;
    const { request } = call;
    const earlier = untrimmed[link.parentIndex]?.request;
    const before = earlier?.history ?? null;
    if (link.inheritedLength > 0 && prefixOf(request.history, link.inheritedLength)?.hash === before?.hash) continue;
    const fresh = messagesOf(request.history, link.inheritedLength);
    // A summary gives way to the turns it stood for, unless it is all that the request adds.
    const added = fresh.at(-1)?.isSummary ? fresh : fresh.filter((message) => !message.isSummary);
    if (link.inheritedLength === 0) added.unshift(...replyBeforeCompaction(previous));
    const base = bareHistories[link.parentIndex] ?? unmarker(call)(before);
    const history = (bareHistories[index] = historyOf(added.map(withoutMarkers), base));
    const marker = movingMarker(request.history);
    // What the client added in front after compacting goes with the compaction.
    const system = [
      ...request.system.filter((block) => !isInferredOpening(block)),
      ...(earlier?.system.filter(isInferredOpening) ?? []),
    ];
    untrimmed[index] = {
      ...withRequest(call, { system, history: marker ? markLastMessage(history, marker) : history }),
      followsCompaction: undefined,
    };
  }
  return untrimmed;
}

/** The last reply before a compaction was never sent back. Its calls have no results, so only its text can be. */
function replyBeforeCompaction({ reply }: Call): Message[] {
  if (!reply?.message || reply.message.blocks.some(isToolCall)) return [];
  const message = mapBlocks(reply.message, (block) => (block.type === 'text' ? block : null));
  return message.blocks.length > 0 ? [message] : [];
}
