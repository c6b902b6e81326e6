import { groupBy } from '../../group-by';
import { project } from '../../replay/compare/projection';
import { conversationsIn } from '../../stepper/step';
import type { Traffic } from '../../traffic/traffic';
import { type Call, createTurns, MAIN_THREAD } from '../../transcript';

export const MOST_LENGTHENED = 20;

/** At most `count` items, in evenly spread runs of neighbours. */
export function spreadSample<Item>(items: readonly Item[], count: number, runLength = 1): readonly Item[] {
  if (items.length <= count) return items;
  const runs = Math.floor(count / runLength);
  return Array.from({ length: runs }, (_, run) => Math.floor((run * items.length) / runs)).flatMap((start) =>
    items.slice(start, start + runLength),
  );
}

/** The calls that one budget covers. */
interface Budgeted {
  /** Of the conversation that the user leads. */
  readonly led: readonly number[];
  /** With those of its subagents. */
  readonly all: readonly number[];
}

/** A session, which has a cache to itself, pays for its subagents too. One-off calls count only if they are alone. */
function budgetedOf({ recorded, analysis, order }: Traffic): Budgeted[] {
  const replayed = new Set(order);
  const conversations = conversationsIn(analysis.steps)
    .map((indexes) => indexes.filter((index) => replayed.has(index)))
    .filter(({ length }) => length > 0);
  const firstOf = (indexes: readonly number[]): Call => recorded[indexes[0] as number] as Call;
  const budgeted = [...groupBy(conversations, (indexes) => firstOf(indexes).cache).values()].flatMap((sharing) => {
    const led = sharing.find((indexes) => firstOf(indexes).thread === MAIN_THREAD);
    return led ? { led, all: sharing.flat() } : sharing.map((indexes) => ({ led: indexes, all: indexes }));
  });
  const ongoing = budgeted.filter(({ all }) => all.length > 1);
  return ongoing.length > 0 ? ongoing : budgeted;
}

export function groupsOf(traffic: Traffic): (readonly number[])[] {
  return budgetedOf(traffic).map(({ all }) => all);
}

export function ledConversationsOf(traffic: Traffic): (readonly number[])[] {
  return budgetedOf(traffic).map(({ led }) => led);
}

export function turnCountsOf({ untrimmed }: Traffic): number[] {
  const turns = createTurns();
  return untrimmed.map(({ request }) => turns.count(request.history));
}

/** In turns, for each group of calls. */
export function lengthsOf(traffic: Traffic): number[] {
  const turns = turnCountsOf(traffic);
  return groupsOf(traffic).map((indexes) => indexes.reduce((most, index) => Math.max(most, turns[index] ?? 0), 0));
}

/** Traffic whose conversations have `turnCount` turns: as it is if all have, or else a sample of them, lengthened. */
export function lengthened(traffics: readonly Traffic[], turnCount: number): readonly Traffic[] {
  if (traffics.flatMap(lengthsOf).every((length) => length >= turnCount)) return traffics;
  const all = traffics.flatMap((traffic) => ledConversationsOf(traffic).map((indexes) => ({ traffic, indexes })));
  const ongoing = all.filter(({ indexes }) => indexes.length > 1);
  return spreadSample(ongoing.length > 0 ? ongoing : all, MOST_LENGTHENED).map(({ traffic, indexes }) =>
    project(traffic, turnCount, { indexes }),
  );
}
