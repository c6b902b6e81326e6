import { project } from '../../replay/compare/projection';
import type { Traffic } from '../../traffic/traffic';
import { conversationsOf, createTurns, MAIN_THREAD } from '../../transcript';

const MOST_LENGTHENED = 20;

/** At most `count` items, in evenly spread runs of neighbours. */
export function spreadSample<Item>(items: readonly Item[], count: number, runLength = 1): readonly Item[] {
  if (items.length <= count) return items;
  const runs = Math.floor(count / runLength);
  return Array.from({ length: runs }, (_, run) => Math.floor((run * items.length) / runs)).flatMap((start) =>
    items.slice(start, start + runLength),
  );
}

/** The calls that one budget covers. A session pays for its subagents too, and one-off calls count only if alone. */
export function groupsOf(traffic: Traffic): number[][] {
  return isSession(traffic) ? [[...traffic.order]] : ongoingOf(traffic);
}

function isSession({ recorded }: Traffic): boolean {
  return recorded.some(({ thread }) => thread === MAIN_THREAD);
}

function ongoingOf({ recorded, analysis, order }: Traffic): number[][] {
  const replayed = new Set(order);
  const conversations = conversationsOf(
    recorded,
    analysis.steps.map(({ link }) => link),
  ).map((indexes) => indexes.filter((index) => replayed.has(index)));
  const ongoing = conversations.filter(({ length }) => length > 1);
  return ongoing.length > 0 ? ongoing : conversations.filter(({ length }) => length > 0);
}

/** The calls of each conversation that a user leads, which a subagent's is not. */
export function ledConversationsOf(traffic: Traffic): (readonly number[])[] {
  return isSession(traffic) ? [traffic.main] : ongoingOf(traffic);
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
