import { specOfSteps } from '../recipe-file';
import { parsePolicy } from '../../policies/spec';
import type { Model } from '../../providers/model';
import { percentileOf } from '../../percentile';
import { conversationsOf, createTurns, MAIN_THREAD } from '../../transcript';
import { formatUsd, inSentence, listOf } from '../../wording';
import { asPart, atShare, type Work } from '../../work';
import { windowSizes } from '../../replay/recall/cliff';
import { clientOf } from '../../replay/sender';
import { bestRepairs, withMarking } from '../lossless';
import type { Proposal } from '../step';
import { Trials } from '../trials';
import { lastMainIndex, type Traffic } from '../../traffic/traffic';
import { createRenderer } from '../../replay/render';
import { replayInSteps, type ReplayOptions } from '../../replay/replay';
import { historyProfileOf } from '../../replay/compare/candidates';
import { halvingWindow, minimumsOf, type ConversationSizes, type WindowPlan } from './plan';
import { project } from '../../replay/compare/projection';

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

const SIZES_TRIED = 12;
const REFINEMENTS = 3;
const EXPECTED_TRIALS = 30;

/** Finds the largest window with which the replayed traffic stays within a budget per conversation. */
export function* planByReplay(
  real: readonly Traffic[],
  goal: PlanGoal,
  models: readonly [Model, ...Model[]],
  options: ReplayOptions = {},
): Work<ReplayedPlan> {
  const { budgetUsd, p90Turns = Infinity, medianTurns = p90Turns } = goal;
  const isShort = (traffic: Traffic): boolean =>
    p90Turns < Infinity && (turnCountsOf(traffic)[lastMainIndex(traffic)] ?? 0) < p90Turns;
  const traffics = real.map((traffic) => (isShort(traffic) ? project(traffic, p90Turns) : traffic));
  const client = real.map(clientOf).find((each) => each !== undefined)?.name;
  const peakTokens = Math.max(1, (yield* atShare(historyProfileOf(traffics, options), 0)).peakHistoryTokens);
  const repairs = client ? undefined : yield* asPart(repairsFor(traffics, peakTokens, options), 0, 3);
  const measured = traffics.map((traffic) => ({
    traffic,
    turns: turnCountsOf(traffic),
    groups: groupsOf(traffic),
  }));

  function* outcomeOf(windowTokens: number, steps: readonly Pick<Proposal, 'spec'>[]): Work<Outcome> {
    const trims = windowTokens < peakTokens ? [{ spec: halvingWindow(windowTokens) }] : [];
    const spec = specOfSteps([{ spec: 'unbounded' }, ...trims, ...steps]);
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

  const search = (stepsAt: (tokens: number) => readonly Pick<Proposal, 'spec'>[]): ReturnType<typeof largestFitting> =>
    largestFitting(peakTokens, budgetUsd, (tokens) => outcomeOf(tokens, stepsAt(tokens)));
  const repairsAt = (tokens: number): readonly Proposal[] =>
    (tokens < peakTokens ? repairs?.windowed : repairs?.whole) ?? [];
  const { windowTokens, outcome } = yield* asPart(search(repairsAt), 1, 3);
  const uncached = yield* asPart(
    search(() => [{ spec: 'lifetime:ttl=off' }]),
    2,
    3,
  );

  const traffic = { ...sizesOf(traffics, options), ...(goal.p90Turns && { p90Turns, medianTurns }), budgetUsd };
  const needsNoWindow = windowTokens === peakTokens;
  const fits = windowTokens !== null;
  const titles = repairsAt(windowTokens ?? 0).map(({ title }) => inSentence(title));
  const notes = [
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
    projectedTurns: real.some(isShort) ? p90Turns : undefined,
    plan: {
      basis: real.some(isShort) ? 'projection' : 'replay',
      windowTokens,
      uncachedWindowTokens: uncached.windowTokens,
      needsNoWindow,
      spec: fits ? outcome.spec : null,
      medianCostUsd: fits ? outcome.medianUsd : null,
      p90CostUsd: fits ? outcome.p90Usd : null,
      minimums: minimumsOf(models, traffic, needsNoWindow ? peakTokens : (windowTokens ?? 0) / 2),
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
  const { edits } = yield* bestRepairs(trials, traffics);
  function* under(spec: string): Work<Proposal[]> {
    const trim: Proposal = { title: spec, spec, detail: '', appliedBy: 'library', dropsContent: true };
    return (yield* withMarking(trials, traffics, [...edits, trim])).steps.filter((step) => step !== trim);
  }
  return {
    whole: yield* under('unbounded'),
    windowed: yield* under(`unbounded+${halvingWindow(Math.ceil(peakTokens / 3))}`),
  };
}

/** Where none fits, the outcome is that of the cheapest. */
function* largestFitting(
  peakTokens: number,
  budgetUsd: number,
  outcomeOf: (windowTokens: number) => Work<Outcome>,
): Work<{ windowTokens: number | null; outcome: Outcome }> {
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

/** The calls that one budget covers. A session pays for its subagents too, and one-off calls count only if alone. */
function groupsOf({ recorded, analysis }: Traffic): number[][] {
  if (recorded.some(({ thread }) => thread === MAIN_THREAD)) return [[...recorded.keys()]];
  const conversations = conversationsOf(
    recorded,
    analysis.steps.map(({ link }) => link),
  );
  const ongoing = conversations.filter(({ length }) => length > 1);
  return ongoing.length > 0 ? ongoing : conversations;
}

function turnCountsOf({ untrimmed }: Traffic): number[] {
  const turns = createTurns();
  return untrimmed.map(({ request }) => turns.count(request.history));
}

/** The sizes are those of the first traffic's main conversation. */
function sizesOf(traffics: readonly Traffic[], options: ReplayOptions): Omit<ConversationSizes, 'budgetUsd'> {
  const first = traffics[0] as Traffic;
  const { layout } = createRenderer(first, parsePolicy('unbounded'), options)(lastMainIndex(first));
  const lengths = traffics.flatMap((traffic) => {
    const turns = turnCountsOf(traffic);
    return groupsOf(traffic).map((indexes) => indexes.reduce((most, index) => Math.max(most, turns[index] ?? 0), 0));
  });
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
