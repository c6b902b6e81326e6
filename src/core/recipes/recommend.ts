import { totalWasteOf } from '../stepper/judge/waste';
import { requestCountOf, type Traffic } from '../traffic/traffic';
import { POLICY_DEFINITIONS } from '../policies/registry';
import { providerOf } from '../providers/registry';
import type { Template } from '../templates/learn';
import { policyName } from '../policies/name';
import { AS_WRITTEN, type Caching } from '../transcript';
import type { Client } from '../transcript';
import { atShare, type Work } from '../work';
import { type Advice, adviceOf, type Findings } from './advice';
import { bestHabits, KEEP_MODEL, trimmingChoicesOf } from './client';
import { pricedSteps } from './priced-steps';
import {
  bestRepairs,
  LEAST_SAVING_SHARE,
  mayGainByRoleChange,
  type RepairSearch,
  templatesOf,
} from './repairs/repairs';
import { windowsWithMorePinned } from './probed-pins';
import { floorOf, forgottenBy, obstacleOf, type Requirements } from './requirements';
import { forTemplates } from './recipe-file';
import type { PricedStep, Proposal } from './step';
import { isClearlyBetter, type Sample, type Trial, Trials } from './trials';
import { underMinimumOf } from './under-minimum';
import { proposalsOf } from './trims';
import { isTrimmedByClient } from './repairs/window';
import type { ReplayOptions } from '../replay/replay';
import { billedRequestsOf, checkBill } from '../replay/billed';
import { clientOf } from '../replay/sender';
import { defaultSpecs, searchSpecs, historyProfileOf } from '../replay/compare/candidates';
import type { CompareOptions, PolicyScore } from '../replay/compare/compare';

export type { Requirements, Sample };

export interface SearchOptions extends ReplayOptions, Pick<CompareOptions, 'played'> {
  /** The user's own names for specs. Each is tried. */
  readonly named?: Readonly<Record<string, string>>;
  /** For a quick answer: only repairs and habits are tried. */
  readonly skipsTrims?: boolean;
  /** The samples are stretches of a traffic that is too large to hold. */
  readonly isPart?: boolean;
}

export interface Candidate {
  /** Its spec holds every step, the breakpoints included. */
  readonly score: PolicyScore;
  /** Only for display, since the spec says it all. It names a lifetime if every write under the steps has that one. */
  readonly caching: Caching;
  readonly qualifies: boolean;
  /** The names of the policies by which it drops content, without their sizes. */
  readonly trims: string;
}

export interface Recommendation {
  readonly recipe: Advice;
  readonly best: Candidate | null;
  readonly baseline: Candidate;
  /** Cheapest first. */
  readonly candidates: readonly Candidate[];
  readonly templates: readonly Template[];
}

// Trims that do not meet the requirements are mentioned only if the best saves this much a request, or this share.
const NOTABLE_TRIM = { usdPerRequest: 0.001, share: 0.25 };
const EXPECTED_TRIALS = { repairs: 4, trims: 50 };

/**
 * Each trim is a replay of everything, so on more requests than this they are priced only if one may be advised. An
 * application has many more to choose from than an agent's user.
 */
const MOST_REQUESTS_FOR_UNASKED_TRIMS = { application: 300, agent: 2000 };

interface Search extends RepairSearch {
  readonly options: SearchOptions;
  readonly qualifies: (trial: Trial) => boolean;
}

interface Found {
  readonly lossless: Trial;
  /** On top of the lossless steps. Each list holds the sizes of one kind of trim. */
  readonly trimmed: readonly (readonly Trial[])[];
  readonly unproven?: readonly Template[];
  /** The best repairs if the operator's text could move into a user's turn. */
  readonly withRoleChange?: Trial;
}

/** Finds the best repairs for the traffic, then tries every trim on top of them. Each figure is a replay. */
export function* recommend(
  all: readonly [Sample, ...Sample[]],
  requirements: Requirements,
  options: SearchOptions = {},
): Work<Recommendation> {
  return recommendationOf(yield* findingsOf(all, requirements, options));
}

export function* findingsOf(
  all: readonly [Sample, ...Sample[]],
  requirements: Requirements,
  options: SearchOptions,
): Work<Findings> {
  // A recipe is for one program, and the user's own is the one that can be changed.
  const own = all.filter(({ traffic }) => clientOf(traffic) === undefined);
  const samples = own.length > 0 ? own : all;
  const client = own.length > 0 ? undefined : clientOf(all[0].traffic);
  const expectedCount = EXPECTED_TRIALS.repairs + (options.skipsTrims ? 0 : EXPECTED_TRIALS.trims);
  const trials = new Trials(samples, options, requirements.contextLimitTokens ?? Infinity, expectedCount);
  const baseline = yield* trials.of([]);
  const qualifies = (trial: Trial): boolean => !obstacleOf(trial, baseline, requirements);
  const traffics = samples.map(({ traffic }) => traffic);
  const templates = yield* atShare(templatesOf(traffics), trials.share);
  const isLarge =
    options.isPart === true ||
    traffics.reduce((sum, { order }) => sum + order.length, 0) >
      MOST_REQUESTS_FOR_UNASKED_TRIMS[client ? 'agent' : 'application'];
  const skipsTrims = options.skipsTrims || (isLarge && baseline.fits && floorOf(requirements, baseline) === undefined);
  const search = { trials, traffics, templates, options: { ...options, skipsTrims }, qualifies };
  const hasPrice = baseline.score.costUsd !== null || baseline.usd > 0;
  let found: Found = { lossless: baseline, trimmed: [] };
  const isTooShort = samples.every(({ traffic }) => traffic.recorded.length < 2);
  // Alone, a request only ever writes, so taking its breakpoints away would look like a saving.
  if (hasPrice && !(isTooShort && baseline.fits))
    found = yield* client ? searchForClient(search, client, requirements) : searchForApplication(search, requirements);

  const isWorthIt = (trial: Trial, over: Trial): boolean =>
    qualifies(trial) && (!qualifies(over) || trial.usd < over.usd * (1 - LEAST_SAVING_SHARE));
  const repaired = isWorthIt(found.lossless, baseline) ? found.lossless : baseline;
  let chosen = repaired;
  const [cheapest] = byCost(found.trimmed.flat().filter(qualifies));
  if (cheapest && isWorthIt(cheapest, chosen))
    chosen = yield* withScopedTrims(search, yield* trials.pruned(cheapest, qualifies));

  const further = furtherTrims(search, found, { baseline, chosen }, requirements);
  const steps = withAppliers(yield* pricedSteps(trials, chosen, templates), search);
  return {
    requirements,
    hasPrice,
    baseline,
    chosen,
    repaired,
    steps,
    tried: byCost(trials.all),
    further,
    client,
    leftOutCount: all.length - samples.length,
    isTooShort,
    misses: traffics.flatMap(({ analysis }) => analysis.steps.flatMap(({ miss }) => miss ?? [])),
    templates,
    waste: totalWasteOf(traffics.flatMap(({ analysis }) => analysis.steps)),
    timesMs: traffics.flatMap(({ order, recorded }) =>
      order.flatMap((index) => (recorded[index]?.isCountedElsewhere ? [] : [recorded[index]?.timeMs ?? null])),
    ),
    // On another model, the bill is no measure of the replay.
    billChecks: (options.model === undefined ? traffics : []).map((traffic, list) =>
      checkBill(billedRequestsOf(traffic), (index) => baseline.requestsUsd[list]?.[index]),
    ),
    underMinimum: client ? undefined : underMinimumOf(traffics.flatMap(({ analysis }) => analysis.steps)),
    idlePolicies: idleRepairsOn(traffics),
    unproven: found.unproven ?? [],
    withRoleChange: found.withRoleChange,
    hasUnpricedTrims: skipsTrims && !options.skipsTrims && !requirements.isLossless,
  };
}

export function recommendationOf(findings: Findings): Recommendation {
  const { requirements, hasPrice, baseline, chosen, tried, templates } = findings;
  const qualifies = (trial: Trial): boolean => !obstacleOf(trial, baseline, requirements);
  const candidateOf = (trial: Trial): Candidate => ({
    score: trial.score,
    caching: cachingOf(trial),
    qualifies: qualifies(trial),
    trims: trial.steps.flatMap(({ spec, dropsContent }) => (dropsContent ? spec.replace(/:[^+]*/g, '') : [])).join('+'),
  });
  return {
    recipe: adviceOf(findings),
    best: hasPrice && qualifies(chosen) ? candidateOf(chosen) : null,
    baseline: candidateOf(baseline),
    candidates: withoutVariants(tried, [chosen, baseline]).map(candidateOf),
    templates,
  };
}

function idleRepairsOn(traffics: readonly Traffic[]): string[] {
  const subjects = traffics.flatMap(({ analysis }) =>
    analysis.steps.map(({ model, call }) => ({ ...call.request, model })),
  );
  return POLICY_DEFINITIONS.filter(
    (policy) => policy.kind === 'repair' && subjects.every((each) => policy.isIdleOn(each, {})),
  ).map(({ name }) => name);
}

/** A trim was priced on these prompts, so it must not touch another that uses the same client. */
function* withScopedTrims({ trials, templates, qualifies }: Search, trial: Trial): Work<Trial> {
  if (templates.length === 0) return trial;
  const isOpen = ({ template, appliedBy }: Proposal): boolean => template === undefined && appliedBy === 'library';
  const scoped = yield* trials.of(trial.steps.map((step) => (isOpen(step) ? forTemplates(step, templates) : step)));
  return qualifies(scoped) ? scoped : trial;
}

/** The library changes only requests whose vendor it can write a body for. */
function withAppliers(steps: readonly PricedStep[], { traffics, options }: Search): readonly PricedStep[] {
  const isForLibrary = traffics.some(({ engine, analysis }) =>
    analysis.steps.some(({ model }) => {
      const provider = providerOf(options.model === undefined ? model : engine.catalogue.resolve(options.model));
      return provider.usesMessagesApi || provider.systemMessageOf !== undefined;
    }),
  );
  return isForLibrary ? steps : steps.map((step) => ({ ...step, appliedBy: 'user' }));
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
  const requestCount = traffics.reduce((sum, traffic) => sum + requestCountOf(traffic), 0);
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

function* searchForApplication(search: Search, { allowsRoleChange }: Requirements): Work<Found> {
  const { trials, traffics, options, qualifies } = search;
  const { named = {}, skipsTrims } = options;
  const kept = yield* bestRepairs(search, { speaker: 'operator' });
  const mayChange = allowsRoleChange || mayGainByRoleChange(search);
  const changed = mayChange ? yield* bestRepairs(search, { speaker: 'user' }) : undefined;
  // Being allowed to change the speaker is no reason to.
  const isChanged = allowsRoleChange && changed !== undefined && changed.trial.usd < kept.trial.usd;
  const { trial: lossless, unproven } = isChanged ? changed : kept;
  const speaker = isChanged ? 'user' : 'operator';
  const withRoleChange = allowsRoleChange ? undefined : changed?.trial;
  const isTrimmed = traffics.some(isTrimmedByClient);
  const profile = skipsTrims ? undefined : yield* atShare(historyProfileOf(traffics, options), trials.share);
  const stepsOf = (spec: string): Proposal[] => proposalsOf(spec, named, isTrimmed);
  const rows = [...(profile ? defaultSpecs(profile) : []), ...Object.keys(named)];
  // A trim takes the place of the steadied window.
  const repairs = lossless.steps.filter(({ spec }) => !/^(steady-window|unbounded)/.test(spec));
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
    const { trial: marked } = yield* bestRepairs(search, { trims, speaker });
    if (isClearlyBetter(marked, finalist)) trimmed.push(marked);
  }
  return { lossless, trimmed: [trimmed], unproven, withRoleChange };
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
  for (const sizes of trimmingChoicesOf(client, profile, traffics)) {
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

function cachingOf({ steps, score: { usage } }: Trial): Caching {
  if (steps.length === 0 || (usage.cacheWrite5m > 0 && usage.cacheWrite1h > 0)) return AS_WRITTEN;
  return { mode: 'as-written', ttl: usage.cacheWrite1h > 0 ? '1h' : '5m' };
}
