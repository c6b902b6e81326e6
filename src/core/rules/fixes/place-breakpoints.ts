import type { Engine } from '../../engine';
import { prepareRecording } from '../../experiments/replay/recording';
import { MOST_BREAKPOINTS } from '../../providers/anthropic/cache';
import { type Layout, slotsOf } from '../../providers/layout';
import { createMarking } from '../../providers/marking';
import type { Slot } from '../../providers/slot';
import type { Analysis } from '../../traffic/analyze';
import { sumCosts } from '../../traffic/bill';
import { firstDivergence } from '../../traffic/divergence';
import { Stepper } from '../../traffic/stepper';
import { automaticTtl, type Call, type Hash, startOrder, type Ttl, within } from '../../transcript';
import type { Fix } from '../finding';
import { type Edits, fixOf, removeValues } from './json-edits';
import { addMarker, isMarkable, markableAtOrBefore, removeMarker, setTtl } from './markers';

export interface BreakpointPlan {
  /** Where the breakpoints go, in the user's terms. */
  readonly places: readonly string[];
  readonly ttl: Ttl;
  readonly beforeUsd: number;
  readonly afterUsd: number;
  /** Undefined if the file already has them there, or cannot be edited. */
  readonly fix: Fix | undefined;
}

type Place = (layout: Layout, sharedKeys: ReadonlySet<Hash>) => Slot | undefined;

function lastWhere(layout: Layout, from: Slot, test: (slot: Slot) => boolean): Slot | undefined {
  let slot: Slot | null = from;
  while (slot && !(isMarkable(slot) && test(slot))) slot = slot.previous;
  return slot && slot.endTokens >= (layout.model.minimumTokens ?? 0) ? slot : undefined;
}

const PLACES: Readonly<Record<string, Place>> = {
  'the last message': (layout) => lastWhere(layout, layout.last, () => true),
  'the system prompt': (layout) => lastWhere(layout, layout.head, () => true),
  'the last block that other requests share': (layout, sharedKeys) =>
    lastWhere(layout, layout.last, (slot) => sharedKeys.has(slot.key)),
  'the user message before the last reply': (layout) => {
    const lastReply = lastWhere(layout, layout.last, (slot) => slot.role === 'assistant');
    return lastReply && lastWhere(layout, lastReply, (slot) => slot.role === 'user');
  },
  'the tools': (layout) => lastWhere(layout, layout.head, (slot) => slot.section === 'tools'),
};

/** Tries every choice of up to four places, at both lifetimes, on the file's traffic. Null if a price is unknown. */
export function placeBreakpoints({ transcript, engine, steps }: Analysis): BreakpointPlan | null {
  const replayed = prepareRecording(transcript, engine).analysis.steps;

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
  const places = Object.entries(PLACES).filter(([name]) => !(isSingle && name === 'the last message'));
  const slotsAt = (layout: Layout, chosen: typeof places): Slot[] =>
    [...new Set(chosen.flatMap(([, place]) => place(layout, sharedKeys) ?? []))].sort((a, b) => a.depth - b.depth);

  const withMarkersAt = createMarking();
  const beforeUsd = costUsd(
    traffic.map(({ call }) => call),
    engine,
  );
  if (beforeUsd === null) return null;
  const choices = places.reduce<(typeof places)[]>(
    (sets, place) => sets.flatMap((set) => [set, [...set, place]]),
    [[]],
  );
  const [best] = choices
    .filter((chosen) => chosen.length <= MOST_BREAKPOINTS)
    .flatMap((chosen) =>
      (['5m', '1h'] as const).map((ttl) => {
        const marked = traffic.map(({ call, layout }) => withMarkersAt(call, slotsAt(layout, chosen), ttl));
        return { chosen, ttl, usd: costUsd(marked, engine) ?? Infinity };
      }),
    )
    .sort((a, b) => Math.round((a.usd - b.usd) * 1e9) || rankOf(a.chosen) - rankOf(b.chosen));
  if (!best) return null;
  const edits = steps.flatMap(({ layout }) => remark(layout, slotsAt(layout, best.chosen), best.ttl));
  const fix = best.usd < beforeUsd - 1e-9 ? fixOf('Place breakpoints', false, ...edits) : undefined;
  return { places: best.chosen.map(([name]) => name).reverse(), ttl: best.ttl, beforeUsd, afterUsd: best.usd, fix };
}

/** Of equally cheap choices, the smallest, but with the system prompt: other conversations share it. */
function rankOf(chosen: readonly [string, Place][]): number {
  const has = (place: string): number => Number(chosen.some(([name]) => name === place));
  return chosen.length - 1.5 * has('the system prompt') - 0.1 * has('the last message');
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
  const stepper = new Stepper(engine, { isWhatIf: true });
  const unjudged = { link: null, comparedIndex: undefined };
  return sumCosts(traffic.map((call, index) => stepper.step(call, index, unjudged).cost))?.input ?? null;
}

function remark(layout: Layout, targets: readonly Slot[], ttl: Ttl): Edits[] {
  const { request } = layout;
  const edits = slotsOf(layout).map((slot): Edits => {
    const { marker } = slot.block;
    if (!targets.includes(slot)) return marker ? removeMarker(slot.block) : [];
    return !marker ? addMarker(slot.block, ttl) : marker.ttl === ttl ? [] : setTtl(slot.block, ttl);
  });
  return automaticTtl(request) ? [...edits, removeValues([within(request.source, 'cache_control')])] : edits;
}
