import { type Call, lengthOf, Lineage, startOrder } from '../transcript';

/** The calls of `before` that the `calls` of a later log go on from, in the order in which they started. */
export function callsContinuedBy(calls: readonly Call[], before: readonly Call[]): Call[] {
  const parents = new Set(linkedAfter(calls, before).map(({ parentIndex }) => parentIndex));
  return before.filter((_, index) => parents.has(index));
}

/** Whether some conversation of a log is already under way where the log first shows it. */
export function beginsMidway(calls: readonly Call[]): boolean {
  return linkedAfter(calls, []).some(
    ({ call, parentIndex }) => parentIndex === undefined && lengthOf(call.request.history) > 1,
  );
}

function linkedAfter(calls: readonly Call[], before: readonly Call[]): { call: Call; parentIndex?: number }[] {
  const lineage = new Lineage();
  for (const [index, call] of before.entries()) lineage.link(call, index);
  return startOrder(calls).map((index) => {
    const call = calls[index] as Call;
    return { call, parentIndex: lineage.link(call, before.length + index)?.parentIndex };
  });
}
