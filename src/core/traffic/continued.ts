import { RECENT_CALLS } from '../stepper/judge/relatives';
import { type Call, lengthOf, Lineage, startOrder } from '../transcript';

/**
 * The calls of `before` that the `calls` of a later log are judged against, in the order in which they started: their
 * parents, the calls before those, since a parent may be a detour, and the latest ones. None if it continues none.
 */
export function callsContinuedBy(calls: readonly Call[], before: readonly Call[]): Call[] {
  const lineage = new Lineage();
  const links = before.map((call, index) => lineage.link(call, index));
  const parents = linkedIn(lineage, calls, before.length).flatMap(({ parentIndex = Infinity }) =>
    parentIndex < before.length ? parentIndex : [],
  );
  if (parents.length === 0) return [];
  const needed = new Set(parents.flatMap((index) => [index, links[index]?.parentIndex]));
  return before.filter((_, index) => needed.has(index) || index >= before.length - RECENT_CALLS);
}

/** Whether some conversation is already under way where a log first shows it, and does not go on from `before`. */
export function beginsMidway(calls: readonly Call[], before: readonly Call[]): boolean {
  const lineage = new Lineage();
  before.forEach((call, index) => lineage.link(call, index));
  return linkedIn(lineage, calls, before.length).some(
    ({ call, parentIndex }) => parentIndex === undefined && lengthOf(call.request.history) > 1,
  );
}

/** How many calls hold more than one reply and one question beyond the nearest call that they go on from. */
export function gapsIn(calls: readonly Call[], others: readonly Call[] = []): number {
  const lineage = new Lineage();
  const all = [...calls, ...others];
  const lengthAt = (index = -1): number => lengthOf(all[index]?.request.history ?? null);
  return startOrder(all).filter((index) => {
    const link = lineage.link(all[index] as Call, index);
    return index < calls.length && lengthAt(index) - lengthAt(link?.parentIndex) > 2;
  }).length;
}

function linkedIn(
  lineage: Lineage,
  calls: readonly Call[],
  firstIndex: number,
): { call: Call; parentIndex?: number }[] {
  return startOrder(calls).map((index) => {
    const call = calls[index] as Call;
    return { call, parentIndex: lineage.link(call, firstIndex + index)?.parentIndex };
  });
}
