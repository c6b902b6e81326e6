import { isInferredOpening } from '../stepper/sizing/anchor';
import {
  type Call,
  type History,
  historyMap,
  historyOf,
  isToolCall,
  lengthOf,
  type Link,
  mapBlocks,
  markLastMessage,
  type Message,
  messagesOf,
  movingMarker,
  nodesOf,
  perThread,
  prefixOf,
  reappend,
  startOrder,
  withoutLateText,
  withoutMarkers,
  withRequest,
} from '../transcript';

const MOST_MARKED_MESSAGES = 16;

interface Restored {
  readonly recorded: Call;
  readonly untrimmed: Call;
  /** Its history without markers, which would pile up from one request to the next. */
  readonly bare?: History;
}

/** Puts back what the client trimmed, rewrote or compacted away, as far as earlier requests show it. */
export class Untrimmer {
  private readonly restored = new Map<number, Restored>();
  private readonly unmarker = perThread(() => historyMap(withoutMarkers));

  /** Give it calls in the order in which they started. */
  untrim(call: Call, index: number, link: Link | null): Call {
    const parent = link && this.restored.get(link.parentIndex);
    const restored = (parent && this.restore(call, link, parent)) ?? { recorded: call, untrimmed: call };
    this.restored.set(index, restored);
    return restored.untrimmed;
  }

  forget(index: number): void {
    this.restored.delete(index);
  }

  private restore(call: Call, { inheritedLength, leavesLateText }: Link, parent: Restored): Restored | undefined {
    const [{ request }, earlier] = [call, parent.untrimmed.request];
    if (!parent.recorded.request.history) return undefined;
    const settled = leavesLateText ? withoutLateText(earlier.history) : undefined;
    const kept = settled ?? earlier.history;
    if (inheritedLength > 0 && prefixOf(request.history, inheritedLength)?.hash === kept?.hash) return undefined;
    const fresh = messagesOf(request.history, inheritedLength);
    // A summary gives way to the turns it stood for, unless it is all that the request adds.
    const added = fresh.at(-1)?.isSummary ? fresh : fresh.filter((message) => !message.isSummary);
    if (inheritedLength === 0) added.unshift(...replyBeforeCompaction(parent.recorded));
    const bare = historyOf(added.map(withoutMarkers), (settled ? undefined : parent.bare) ?? this.unmarker(call)(kept));
    // What the client added in front after compacting goes with the compaction.
    const system = [
      ...request.system.filter((block) => !isInferredOpening(block)),
      ...earlier.system.filter(isInferredOpening),
    ];
    const whole = withRequest(call, { system, history: withMarkersOf(request.history, bare) });
    return { recorded: call, untrimmed: { ...whole, followsCompaction: undefined }, bare };
  }
}

/** Markers that move with a conversation stand in its last messages, and not always in the very last. */
function withMarkersOf(sent: History, bare: History): History {
  let [node, end, base] = [sent, bare, bare];
  for (let count = 0; node && node.messageHash === end?.messageHash && count < MOST_MARKED_MESSAGES; count++) {
    if (node.message.blocks.some(({ marker }) => marker)) base = end.parent;
    [node, end] = [node.parent, end.parent];
  }
  const marker = movingMarker(sent);
  if (base === bare) return marker ? markLastMessage(bare, marker) : bare;
  return nodesOf(sent, lengthOf(sent) - lengthOf(bare) + lengthOf(base)).reduce(reappend, base);
}

export function untrimmedCalls(calls: readonly Call[], links: readonly (Link | null)[]): Call[] {
  const [untrimmed, untrimmer] = [[...calls], new Untrimmer()];
  for (const index of startOrder(calls))
    untrimmed[index] = untrimmer.untrim(calls[index] as Call, index, links[index] ?? null);
  return untrimmed;
}

/** The last reply before a compaction was never sent back. Its calls have no results, so only its text can be. */
function replyBeforeCompaction({ reply }: Call): Message[] {
  if (!reply?.message || reply.message.blocks.some(isToolCall)) return [];
  const message = mapBlocks(reply.message, (block) => (block.type === 'text' ? block : null));
  return message.blocks.length > 0 ? [message] : [];
}
