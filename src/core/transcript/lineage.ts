import { groupBy } from '../group-by';
import { callIdOf, isToolResult } from './block';
import { type Hash, Hasher } from './hash';
import { type History, type HistoryNode, lengthOf, prefixOf } from './history';
import { MAIN_THREAD, perThread, type Request, startOrder } from './request';

/** Ties a request to the earlier one that it continues. */
export interface Link {
  readonly previousIndex: number;
  /** How many of this request's messages reach back to the end of the earlier one; the rest are new. */
  readonly inheritedLength: number;
}

/**
 * Finds what each request continues. Logs interleave conversations, and clients trim and rewrite history, so the clue
 * is neither the line before nor a common beginning: it is an earlier request's last message turning up again.
 */
export function linkRequests(requests: readonly Request[]): (Link | null)[] {
  const links = requests.map((): Link | null => null);
  const threadOf = perThread(() => new Endings());
  for (const index of startOrder(requests)) {
    const request = requests[index];
    if (request) links[index] = threadOf(request).link(request, index);
  }
  return links;
}

interface Ending {
  readonly index: number;
  readonly history: History;
}

/** Where the earlier requests of one thread ended. */
class Endings {
  private readonly byWholeHistory = new Map<Hash, Ending>();
  private readonly byLastMessage = new Map<Hash, Ending>();
  private latestIndex: number | undefined;

  link({ history, followsCompaction }: Request, index: number): Link | null {
    const found = this.find(history);
    const beforeCompaction = followsCompaction ? this.latestIndex : undefined;
    if (history) {
      this.byWholeHistory.set(history.hash, { index, history });
      this.byLastMessage.set(endingHash(history), { index, history });
      // A narrow window makes it the first message of the next request.
      this.byLastMessage.set(endingHash({ ...history, parent: null }), { index, history });
    }
    this.latestIndex = index;
    return found ?? (beforeCompaction === undefined ? null : { previousIndex: beforeCompaction, inheritedLength: 0 });
  }

  private find(history: History): Link | null {
    let loose: { ending: Ending; length: number } | undefined;
    for (let node = history; node; node = node.parent) {
      const exact = this.byWholeHistory.get(node.hash);
      // A conversation may repeat itself, so a loose match counts only if it grew out of the exact one.
      const looseHistory = loose?.ending.history ?? null;
      const isOutgrown =
        lengthOf(looseHistory) > node.length && prefixOf(looseHistory, node.length)?.hash === node.hash;
      if (exact && isOutgrown) break;
      if (exact) return { previousIndex: exact.index, inheritedLength: node.length };
      const ending = loose || (node === history && !node.parent) ? undefined : this.byLastMessage.get(endingHash(node));
      if (ending) loose = { ending, length: node.length };
    }
    return loose ? { previousIndex: loose.ending.index, inheritedLength: loose.length } : null;
  }
}

/** Identifies a message well enough to find it after what came before it has changed. */
function endingHash({ message, parent }: HistoryNode): Hash {
  const hasher = new Hasher();
  const results = message.blocks.filter(isToolResult);
  // Results are what clients shorten, so they go by id. Ids may be reused, hence the message before as well.
  const nearby = results.length > 0 ? [] : message.blocks;
  for (const result of results) hasher.text(callIdOf(result) ?? '');
  for (const block of nearby) hasher.hash(block.hash);
  for (const block of parent?.message.blocks ?? []) {
    if (block.type === 'text') hasher.hash(block.hash);
    else if (block.type === 'tool_use') hasher.json(block.data.input, 'sorted');
  }
  return hasher.finish();
}

/** Groups request indexes by conversation, the main one first. */
export function conversationsOf(
  requests: readonly Request[],
  links: readonly (Link | null)[] = linkRequests(requests),
): number[][] {
  const names: string[] = [];
  for (const index of startOrder(requests)) {
    names[index] = requests[index]?.thread ?? names[links[index]?.previousIndex ?? -1] ?? `#${index}`;
  }
  const groups = groupBy(requests.keys(), (index) => names[index]);
  // By distinct histories, so that a ping which is sent again and again is not taken for the conversation.
  const rankOf = (name: string | undefined, indexes: readonly number[]): number =>
    name === MAIN_THREAD
      ? Number.MAX_SAFE_INTEGER
      : new Set(indexes.map((index) => requests[index]?.history?.hash)).size;
  return [...groups]
    .map(([name, indexes]) => ({ indexes, rank: rankOf(name, indexes) }))
    .reverse()
    .sort((a, b) => b.rank - a.rank)
    .map(({ indexes }) => indexes);
}
