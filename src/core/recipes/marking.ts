import { groupBy } from '../group-by';
import { BREAKPOINT_PLACES, type BreakpointPlace } from '../policies/breakpoints';
import { specOfSteps } from './recipe-file';
import { formatPolicy, parsePolicy } from '../policies/spec';
import type { Markers, Provider } from '../providers/provider';
import { providerOf, USUAL_MARKERS } from '../providers/registry';
import { type Block, type History, messagesOf, prefixOf, type Ttl } from '../transcript';
import { countOf, listOf } from '../wording';
import type { Work } from '../work';
import type { Traffic } from '../traffic/traffic';
import { createCallRenderer } from '../replay/render';
import { type Proposal, repair } from './step';
import { isClearlyBetter, type Trial, type Trials } from './trials';

type Placement = Partial<Record<BreakpointPlace, Ttl>>;

/** What the traffic has in common, and so which breakpoints are worth trying. */
interface Sharing {
  readonly places: readonly BreakpointPlace[];
  readonly sharedBlocks: number;
  readonly openingBlocks: number;
}

const MOST_OPENING_MESSAGES = 64;
const MOST_COMPARED_OPENINGS = 8;
const ROUNDS = 2;
// In a shorter log, what is written may well be read by requests that the log does not hold.
const LEAST_REQUESTS_TO_TURN_OFF = 10;

/** The provider of the first call that can carry markers; undefined if none can. */
function markingProviderOf(traffics: readonly Traffic[]): Provider | undefined {
  for (const { analysis } of traffics) {
    const step = analysis.steps.find(({ model }) => providerOf(model).markers);
    if (step) return providerOf(step.model);
  }
  return undefined;
}

function hasTimes(traffics: readonly Traffic[]): boolean {
  return traffics.some(({ recorded }) => new Set(recorded.map(({ timeMs }) => timeMs)).size > 1);
}

/** The longer lifetime is of use only if the traffic outlasts the shorter. Without times, the user's choice stands. */
function lifetimesFor(traffics: readonly Traffic[], { lifetimeSeconds }: Provider): [Ttl, ...Ttl[]] {
  const asksForHour = ({ analysis }: Traffic): boolean =>
    analysis.steps.some(({ layout }) => layout.breakpoints.some(({ ttl }) => ttl === '1h'));
  if (!hasTimes(traffics)) return [traffics.some(asksForHour) ? '1h' : '5m'];
  const lasts = ({ recorded }: Traffic): boolean => {
    const times = recorded.flatMap(({ timeMs }) => timeMs ?? []);
    return times.some((timeMs) => Math.abs(timeMs - (times[0] ?? 0)) > lifetimeSeconds['5m'] * 1000);
  };
  return traffics.some(lasts) ? ['5m', '1h'] : ['5m'];
}

export function lifetimeProposal(ttl: Ttl, { lifetimeNames, retimingTexts }: Markers = USUAL_MARKERS): Proposal {
  return repair(`Use the ${lifetimeNames[ttl]} lifetime`, `lifetime:ttl=${ttl}`, retimingTexts[ttl]);
}

/** The lifetimes that the traffic can speak for. */
export function lifetimeProposals(traffics: readonly Traffic[]): Proposal[] {
  const provider = markingProviderOf(traffics);
  if (!provider?.markers || !hasTimes(traffics)) return [];
  const { markers } = provider;
  return lifetimesFor(traffics, provider).map((ttl) => lifetimeProposal(ttl, markers));
}

/** The steps, followed by the breakpoints and lifetimes that suit them best, if those differ from what is written. */
export function* withBestMarking(
  trials: Trials,
  traffics: readonly Traffic[],
  steps: readonly Proposal[],
): Work<Trial> {
  const provider = markingProviderOf(traffics);
  if (!provider?.markers) return yield* trials.of(steps);
  const { markers } = provider;
  const ttls = lifetimesFor(traffics, provider);
  const sharing = sharingOf(traffics, steps, provider);
  const isLong = traffics.reduce((sum, { recorded }) => sum + recorded.length, 0) >= LEAST_REQUESTS_TO_TURN_OFF;
  const needsLast = !isLong && traffics.some(({ analysis }) => analysis.steps.some(({ link }) => link));
  const trialOf = (placement: Placement): Work<Trial> =>
    trials.of([...steps, breakpointsProposal(placement, sharing, markers)]);
  let placement: Placement = sharing.places.includes('system') ? { system: ttls[0], last: ttls[0] } : { last: ttls[0] };
  let placed = yield* trialOf(placement);
  for (let round = 0; round < ROUNDS; round++) {
    const start = placement;
    for (const place of sharing.places) {
      for (const ttl of [...ttls, undefined]) {
        const next = withPlace(placement, place, ttl);
        const trial = next && (next.last || !needsLast) && (yield* trialOf(next));
        if (trial && isClearlyBetter(trial, placed)) [placement, placed] = [next, trial];
      }
    }
    if (placement === start) break;
  }
  const off = isLong
    ? [
        repair(
          'Turn caching off',
          'lifetime:ttl=off',
          `Too little is read back to pay for the writes. ${markers.offText}`,
        ),
      ]
    : [];
  const retimed = [...lifetimeProposals(traffics), ...off].map((step) => [...steps, step]);
  return yield* trials.bestOf([steps, ...retimed, placed.steps]);
}

/** Keeps the API's rule that longer lifetimes come first. Undefined if that leaves too many breakpoints, or none. */
function withPlace(placement: Placement, changed: BreakpointPlace, ttl: Ttl | undefined): Placement | undefined {
  const position = BREAKPOINT_PLACES.indexOf(changed);
  const entries = BREAKPOINT_PLACES.flatMap((place, index) => {
    // The breakpoints before a long one must be long too, and those after a short one short.
    const mustMatch = ttl === (index < position ? '1h' : '5m');
    const own = place === changed || (mustMatch && placement[place]) ? ttl : placement[place];
    return own ? [[place, own] as const] : [];
  });
  return entries.length > 0 && entries.length <= USUAL_MARKERS.mostCount ? Object.fromEntries(entries) : undefined;
}

function breakpointsProposal(
  placement: Placement,
  { sharedBlocks, openingBlocks }: Sharing,
  markers: Markers,
): Proposal {
  const names: Record<BreakpointPlace, string> = {
    tools: 'the last tool',
    shared: `system block ${sharedBlocks}, the last that conversations share`,
    system: 'the last system block',
    opening: `block ${openingBlocks} of the messages, the last that conversations share`,
    previous: 'the block on which the previous request ended',
    last: 'the last block that the next request repeats',
  };
  const places = BREAKPOINT_PLACES.flatMap((place) => (placement[place] ? { place, ttl: placement[place] } : []));
  const sentences = [...groupBy(places, ({ ttl }) => ttl)].map(
    ([ttl, own]) =>
      `Put a ${markers.lifetimeNames[ttl]} ${markers.field} on ${listOf(own.map(({ place }) => names[place]).map((name, index) => (index > 0 ? `on ${name}` : name)))}.`,
  );
  const values = {
    ...placement,
    ...(placement.shared && { sharedBlocks }),
    ...(placement.opening && { openingBlocks }),
  };
  const hours = places.filter(({ ttl }) => ttl === '1h').length;
  const lifetime =
    hours === 0
      ? ''
      : `, ${hours === places.length ? '' : `${hours} `}with the ${markers.lifetimeNames['1h']} lifetime`;
  return repair(
    `Put ${countOf(places.length, 'breakpoint')} where requests repeat${lifetime}`,
    formatPolicy([{ name: 'breakpoints', values }]),
    [...sentences, 'Remove any other.', markers.placingTextOf?.(placement.last !== undefined) ?? []].flat().join(' '),
  );
}

/** Compares the first request of each conversation, as the steps leave it, with those of the conversations before. */
function sharingOf(traffics: readonly Traffic[], steps: readonly Proposal[], { usesMessagesApi }: Provider): Sharing {
  const policy = parsePolicy(specOfSteps(steps.filter(({ dropsContent }) => !dropsContent)));
  const [systemCounts, openingCounts]: [number[], number[]] = [[], []];
  for (const traffic of traffics) {
    const render = createCallRenderer(traffic, policy, {});
    const earlier: { system: readonly Block[]; opening: readonly Block[] }[] = [];
    for (const { index, link, call } of traffic.analysis.steps) {
      const parentLength = traffic.recorded[link?.parentIndex ?? -1]?.request.history?.length ?? Infinity;
      if (parentLength < (call.request.history?.length ?? 0)) continue;
      const { system, history } = render(index).call.request;
      const own = { system, opening: openingBlocksOf(history) };
      for (const [key, counts] of [
        ['system', systemCounts],
        ['opening', openingCounts],
      ] as const) {
        const parts = earlier
          .map((other) => commonCount(own[key], other[key]))
          .filter((count) => count < own[key].length);
        counts.push(...parts.filter((count) => count > 0));
      }
      earlier.push(own);
      if (earlier.length > MOST_COMPARED_OPENINGS) earlier.shift();
    }
  }
  const [sharedBlocks, openingBlocks] = [commonestOf(systemCounts), commonestOf(openingCounts)];
  const requests = traffics.flatMap(({ recorded }) => recorded.map(({ request }) => request));
  const applies: Record<BreakpointPlace, boolean> = {
    tools: usesMessagesApi && requests.some(({ tools }) => tools.length > 0),
    shared: sharedBlocks > 0,
    system: requests.some(({ tools, system }) => tools.length + system.length > 0),
    opening: openingBlocks > 0,
    previous: !usesMessagesApi || traffics.some(addsManyBlocks),
    last: true,
  };
  // From the end, since the later places cover more and so decide more.
  return { places: BREAKPOINT_PLACES.filter((place) => applies[place]).reverse(), sharedBlocks, openingBlocks };
}

/** Whether a turn may be too long for the server to look back over it. */
function addsManyBlocks({ analysis: { steps } }: Traffic): boolean {
  return steps.some(({ layout, link }) => {
    const parent = steps[link?.parentIndex ?? -1];
    return (
      parent !== undefined && layout.last.position - parent.layout.last.position >= USUAL_MARKERS.lookbackPositions
    );
  });
}

function openingBlocksOf(history: History): Block[] {
  return messagesOf(prefixOf(history, MOST_OPENING_MESSAGES)).flatMap(({ blocks }) => blocks);
}

function commonCount(one: readonly Block[], other: readonly Block[]): number {
  const index = one.findIndex(({ hash }, position) => hash !== other[position]?.hash);
  return index < 0 ? one.length : index;
}

/** 0 for an empty list. */
function commonestOf(counts: readonly number[]): number {
  return [...groupBy(counts, (count) => count).values()].sort((a, b) => b.length - a.length)[0]?.[0] ?? 0;
}
