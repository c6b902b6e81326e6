import type { Engine } from '../../engine';
import { prepareTraffic } from '../../traffic/traffic';
import { type Layout, slotsOf } from '../../providers/layout';
import { createMarking } from '../../providers/marking';
import { isSimulated } from '../../providers/model';
import { providerOf, USUAL_MARKERS } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import type { Analysis } from '../../stepper/analyze';
import { firstDivergence } from '../../stepper/judge/divergence';
import { automaticTtl, type Call, type Hash, startOrder, type Ttl, within } from '../../transcript';
import { misplacedBreakpoint } from '../checks/misplaced-breakpoint';
import { tooManyBreakpoints } from '../checks/too-many-breakpoints';
import { ttlOrder } from '../checks/ttl-order';
import { contextOf } from '../context';
import type { Fix } from '../finding';
import { type Edits, fixOf, removeValues } from './json-edits';
import { isMarkable, markableAtOrBefore, remark } from './markers';
import { inputCostsUsd, LEAST_USD } from './traffic-cost';
import { objectionTo } from './verify';

export interface BreakpointPlan {
  /** Where the breakpoints go, in the user's terms. */
  readonly places: readonly string[];
  readonly ttl: Ttl;
  /** Null if the API would reject the markers that are there now. */
  readonly beforeUsd: number | null;
  readonly afterUsd: number;
  /** Undefined if no placement is better than the file's own. */
  readonly fix: Fix | undefined;
}

type Place = (layout: Layout, sharedKeys: ReadonlySet<Hash>) => Slot | undefined;

function lastWhere(layout: Layout, from: Slot, test: (slot: Slot) => boolean): Slot | undefined {
  let slot: Slot | null = from;
  while (slot && !(isMarkable(slot) && test(slot))) slot = slot.previous;
  return slot && slot.endTokens >= (layout.model.minimumTokens ?? 0) ? slot : undefined;
}

const PLACES: Readonly<Record<string, Place>> = {
  'the last message': (layout) => lastWhere(layout, layout.last, (slot) => slot.section === 'messages'),
  'the system prompt': (layout) => lastWhere(layout, layout.head, (slot) => slot.section === 'system'),
  'the last block that other requests share': (layout, sharedKeys) =>
    lastWhere(layout, layout.last, (slot) => sharedKeys.has(slot.key)),
  'the user message before the last reply': (layout) => {
    const lastReply = lastWhere(layout, layout.last, (slot) => slot.role === 'assistant');
    return lastReply && lastWhere(layout, lastReply, (slot) => slot.role === 'user');
  },
  'the tools': (layout) => lastWhere(layout, layout.head, (slot) => slot.section === 'tools'),
};

const MARKER_RULES = [tooManyBreakpoints, misplacedBreakpoint, ttlOrder];
/** Each try reads and analyses the whole file again. */
const MOST_TRIES = 3;

/** Tries every choice of up to four places, at both lifetimes, on the file's traffic. Null if a price is unknown. */
export function placeBreakpoints(analysis: Analysis, text: string): BreakpointPlan | null {
  const { transcript, engine, steps } = analysis;
  if (!steps.every(({ model }) => providerOf(model).usesMessagesApi || !isSimulated(model)))
    throw new Error(
      'Breakpoints are placed only in requests to Claude. For another vendor, the recipe in the preview says where they go.',
    );
  const replayed = prepareTraffic(transcript, engine).analysis.steps;

  // A conversation that has only grown is taken to go on, or its last turn would never be worth a breakpoint.
  const growing = replayed.flatMap(({ layout, link }) => {
    const previous = replayed[link?.parentIndex ?? -1]?.layout;
    return previous && !firstDivergence(previous, layout) ? layout : [];
  });
  const ordered = startOrder(replayed.map(({ call }) => call)).flatMap((index) => replayed[index] ?? []);
  // One request shows no traffic, so it is taken to be sent again with another last message.
  const isSingle = ordered.length === 1;
  const traffic = isSingle ? [...ordered, ...ordered] : ordered;
  const sharedKeys = isSingle ? new Set<Hash>() : keysSentTwice([...traffic.map(({ layout }) => layout), ...growing]);
  const places = Object.entries(PLACES).filter(
    ([name, place]) =>
      !(isSingle && name === 'the last message') && steps.some(({ layout }) => place(layout, sharedKeys)),
  );
  const slotsAt = (layout: Layout, chosen: typeof places): Slot[] =>
    [...new Set(chosen.flatMap(([, place]) => place(layout, sharedKeys) ?? []))].sort((a, b) => a.depth - b.depth);

  const withMarkersAt = createMarking();
  const asWritten = traffic.map(({ call }) => call);
  const beforeUsd = costUsd(asWritten, engine);
  if (beforeUsd === null) return null;
  const ranked = subsetsOf(places)
    .filter((chosen) => chosen.length <= USUAL_MARKERS.mostCount)
    .flatMap((chosen) =>
      (['5m', '1h'] as const).map((ttl) => {
        const marked = traffic.map(({ call, layout }) => withMarkersAt(call, slotsAt(layout, chosen), ttl));
        return { chosen, ttl, usd: costUsd(marked, engine) ?? Infinity };
      }),
    )
    .sort((a, b) => Math.round((a.usd - b.usd) * 1e9) || rankOf(a.chosen) - rankOf(b.chosen));
  const context = contextOf(analysis);
  const mendsError = MARKER_RULES.some((rule) => [...rule.check(context)].length > 0);
  for (const { chosen, ttl, usd } of ranked.slice(0, MOST_TRIES)) {
    if (!mendsError && usd >= beforeUsd - LEAST_USD) break;
    const edits = steps.flatMap(({ layout }) => markOnly(layout, slotsAt(layout, chosen), ttl));
    const fix = fixOf('Place breakpoints', false, ...edits);
    if (!fix || objectionTo(fix, { mendsError }, text, context)) continue;
    const names = chosen.map(([name]) => name).reverse();
    return { places: names, ttl, beforeUsd: mendsError ? null : beforeUsd, afterUsd: usd, fix };
  }
  return { places: [], ttl: '5m', beforeUsd, afterUsd: beforeUsd, fix: undefined };
}

function subsetsOf<Item>(items: readonly Item[]): Item[][] {
  return items.reduce<Item[][]>((sets, item) => sets.flatMap((set) => [set, [...set, item]]), [[]]);
}

/**
 * Breaks a tie in cost, the lowest first. Fewer breakpoints are better, except that one on the system prompt, or else
 * on the tools, is worth having because other conversations share them.
 */
function rankOf(chosen: readonly [string, Place][]): number {
  const has = (place: string): number => Number(chosen.some(([name]) => name === place));
  return (
    chosen.length - Math.max(1.5 * has('the system prompt'), 1.2 * has('the tools')) - 0.1 * has('the last message')
  );
}

function keysSentTwice(traffic: readonly Layout[]): Set<Hash> {
  const [seen, twice] = [new Set<Hash>(), new Set<Hash>()];
  for (const { last } of traffic) {
    for (let slot = markableAtOrBefore(last); slot && !twice.has(slot.key); slot = markableAtOrBefore(slot.previous)) {
      (seen.has(slot.key) ? twice : seen).add(slot.key);
    }
  }
  return twice;
}

function costUsd(traffic: readonly Call[], engine: Engine): number | null {
  return inputCostsUsd(traffic, engine)?.reduce((sum, usd) => sum + usd, 0) ?? null;
}

function markOnly(layout: Layout, targets: readonly Slot[], ttl: Ttl): Edits[] {
  const { request } = layout;
  const edits = slotsOf(layout).map((slot) => remark(slot.block, targets.includes(slot) ? ttl : undefined));
  return automaticTtl(request) ? [...edits, removeValues([within(request.source, 'cache_control')])] : edits;
}
