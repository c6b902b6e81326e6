// Chooses breakpoints by numbers alone. Each place goes through the vendor's cache once, on the traffic's real timing,
// and a set of places reads what the best of them reads. It only proposes: the promise is a replay.
import type { Layout } from '../../providers/layout';
import type { Markers } from '../../providers/provider';
import { providerOf } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import type { Position } from '../../policies/policy';
import { positionOf } from '../../policies/layers/marks';
import type { Mark, MarkPlace, MovingPlace } from '../../policies/layers/plan';
import type { Engine } from '../../engine';
import type { Ttl } from '../../transcript';
import { type Laid, type Outcome, outcomeOf, usdAsLaid, usdOf } from './outcome';

export type Marking = 'as-written' | { readonly lifetime: Ttl | 'off' } | { readonly marks: readonly Mark[] };

export interface Priced {
  readonly marking: Marking;
  readonly usd: number;
}

export interface MarkingLimits {
  /** In the order of the prompt. */
  readonly fixedPlaces: readonly MarkPlace[];
  readonly ttls: readonly Ttl[];
  /** Whether the markers that the requests have may stay. */
  readonly keepsOwn: boolean;
  readonly mayRetime: boolean;
  /** In a short log, what is written may well be read by requests that the log does not hold. */
  readonly isShort: boolean;
}

/** The plainest first. Two places let the vendor find the entry before, where it does not look back for it. */
const MOVING_SETS: readonly (readonly MovingPlace[])[] = [
  ['last'],
  ['previous', 'last'],
  ['beforeMessage'],
  ['beforeBlock'],
  ['turn'],
  ['turn', 'last'],
  ['beforeTurn'],
  ['beforeTurn', 'last'],
  ['previous', 'beforeMessage'],
  ['previousTurn', 'turn'],
  ['previousTurn', 'turn', 'last'],
  ['earlierTurn', 'previousTurn'],
];

/** A marking must save this share more than a plainer one. */
const LEAST_GAIN = 0.003;

/** Places that are marked together, and what that alone does. */
interface Choice {
  readonly places: readonly MarkPlace[];
  readonly outcomeAt: (ttl: Ttl) => Outcome;
}

export function cheapestMarking(laid: readonly Laid[], limits: MarkingLimits, engine: Engine): Priced {
  const [first] = laid;
  const markers = first && providerOf(first.layout.model).markers;
  const simulate = (layoutOf: (each: Laid, at: number) => Layout): Outcome => outcomeOf(laid, layoutOf, engine);
  const candidates: Priced[] = [];
  if (limits.keepsOwn || !markers) candidates.push({ marking: 'as-written', usd: usdAsLaid(laid, engine) });
  if (!markers) return candidates[0] as Priced;
  if (limits.keepsOwn && limits.mayRetime) {
    for (const ttl of limits.ttls) {
      const retimed = simulate(({ layout }) => ({
        ...layout,
        breakpoints: layout.breakpoints.map((breakpoint) => ({ ...breakpoint, ttl })),
      }));
      candidates.push({ marking: { lifetime: ttl }, usd: usdOf(laid, ttl === '1h' ? [retimed] : [], [retimed]) });
    }
  }
  if (limits.keepsOwn && !limits.isShort) candidates.push({ marking: { lifetime: 'off' }, usd: usdOf(laid, [], []) });

  const seen = new Set<string>();
  const choicesOf = (sets: readonly (readonly MarkPlace[])[]): Choice[] =>
    sets.flatMap((places) => {
      const slots = laid.map((each) => slotsAt(places, each, markers));
      const key = slots.map((own) => own.map(({ depth }) => depth).join()).join(' ');
      if (seen.has(key) || slots.every(({ length }) => length === 0)) return [];
      seen.add(key);
      const outcomes: Partial<Record<Ttl, Outcome>> = {};
      const markedAt = (ttl: Ttl) => (each: Laid, at: number) => withBreakpoints(each.layout, slots[at] ?? [], ttl);
      return { places, outcomeAt: (ttl: Ttl) => (outcomes[ttl] ??= simulate(markedAt(ttl))) };
    });
  const setsOf = (areOpenings: boolean): MarkPlace[][] =>
    limits.fixedPlaces.filter((place) => place.startsWith('opening') === areOpenings).map((place) => [place]);
  // A count of messages goes wrong once an example is added or removed, so a moving place at the same spot comes first.
  const [layers, moving, openings] = [choicesOf(setsOf(false)), choicesOf(MOVING_SETS), choicesOf(setsOf(true))];
  const fixed = [...layers, ...openings];
  const useful = fixed.filter(({ outcomeAt }) => outcomeAt(limits.ttls.at(-1) ?? '5m').read.some(Boolean));
  const needsMoving = limits.isShort && moving.some(({ outcomeAt }) => outcomeAt('5m').read.some(Boolean));
  const placed = placementsOf(laid, useful, needsMoving ? moving : [undefined, ...moving], limits.ttls, markers);
  return [...candidates, ...placed].reduce(
    (best, other) => (other.usd < best.usd * (1 - LEAST_GAIN) ? other : best),
    candidates[0] ?? placed[0] ?? { marking: { lifetime: 'off' }, usd: usdOf(laid, [], []) },
  );
}

/** The cheapest for each number of markers. The first fixed place costs nothing, and lets a new conversation start warm. */
function placementsOf(
  laid: readonly Laid[],
  fixed: readonly Choice[],
  moving: readonly (Choice | undefined)[],
  ttls: readonly Ttl[],
  { mostCount }: Markers,
): Priced[] {
  const subsets = fixed.reduce<Choice[][]>(
    (all, choice) => [...all, ...all.filter(({ length }) => length < mostCount).map((some) => [...some, choice])],
    [[]],
  );
  const best = new Map<number, Priced>();
  for (const last of moving) {
    for (const subset of subsets) {
      const choices = last ? [...subset, last] : subset;
      const count = choices.reduce((sum, { places }) => sum + places.length, 0);
      if (count === 0 || count > mostCount) continue;
      // The longer lifetime must come first, so it is for the first so many.
      const fewest = ttls.includes('5m') ? 0 : choices.length;
      for (let longCount = fewest; longCount <= (ttls.includes('1h') ? choices.length : 0); longCount++) {
        const ttlAt = (rank: number): Ttl => (rank < longCount ? '1h' : '5m');
        const outcomes = choices.map(({ outcomeAt }, rank) => outcomeAt(ttlAt(rank)));
        const usd = usdOf(laid, outcomes.slice(0, longCount), outcomes);
        const rank = (count - (subset.length > 0 ? 1.5 : 0)) * 2 + (longCount > 0 ? 100 : 0);
        if (usd >= (best.get(rank)?.usd ?? Infinity) * (1 - 1e-9)) continue;
        const marks = choices.flatMap(({ places }, at) => places.map((place) => ({ place, ttl: ttlAt(at) })));
        best.set(rank, { marking: { marks }, usd });
      }
    }
  }
  return [...best].sort(([a], [b]) => a - b).map(([, priced]) => priced);
}

function slotsAt(places: readonly MarkPlace[], laid: Laid, markers: Markers): Slot[] {
  const slotAt = ({ message, block }: Position): Slot | null => {
    const isInHead = typeof message === 'string';
    let slot: Slot | null = isInHead ? laid.layout.head : laid.layout.last;
    while (slot && !(slot.blockIndex === block && (isInHead ? slot.section : slot.messageIndex) === message))
      slot = slot.previous;
    return slot;
  };
  const slots: Slot[] = [];
  for (const place of places) {
    const position = positionOf(place, laid, markers);
    const slot = position && slotAt(position);
    if (slot && !slots.includes(slot)) slots.push(slot);
  }
  return slots.length > 1 ? slots.sort((a, b) => a.depth - b.depth) : slots;
}

function withBreakpoints(layout: Layout, slots: readonly Slot[], ttl: Ttl): Layout {
  // Spelt out, since a spread that adds a field is slow, and this is done for each request at each place.
  const { request, model, settings, head, last, compaction, totalTokens } = layout;
  const breakpoints = slots.map((slot) => ({ slot, ttl, isAutomatic: false }));
  return { request, model, settings, head, last, compaction, totalTokens, breakpoints, lookupPoints: slots };
}
