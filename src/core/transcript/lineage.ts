import { type Group, groupBy } from '../group-by';
import { remembered } from '../remembered';
import { callIdOf, isToolResult } from './block';
import { type Call, MAIN_THREAD, perThread, startOrder, threadKeyOf } from './call';
import { type Hash, Hasher } from './hash';
import { commonLength, type HistoryNode, lengthOf, prefixOf } from './history';
import { withoutLateText } from './late-text';
import { holdsReply, Openings } from './openings';

/** Ties a call to its parent: the earlier call that it continues. */
export interface Link {
  readonly parentIndex: number;
  /** How many of this request's messages reach back to the end of the parent's; the rest are new. */
  readonly inheritedLength: number;
  /** It goes on from the parent's history without the late text that ended it. */
  readonly leavesLateText?: true;
}

/** Where a call's history ended. It holds no text, so that a log of any size can be linked. */
interface Ending {
  readonly index: number;
  readonly length: number;
  readonly hash: Hash | undefined;
  /** The longest earlier history that this one begins with. */
  readonly base: Ending | undefined;
  readonly leavesLateText?: true;
  /** The first message with late text, and where the history ends without that text. */
  readonly late?: { readonly length: number; readonly messageHash: Hash | undefined; readonly settled: Ending };
}

interface Thread {
  /** The histories that hold no reply yet, and the others. */
  readonly openings: Map<Hash, Openings<Ending>>;
  readonly byWholeHistory: Map<Hash, Ending>;
  readonly byLastMessage: Map<Hash, Ending>;
  latest?: Ending;
}

/**
 * Finds what each call continues. Logs interleave conversations, and clients trim and rewrite history, so the clue
 * is neither the line before nor a common beginning: it is an earlier request's last message turning up again.
 */
export class Lineage {
  private readonly threadOf = perThread((): Thread => ({
    openings: new Map(),
    byWholeHistory: new Map(),
    byLastMessage: new Map(),
  }));
  private readonly byReplyId = new Map<string, Ending>();

  /** Give it calls in the order in which they started. */
  link(call: Call, index: number): Link | null {
    const { history } = call.request;
    const thread = this.threadOf(call);
    const { link: found, base } = findIn(thread, call);
    const named = call.continues === undefined ? undefined : this.byReplyId.get(call.continues);
    const stated = named ?? (call.followsCompaction ? thread.latest : undefined);
    // The API took nothing from a rejected request, so its retry continues what it continued.
    if (!call.isRejected && !call.isRepeat)
      this.remember(call, thread, { index, length: lengthOf(history), hash: history?.hash, base });
    if (named && prefixOf(history, named.length)?.hash === named.hash)
      return { parentIndex: named.index, inheritedLength: named.length };
    return found ?? (stated ? { parentIndex: stated.index, inheritedLength: 0 } : null);
  }

  private remember(call: Call, thread: Thread, ending: Ending): void {
    const { request, reply } = call;
    thread.latest = ending;
    if (reply?.id) this.byReplyId.set(reply.id, ending);
    const { history } = request;
    if (!history) return;
    const isOpening = !holdsReply(history);
    const add = (node: HistoryNode, own: Ending): void => {
      if (isOpening) remembered(thread.openings, node.hash, () => new Openings(node.length)).add(call, own);
      else thread.byWholeHistory.set(node.hash, own);
      thread.byLastMessage.set(endingHash(node), own);
      // After a narrow window's trim, this message may open the next request, with no message before it.
      thread.byLastMessage.set(endingHash({ ...node, parent: null }), own);
    };
    const kept = withoutLateText(history);
    if (!kept) return add(history, ending);
    const settled: Ending = { ...ending, length: kept.length, hash: kept.hash, leavesLateText: true };
    const length = commonLength(history, kept) + 1;
    add(kept, settled);
    add(history, { ...ending, late: { length, messageHash: prefixOf(history, length)?.messageHash, settled } });
  }
}

function linkTo({ index, leavesLateText }: Ending, { length }: HistoryNode): Link {
  return { parentIndex: index, inheritedLength: length, ...(leavesLateText && { leavesLateText }) };
}

/**
 * Walks back from the end of `history`. An exact match is an earlier call's whole history. A loose match is only its last
 * message, as is left after a trim or a rewrite.
 */
function findIn({ openings, byWholeHistory, byLastMessage }: Thread, call: Call): { link?: Link; base?: Ending } {
  if (byLastMessage.size === 0) return {};
  const { history } = call.request;
  let loose: { ending: Ending; link: Link } | undefined;
  for (let node = history; node; node = node.parent) {
    const opened = openings.get(node.hash);
    const base = opened ? opened.continuedBy(call) : byWholeHistory.get(node.hash);
    // A conversation may repeat itself, so a loose match counts only if it grew out of the exact one.
    if (base && loose && grewOutOf(loose.ending, base)) return { link: loose.link, base };
    if (base) return { link: linkTo(base, node), base };
    if (opened) return {};
    const ending = loose || (node === history && !node.parent) ? undefined : byLastMessage.get(endingHash(node));
    if (ending) loose = { ending, link: linkTo(endingKeptBy(node, ending), node) };
  }
  return { link: loose?.link };
}

/** In a tool loop, a history ends with the same message whether or not it keeps the late text of its turn. */
function endingKeptBy(node: HistoryNode, ending: Ending): Ending {
  const { late } = ending;
  if (!late) return ending;
  return prefixOf(node, node.length - ending.length + late.length)?.messageHash === late.messageHash
    ? ending
    : late.settled;
}

function grewOutOf(later: Ending, earlier: Ending): boolean {
  let ending: Ending | undefined = later;
  while (ending && ending.length > earlier.length) ending = ending.base;
  return ending !== later && ending?.hash === earlier.hash;
}

/** Identifies a message well enough to find it after what came before it has changed. */
function endingHash({ message, parent }: HistoryNode): Hash {
  const hasher = new Hasher();
  const results = message.blocks.filter(isToolResult);
  // Clients shorten old results, so these are known by their ids. Ids may be reused, so the message before counts too.
  for (const result of results) hasher.text(callIdOf(result) ?? '');
  if (results.length === 0) for (const block of message.blocks) hasher.hash(block.hash);
  for (const block of parent?.message.blocks ?? []) {
    if (block.type === 'text') hasher.hash(block.hash);
    else if (block.type === 'tool_use') hasher.json(block.data.input, 'sorted');
  }
  return hasher.finish();
}

function linksOf(calls: readonly Call[]): (Link | null)[] {
  const [links, lineage] = [calls.map((): Link | null => null), new Lineage()];
  for (const index of startOrder(calls)) links[index] = lineage.link(calls[index] as Call, index);
  return links;
}

/** Groups call indexes by conversation, the main one first. */
export function conversationsOf(calls: readonly Call[], known?: readonly (Link | null)[]): number[][] {
  // Only a call that names no conversation needs its link.
  const links = known ?? (calls.every(({ thread }) => thread) ? [] : linksOf(calls));
  const names: string[] = [];
  for (const index of startOrder(calls)) {
    const call = calls[index] as Call;
    names[index] = (call.thread && threadKeyOf(call)) ?? names[links[index]?.parentIndex ?? -1] ?? `#${index}`;
  }
  const groups = groupBy(calls.keys(), (index) => names[index]);
  // By distinct histories, so that a ping which is sent again and again is not taken for the conversation.
  const rankOf = (indexes: Group<number>): number =>
    (calls[indexes[0]]?.thread === MAIN_THREAD ? calls.length : 0) +
    new Set(indexes.map((index) => calls[index]?.request.history?.hash)).size;
  return [...groups.values()]
    .map((indexes) => ({ indexes, rank: rankOf(indexes) }))
    .reverse()
    .sort((a, b) => b.rank - a.rank)
    .map(({ indexes }) => indexes);
}
