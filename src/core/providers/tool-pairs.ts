// What every vendor asks of tool calls and their results. Each function takes neighbouring messages of one role as one list.
import { type Block, callIdOf, isToolCall, isToolResult } from '../transcript';

type CallId = string | undefined;

/** Among more blocks than this, a set finds an id sooner than a search does. */
const MOST_SEARCHED_BLOCKS = 16;

const NONE: readonly number[] = [];

function idsIfMany(blocks: readonly Block[], type: string): Set<CallId> | undefined {
  if (blocks.length <= MOST_SEARCHED_BLOCKS) return undefined;
  return new Set(blocks.filter((block) => block.type === type).map(callIdOf));
}

function hasId(blocks: readonly Block[], type: string, id: CallId): boolean {
  for (const block of blocks) if (block.type === type && callIdOf(block) === id) return true;
  return false;
}

/** `isOpen` knows the earlier calls that may be answered at any time. */
export function orphanedResultIndexes(
  blocks: readonly Block[],
  before: readonly Block[],
  isOpen: (callId: CallId) => boolean,
): readonly number[] {
  const called = idsIfMany(before, 'tool_use');
  let opened: Set<CallId> | undefined;
  let orphans: number[] | undefined;
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    if (isToolResult(block) || hasPrefixBefore(block, 'tool_result')) {
      const id = callIdOf(block);
      if (!(called?.has(id) ?? hasId(before, 'tool_use', id)) && !opened?.has(id) && !isOpen(id))
        (orphans ??= []).push(index);
    }
    if (staysOpen(block)) (opened ??= new Set()).add(callIdOf(block));
  }
  return orphans ?? NONE;
}

/** The length settles it for most blocks, and far sooner than the ending. */
function hasPrefixBefore({ type }: Block, ending: string): boolean {
  return type.length > ending.length && type.endsWith(ending);
}

/** A server's own call, or one that is running, may get a result in any later message. */
export function staysOpen(block: Block): boolean {
  return (!isToolResult(block) && hasPrefixBefore(block, '_tool_use')) || block.data.status === 'running';
}

export function unansweredCallIndexes(blocks: readonly Block[], answer: readonly Block[]): readonly number[] {
  const answered = idsIfMany(answer, 'tool_result');
  let calls: number[] | undefined;
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    if (!isToolCall(block)) continue;
    const id = callIdOf(block);
    if (!(answered?.has(id) ?? hasId(answer, 'tool_result', id))) (calls ??= []).push(index);
  }
  return calls ?? NONE;
}

/** Of the first result that follows something else; -1 if there is none. */
export function lateResultIndex(blocks: readonly Block[]): number {
  for (let index = 1; index < blocks.length; index++)
    if (isToolResult(blocks[index] as Block) && !isToolResult(blocks[index - 1] as Block)) return index;
  return -1;
}

// The same for blocks that are held with their places.

interface Held {
  readonly block: Block;
}

const blocksOf = (items: readonly Held[]): Block[] => items.map(({ block }) => block);

export function orphanedResultsAmong<Item extends Held>(
  items: readonly Item[],
  before: readonly Held[],
  isOpen: (callId: CallId) => boolean,
): Item[] {
  return orphanedResultIndexes(blocksOf(items), blocksOf(before), isOpen).map((index) => items[index] as Item);
}

export function unansweredCallsAmong<Item extends Held>(items: readonly Item[], answer: readonly Held[]): Item[] {
  return unansweredCallIndexes(blocksOf(items), blocksOf(answer)).map((index) => items[index] as Item);
}

export function lateResultAmong<Item extends Held>(items: readonly Item[]): Item | undefined {
  return items[lateResultIndex(blocksOf(items))];
}
