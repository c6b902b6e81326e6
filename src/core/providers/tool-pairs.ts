// What every vendor asks of tool calls and their results. Each function takes neighbouring messages of one role as one list.
import { type Block, callIdOf, isToolCall, isToolResult } from '../transcript';

interface Held {
  readonly block: Block;
}

function idsOf(items: readonly Held[], test: (block: Block) => boolean): Set<string | undefined> {
  return new Set(items.filter(({ block }) => test(block)).map(({ block }) => callIdOf(block)));
}

/** `isOpen` knows the earlier calls that may be answered at any time. */
export function orphanedResultsAmong<Item extends Held>(
  items: readonly Item[],
  before: readonly Held[],
  isOpen: (callId: string | undefined) => boolean,
): Item[] {
  const answerable = idsOf(before, isToolCall);
  return items.filter(({ block }) => {
    const id = callIdOf(block);
    const isOrphan = block.type.endsWith('tool_result') && !answerable.has(id) && !isOpen(id);
    if (staysOpen(block)) answerable.add(id);
    return isOrphan;
  });
}

/** A server's own call, or one that is running, may get a result in any later message. */
export function staysOpen({ type, data }: Block): boolean {
  return type.endsWith('_tool_use') || data.status === 'running';
}

export function unansweredCallsAmong<Item extends Held>(items: readonly Item[], answer: readonly Held[]): Item[] {
  const answered = idsOf(answer, isToolResult);
  return items.filter(({ block }) => isToolCall(block) && !answered.has(callIdOf(block)));
}

/** The first result that follows something else. */
export function lateResultAmong<Item extends Held>(items: readonly Item[]): Item | undefined {
  const firstOther = items.findIndex(({ block }) => !isToolResult(block));
  return firstOther < 0 ? undefined : items.slice(firstOther).find(({ block }) => isToolResult(block));
}
