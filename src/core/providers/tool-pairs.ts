// What every vendor asks of tool calls and their results. Each function takes neighbouring messages of one role as one list.
import { type Block, callIdOf, isToolCall, isToolResult } from '../transcript';

interface Held {
  readonly block: Block;
}

function idsOf(items: readonly Held[], test: (block: Block) => boolean): Set<string | undefined> {
  const ids = new Set<string | undefined>();
  for (const { block } of items) if (test(block)) ids.add(callIdOf(block));
  return ids;
}

/** `isOpen` knows the earlier calls that may be answered at any time. */
export function orphanedResultsAmong<Item extends Held>(
  items: readonly Item[],
  before: readonly Held[],
  isOpen: (callId: string | undefined) => boolean,
): Item[] {
  if (!items.some(({ block }) => block.type.endsWith('tool_result'))) return [];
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
  let answered: Set<string | undefined> | undefined;
  return items.filter(
    ({ block }) => isToolCall(block) && !(answered ??= idsOf(answer, isToolResult)).has(callIdOf(block)),
  );
}

/** The first result that follows something else. */
export function lateResultAmong<Item extends Held>(items: readonly Item[]): Item | undefined {
  const firstOther = items.findIndex(({ block }) => !isToolResult(block));
  return firstOther < 0 ? undefined : items.slice(firstOther).find(({ block }) => isToolResult(block));
}
