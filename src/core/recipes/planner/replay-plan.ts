import { specOfSteps } from '../recipe-file';
import { parsePolicy } from '../../policies/spec';
import type { Model } from '../../providers/model';
import { percentileOf } from '../../percentile';
import { createTurns } from '../../transcript';
import { countOf, excerptOf, formatUsd, inSentence, listOf } from '../../wording';
import { asPart, atShare, type Work } from '../../work';
import { windowSizes } from '../../replay/recall/cliff';
import { clientOf } from '../../replay/sender';
import { bestRepairs, templatesOf } from '../repairs/repairs';
import type { Proposal } from '../step';
import { type Sample, Trials } from '../trials';
import { lastMainIndex, type Traffic } from '../../traffic/traffic';
import { createRenderer } from '../../replay/render';
import { replayInSteps, type ReplayOptions } from '../../replay/replay';
import { historyProfileOf } from '../../replay/compare/candidates';
import { halvingWindow, minimumsOf, type ConversationSizes, type WindowPlan } from './plan';
import { groupsOf, lengthened, lengthsOf, turnCountsOf } from './conversations';
import { lostProbesUnder, probedSamplesOf } from './own-probes';

/** Without a number of turns, conversations are as long as the log has them. */
export type PlanGoal = Pick<ConversationSizes, 'budgetUsd'> &
  Partial<Pick<ConversationSizes, 'medianTurns' | 'p90Turns'>>;

export interface ReplayedPlan {
  readonly traffic: ConversationSizes;
  readonly plan: WindowPlan;
  /** Set if the conversations had to be lengthened to this many turns. */
  readonly projectedTurns?: number;
}

interface Outcome {
  readonly spec: string;
  readonly medianUsd: number;
  readonly p90Usd: number;
  readonly totalUsd: number;
}

/** Where no window fits, the outcome is that of the cheapest. */
interface Fit {
  readonly windowTokens: number | null;
  readonly outcome: Outcome;
}

const SIZES_TRIED = 12;
const REFINEMENTS = 4;
const PINS_TRIED = [2, 3, 4, 6, 8];
const EXPECTED_TRIALS = 30;

interface PlanOptions extends ReplayOptions {
  /** The breakpoints that the traffic is taken to have. With them, no repairs are looked for. */
  readonly assumedSpec?: string;
}

type Steps = readonly Pick<Proposal, 'spec'>[];

/** Finds the largest window with which the replayed traffic stays within a budget per conversation. */
export function* planByReplay(
  samples: readonly Sample[],
  goal: PlanGoal,
  models: readonly [Model, ...Model[]],
  { assumedSpec, ...options }: PlanOptions = {},
): Work<ReplayedPlan> {
  const real = samples.map(({ traffic }) => traffic);
  const { budgetUsd } = goal;
  const loggedP90 = percentileOf(real.flatMap(lengthsOf), 0.9);
  // A long conversation is at least as long as a typical one.
  const givenTurns = goal.p90Turns ?? ((goal.medianTurns ?? 0) > loggedP90 ? goal.medianTurns : undefined);
  const p90Turns = givenTurns ?? Infinity;
  const { medianTurns = p90Turns } = goal;
  if (medianTurns > p90Turns)
    throw new RangeError(
      `A typical conversation of ${medianTurns} turns cannot be longer than a long one of ${p90Turns}.`,
    );
  const traffics = givenTurns === undefined ? real : lengthened(real, givenTurns);
  const isProjection = traffics.some(({ projectedFrom }) => projectedFrom !== undefined);
  const client = real.map(clientOf).find((each) => each !== undefined)?.name;
  const peakTokens = Math.max(1, (yield* atShare(historyProfileOf(traffics, options), 0)).peakHistoryTokens);
  const repairs = client || assumedSpec ? undefined : yield* asPart(repairsFor(traffics, peakTokens, options), 0, 3);
  const measured = traffics.map((traffic) => ({
    traffic,
    turns: turnCountsOf(traffic),
    groups: groupsOf(traffic),
  }));

  const specOf = (windowTokens: number, steps: Steps, pin?: number): string => {
    const trims = windowTokens < peakTokens ? [{ spec: halvingWindow(windowTokens, pin) }] : [];
    return specOfSteps([{ spec: 'unbounded' }, ...trims, ...steps]);
  };

  function* outcomeOf(spec: string): Work<Outcome> {
    const [medians, p90s]: [number[], number[]] = [[], []];
    let totalUsd = 0;
    for (const { traffic, turns, groups } of measured) {
      const run = yield* replayInSteps(traffic, parsePolicy(spec), { ...options, caching: undefined });
      const knownUsd = run.costUsd ?? run.leastCostUsd;
      if (knownUsd === undefined) throw new RangeError(`The price of ${models[0].name} is not known.`);
      totalUsd += knownUsd;
      const costUpTo = (indexes: readonly number[], limit: number): number =>
        indexes.reduce(
          (sum, index) => sum + ((turns[index] ?? 0) <= limit ? (run.steps[index]?.cost?.input ?? 0) : 0),
          0,
        );
      medians.push(...groups.map((indexes) => costUpTo(indexes, medianTurns)));
      p90s.push(...groups.map((indexes) => costUpTo(indexes, p90Turns)));
    }
    return { spec, medianUsd: percentileOf(medians, 0.5), p90Usd: percentileOf(p90s, 0.9), totalUsd };
  }

  const repairsAt = (tokens: number): readonly Proposal[] =>
    (tokens < peakTokens ? repairs?.windowed : repairs?.whole) ?? [];
  const cachedSpecOf = (tokens: number, pin?: number): string =>
    specOf(tokens, assumedSpec ? [{ spec: assumedSpec }] : repairsAt(tokens), pin);
  const search = (specAt: (tokens: number) => string): Work<Fit> =>
    largestFitting(peakTokens, budgetUsd, (tokens) => outcomeOf(specAt(tokens)));
  const probed = probedSamplesOf(samples, givenTurns);

  /** What the user probes for is often said in the first few turns, which a window can keep. */
  function* heedingProbes(plain: Fit): Work<Fit & { lostProbes: string[]; pin?: number }> {
    const { windowTokens: tokens } = plain;
    if (tokens === null || tokens === peakTokens) return { ...plain, lostProbes: [] };
    const lostProbes = yield* lostProbesUnder(plain.outcome.spec, probed, options);
    const keepsAll = function* (spec: string): Work<boolean> {
      return (yield* lostProbesUnder(spec, probed, options)).length === 0;
    };
    for (const pin of lostProbes.length > 0 ? PINS_TRIED : []) {
      if (!(yield* keepsAll(cachedSpecOf(tokens, pin)))) continue;
      const pinned = yield* search((size) => cachedSpecOf(size, pin));
      if (pinned.windowTokens !== null && (yield* keepsAll(pinned.outcome.spec)))
        return { ...pinned, lostProbes: [], pin };
    }
    return { ...plain, lostProbes };
  }

  const plain = yield* asPart(search(cachedSpecOf), 1, 3);
  const { windowTokens, outcome, lostProbes, pin } = yield* atShare(heedingProbes(plain), 2 / 3);
  const uncached = yield* asPart(
    search((tokens) => specOf(tokens, [{ spec: 'lifetime:ttl=off' }], pin)),
    2,
    3,
  );

  const traffic = {
    ...sizesOf(traffics, options),
    ...(p90Turns < Infinity && { p90Turns }),
    ...(medianTurns < Infinity && { medianTurns }),
    budgetUsd,
  };
  const needsNoWindow = windowTokens === peakTokens;
  const fits = windowTokens !== null;
  const titles = repairsAt(windowTokens ?? 0).map(({ title }) => inSentence(title));
  const notes = [
    lostProbes.length > 0 &&
      `This window loses ${countOf(lostProbes.length, 'probe')} of yours, such as "${excerptOf(lostProbes[0] ?? '', 80)}". Raise the budget, or put what must be remembered in the system prompt.`,
    pin !== undefined && `It always keeps the first ${pin} turns, which your probes need.`,
    !fits &&
      `The cheapest window that was tried costs ${formatUsd(outcome.p90Usd)}, which is ${formatUsd(outcome.p90Usd - budgetUsd)} over it.`,
    fits && titles.length > 0 && `The plan also needs you to ${listOf(titles)}.`,
    fits &&
      outcome.totalUsd > outcome.p90Usd * 1.001 &&
      `All that was replayed costs ${formatUsd(outcome.totalUsd)} together.`,
    fits &&
      client &&
      !needsNoWindow &&
      `You cannot set a window in ${client}. The nearest that you can do is to compact at that size.`,
  ];
  return {
    traffic,
    projectedTurns: isProjection ? p90Turns : undefined,
    plan: {
      basis: isProjection ? 'projection' : 'replay',
      windowTokens,
      uncachedWindowTokens: uncached.windowTokens,
      needsNoWindow,
      spec: fits ? outcome.spec : null,
      medianCostUsd: fits ? outcome.medianUsd : null,
      p90CostUsd: fits ? outcome.p90Usd : null,
      minimums: minimumsOf(models, traffic, needsNoWindow ? peakTokens : (windowTokens ?? 0) / 2),
      lostProbes,
      notes: notes.filter((note) => typeof note === 'string'),
    },
  };
}

/** The repairs that suit the whole history, and those that suit a window, which needs its system prompt cached. */
function* repairsFor(
  traffics: readonly Traffic[],
  peakTokens: number,
  options: ReplayOptions,
): Work<{ whole: readonly Proposal[]; windowed: readonly Proposal[] }> {
  const trials = new Trials(
    traffics.map((traffic) => ({ traffic })),
    options,
    Infinity,
    EXPECTED_TRIALS,
  );
  const search = { trials, traffics, options, templates: yield* templatesOf(traffics) };
  function* under(spec: string): Work<Proposal[]> {
    const trim: Proposal = { title: spec, spec, detail: '', appliedBy: 'library', dropsContent: true };
    return (yield* bestRepairs(search, { trims: [trim] })).trial.steps.filter((step) => step !== trim);
  }
  return {
    whole: yield* under('unbounded'),
    windowed: yield* under(`unbounded+${halvingWindow(Math.ceil(peakTokens / 3))}`),
  };
}

function* largestFitting(
  peakTokens: number,
  budgetUsd: number,
  outcomeOf: (windowTokens: number) => Work<Outcome>,
): Work<Fit> {
  // Not a bisection from the start: a small window is trimmed so often that it can cost more than a large one.
  const sizes = [
    peakTokens,
    ...windowSizes(peakTokens, SIZES_TRIED)
      .filter((tokens) => tokens < peakTokens)
      .reverse(),
  ];
  const parts = sizes.length + REFINEMENTS;
  let cheapest: Outcome | undefined;
  for (const [index, size] of sizes.entries()) {
    let outcome = yield* asPart(outcomeOf(size), index, parts);
    if (!cheapest || outcome.p90Usd < cheapest.p90Usd) cheapest = outcome;
    if (outcome.p90Usd > budgetUsd) continue;
    let [low, high] = [size, sizes[index - 1] ?? size];
    for (let round = 0; round < REFINEMENTS && low < high; round++) {
      const middle = Number(((low + high) / 2).toPrecision(2));
      if (middle <= low || middle >= high) break;
      const wider = yield* asPart(outcomeOf(middle), sizes.length + round, parts);
      if (wider.p90Usd <= budgetUsd) [low, outcome] = [middle, wider];
      else high = middle;
    }
    return { windowTokens: low, outcome };
  }
  return { windowTokens: null, outcome: cheapest as Outcome };
}

/** The sizes are those of the first traffic's main conversation. */
function sizesOf(traffics: readonly Traffic[], options: ReplayOptions): Omit<ConversationSizes, 'budgetUsd'> {
  const first = traffics[0] as Traffic;
  const { layout } = createRenderer(first, parsePolicy('unbounded'), options)(lastMainIndex(first));
  const lengths = traffics.flatMap(lengthsOf);
  const overheadTokens = layout.head.endTokens;
  return {
    overheadTokens,
    tokensPerTurn: Math.ceil(
      (layout.totalTokens - overheadTokens) / Math.max(1, createTurns().count(layout.request.history)),
    ),
    medianTurns: percentileOf(lengths, 0.5),
    p90Turns: percentileOf(lengths, 0.9),
  };
}
