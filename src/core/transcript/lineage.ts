import { callIdOf, isToolResult } from './block';
import { type Hash, Hasher } from './hash';
import type { HistoryNode } from './history';
import { MAIN_THREAD, type Request, startOrder } from './request';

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
  const endings = new Map<string, number>();
  const latestInThread = new Map<string, number>();
  for (const index of startOrder(requests)) {
    const request = requests[index];
    if (!request) continue;
    const thread = request.thread ?? '';
    const whole = (node: HistoryNode): string => `${thread}=${node.hash}`;
    const recent = (node: HistoryNode): string => `${thread}~${endingHash(node)}`;
    for (let node = request.history; node && !links[index]; node = node.parent) {
      const previousIndex = endings.get(whole(node)) ?? endings.get(recent(node));
      if (previousIndex !== undefined) links[index] = { previousIndex, inheritedLength: node.length };
    }
    const beforeCompaction = request.followsCompaction ? latestInThread.get(thread) : undefined;
    if (beforeCompaction !== undefined) links[index] ??= { previousIndex: beforeCompaction, inheritedLength: 0 };
    if (request.history) endings.set(whole(request.history), index).set(recent(request.history), index);
    latestInThread.set(thread, index);
  }
  return links;
}

/** Identifies a message well enough to find it after what came before it has changed. */
function endingHash({ message, parent }: HistoryNode): Hash {
  const hasher = new Hasher();
  const results = message.blocks.filter(isToolResult);
  // Some clients number their calls from 1 in every conversation, so an id alone is not enough.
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
export function conversationsOf(requests: readonly Request[]): number[][] {
  const links = linkRequests(requests);
  const names: string[] = [];
  for (const index of startOrder(requests)) {
    names[index] = requests[index]?.thread ?? names[links[index]?.previousIndex ?? -1] ?? `#${index}`;
  }
  const groups = new Map<string, number[]>();
  names.forEach((name, index) => groups.get(name)?.push(index) ?? groups.set(name, [index]));
  const rank = ([name, indexes]: [string, number[]]): number =>
    name === MAIN_THREAD ? Number.MAX_SAFE_INTEGER : indexes.length;
  return [...groups]
    .reverse()
    .sort((a, b) => rank(b) - rank(a))
    .map(([, indexes]) => indexes);
}
