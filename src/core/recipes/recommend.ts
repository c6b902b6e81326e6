import { policyName } from '../policies/name';
import { AS_WRITTEN, type Caching } from '../transcript';
import type { Client } from '../transcript';
import { formatUsd } from '../wording';
import { atShare, type Work } from '../work';
import { type Advice, adviceOf } from './advice';
import { compactingHabitsOf, KEEP_MODEL } from './client';
import { bestHabits, bestRepairs, withMarking } from './lossless';
import { windowsWithMorePinned } from './probed-pins';
import { forgottenBy, obstacleOf, type Requirements } from './requirements';
import type { PricedStep, Proposal } from './step';
import { isClearlyBetter, type Sample, type Trial, Trials } from './trials';
import { proposalsOf } from './trims';
import { unmendedMisses } from './unmended';
import { isTrimmedByClient } from './window';
import { type Traffic } from '../traffic/traffic';
import type { ReplayOptions } from '../replay/replay';
import { clientOf } from '../replay/sender';
import { defaultSpecs, searchSpecs, historyProfileOf, usesMessagesApi } from '../replay/compare/candidates';
import type { PolicyScore } from '../replay/compare/compare';

export type { Requirements, Sample };

export interface SearchOptions extends ReplayOptions {
  /** The user's own names for specs. Each is tried. */
  readonly named?: Readonly<Record<string, string>>;
  /** For a quick answer: only repairs and habits are tried. */
  readonly skipsTrims?: boolean;
}

export interface Candidate {
  /** Its spec holds every step, the breakpoints included. */
  readonly score: PolicyScore;
  /** Only for display, since the spec says it all. It names a lifetime if every write under the steps has that one. */
  readonly caching: Caching;
  readonly qualifies: boolean;
}

export interface Recommendation {
  readonly recipe: Advice;
  readonly best: Candidate | null;
  readonly baseline: Candidate;
  /** Cheapest first. */
  readonly candidates: readonly Candidate[];
}

// A smaller saving is within the error of the simulation.
const LEAST_SAVING_SHARE = 0.02;
// A step that saves less than this share of the whole saving has only moved a few tokens.
const NEGLIGIBLE_SHARE = 0.002;
// Trims that do not meet the requirements are mentioned only if the best saves this much a request, or this share.
const NOTABLE_TRIM = { usdPerRequest: 0.001, share: 0.25 };
const EXPECTED_TRIALS = { repairs: 20, trims: 50 };

interface Search {
  readonly trials: Trials;
  readonly traffics: readonly Traffic[];
  readonly options: SearchOptions;
  readonly qualifies: (trial: Trial) => boolean;
}

interface Found {
  readonly lossless: Trial;
  /** On top of the lossless steps. Each list holds the sizes of one kind of trim. */
  readonly trimmed: readonly (readonly Trial[])[];
}

/** Finds the best repairs for the traffic, then tries every trim on top of them. Each figure is a replay. */
export function* recommend(
  all: readonly [Sample, ...Sample[]],
  requirements: Requirements,
  options: SearchOptions = {},
): Work<Recommendation> {
  // A recipe is for one program, and the user's own is the one that can be changed.
  const own = all.filter(({ traffic }) => clientOf(traffic) === undefined);
  const samples = own.length > 0 ? own : all;
  const client = own.length > 0 ? undefined : clientOf(all[0].traffic);
  const expectedCount = EXPECTED_TRIALS.repairs + (options.skipsTrims ? 0 : EXPECTED_TRIALS.trims);
  const trials = new Trials(samples, options, requirements.contextLimitTokens ?? Infinity, expectedCount);
  const baseline = yield* trials.of([]);
  const qualifies = (trial: Trial): boolean => !obstacleOf(trial, baseline, requirements);
  const search = { trials, traffics: samples.map(({ traffic }) => traffic), options, qualifies };
  const hasPrice = baseline.score.costUsd !== null || baseline.usd > 0;
  let found: Found = { lossless: baseline, trimmed: [] };
  const isTooShort = samples.every(({ traffic }) => traffic.recorded.length < 2);
  // Alone, a request only ever writes, so taking its breakpoints away would look like a saving.
  if (hasPrice && !(isTooShort && baseline.fits))
    found = yield* client ? searchForClient(search, client, requirements) : searchForApplication(search);

  const isWorthIt = (trial: Trial, over: Trial): boolean =>
    qualifies(trial) && (!qualifies(over) || trial.usd < over.usd * (1 - LEAST_SAVING_SHARE));
  const repaired = isWorthIt(found.lossless, baseline) ? found.lossless : baseline;
  let chosen = repaired;
  const [cheapest] = byCost(found.trimmed.flat().filter(qualifies));
  if (cheapest && isWorthIt(cheapest, chosen)) chosen = yield* trials.pruned(cheapest, qualifies);

  const further = furtherTrims(search, found, { baseline, chosen }, requirements);
  // The library takes only bodies of the Messages API.
  const isForLibrary = search.traffics.some((traffic) => usesMessagesApi(traffic, options.model));
  const priced = yield* pricedSteps(trials, chosen);
  const steps = isForLibrary ? priced : priced.map((step) => ({ ...step, appliedBy: 'user' as const }));
  const tried = byCost(trials.all);
  const candidateOf = (trial: Trial): Candidate => ({
    score: trial.score,
    caching: cachingOf(trial),
    qualifies: qualifies(trial),
  });
  const unmended = client ? [] : unmendedMisses(search.traffics, steps, baseline.usd * LEAST_SAVING_SHARE);
  const leftOutCount = all.length - samples.length;
  const recipe = adviceOf({
    requirements,
    hasPrice,
    baseline,
    chosen,
    repaired,
    steps,
    tried,
    further,
    client: client?.name,
    leftOutCount,
    isTooShort,
    unmended,
  });
  return {
    recipe,
    best: hasPrice && qualifies(chosen) ? candidateOf(chosen) : null,
    baseline: candidateOf(baseline),
    candidates: withoutVariants(tried, [chosen, baseline]).map(candidateOf),
  };
}

/**
 * Of each kind of trim that can save notably more than the chosen steps, the size that forgets least. That size need not
 * be notable itself: asking so would only ever offer the harshest.
 */
function furtherTrims(
  { traffics }: Search,
  { trimmed }: Found,
  { baseline, chosen }: Record<'baseline' | 'chosen', Trial>,
  requirements: Requirements,
): Trial[] {
  const requestCount = traffics.reduce((sum, { recorded }) => sum + recorded.length, 0);
  const notableUsd = Math.min(requestCount * NOTABLE_TRIM.usdPerRequest, chosen.usd * NOTABLE_TRIM.share);
  const leastSavingUsd = baseline.usd * LEAST_SAVING_SHARE;
  const savesEnough = (trial: Trial): boolean =>
    trial.fits && obstacleOf(trial, baseline, requirements) !== 'unpriced' && chosen.usd - trial.usd > leastSavingUsd;
  const lossOf = (trial: Trial): number => forgottenBy(trial, chosen, requirements).length;
  return trimmed
    .map((kind) => byCost(kind.filter(savesEnough)))
    .filter(([cheapest]) => cheapest && chosen.usd - cheapest.usd > notableUsd)
    .flatMap((sizes) => sizes.toSorted((a, b) => lossOf(a) - lossOf(b)).slice(0, 1));
}

/** Trials that differ only in the details of a repair have one name. The first of them stands for the rest. */
function withoutVariants(tried: readonly Trial[], kept: readonly Trial[]): Trial[] {
  const nameOf = ({ score }: Trial): string => policyName(score.spec);
  const byName = new Map([...tried.toReversed(), ...kept].map((trial) => [nameOf(trial), trial.score]));
  return tried.filter((trial) => byName.get(nameOf(trial)) === trial.score);
}

/** The sort is stable, so of equally cheap trials the first tried comes first. */
function byCost(trials: readonly Trial[]): Trial[] {
  return trials.toSorted((a, b) => Math.round((a.usd - b.usd) * 1e9));
}

function* searchForApplication({ trials, traffics, options, qualifies }: Search): Work<Found> {
  const { named = {}, skipsTrims } = options;
  const { trial: lossless, edits } = yield* bestRepairs(trials, traffics);
  const isTrimmed = traffics.some(isTrimmedByClient);
  const profile = skipsTrims ? undefined : yield* atShare(historyProfileOf(traffics, options), trials.share);
  const stepsOf = (spec: string): Proposal[] => proposalsOf(spec, named, isTrimmed);
  const rows = [...(profile ? defaultSpecs(profile) : []), ...Object.keys(named)];
  // A trim takes the place of the steadied window.
  const repairs = lossless.steps.filter(({ spec }) => !spec.startsWith('steady-window'));
  const trimmed: Trial[] = [];
  for (const spec of rows) trimmed.push(yield* trials.of(stepsOf(spec)));
  const trialOf = (spec: string): Work<Trial> => trials.of([...repairs, ...stepsOf(spec)]);
  for (const spec of [...rows, ...(profile ? searchSpecs(profile) : [])]) trimmed.push(yield* trialOf(spec));
  if (profile && lossless.score.recall?.results.some(({ probe }) => !probe.isDerived))
    trimmed.push(...(yield* windowsWithMorePinned(profile, trialOf, qualifies, lossless.score.recall.own.kept)));

  // A trim changes what is worth caching, so the best one gets breakpoints of its own.
  const [finalist] = byCost(
    trimmed.filter((trial) => qualifies(trial) && trial.steps.some(({ dropsContent }) => dropsContent)),
  );
  if (finalist) {
    const trims = finalist.steps.filter((step) => !repairs.includes(step));
    const marked = yield* withMarking(trials, traffics, [...edits, ...trims]);
    const marking = marked.steps.slice(edits.length + trims.length);
    if (isClearlyBetter(marked, finalist)) trimmed.push(yield* trials.of([...edits, ...marking, ...trims]));
  }
  return { lossless, trimmed: [trimmed] };
}

function* searchForClient(
  { trials, traffics, options }: Search,
  client: Client,
  { isLossless }: Requirements,
): Work<Found> {
  const lossless = yield* bestHabits(trials, client, !isLossless);
  const trimmed: Trial[][] = isLossless ? [[yield* trials.of([...lossless.steps, KEEP_MODEL])]] : [];
  if (options.skipsTrims) return { lossless, trimmed };
  const profile = yield* atShare(historyProfileOf(traffics, options), trials.share);
  for (const sizes of compactingHabitsOf(client, profile)) {
    const kind: Trial[] = [];
    for (const habit of sizes) kind.push(yield* trials.of([...lossless.steps, habit]));
    trimmed.push(kind);
  }
  const { named = {} } = options;
  // So that the answer can say why a cheaper row of Compare is not advised.
  for (const spec of [...defaultSpecs(profile), ...Object.keys(named)])
    yield* trials.of(proposalsOf(spec, named, true).map((step) => ({ ...step, isOutOfReach: true })));
  return { lossless, trimmed };
}

/** A negligible saving is counted with the next step, so that it shows as none and the savings still add up. */
function* pricedSteps(trials: Trials, whole: Trial): Work<PricedStep[]> {
  const { steps } = whole;
  const priced: PricedStep[] = [];
  let before = yield* trials.of([]);
  const negligibleUsd = Math.abs(before.usd - whole.usd) * NEGLIGIBLE_SHARE;
  for (const [index, step] of steps.entries()) {
    const replayed = yield* trials.of(steps.slice(0, index + 1));
    const isLast = index === steps.length - 1;
    const after = !isLast && Math.abs(before.usd - replayed.usd) <= negligibleUsd ? before : replayed;
    const savingUsd = before.usd - after.usd;
    // A step that saves little by itself may be what lets the later ones save.
    const isPreparation = !isLast && savingUsd < before.usd * LEAST_SAVING_SHARE;
    const without = isPreparation && (yield* trials.of(steps.toSpliced(index, 1)));
    const worth =
      without && without.usd - whole.usd > Math.max(0, savingUsd) * 2 + 1e-9
        ? ` It pays off with the steps after it: without it, input would cost ${formatUsd(without.usd)} and not ${formatUsd(whole.usd)}.`
        : '';
    priced.push({ ...step, savingUsd, detail: step.detail + worth });
    before = after;
  }
  return priced;
}

function cachingOf({ steps, score: { usage } }: Trial): Caching {
  if (steps.length === 0 || (usage.cacheWrite5m > 0 && usage.cacheWrite1h > 0)) return AS_WRITTEN;
  return { mode: 'as-written', ttl: usage.cacheWrite1h > 0 ? '1h' : '5m' };
}
