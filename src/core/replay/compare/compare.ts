import { parsePolicy, type Policy } from '../../policies/spec';
import { threadNoteOf } from '../../policies/threaded';
import { remembered } from '../../remembered';
import { type Cost, sumCosts, sumKnown } from '../../stepper/bill';
import { type Provenance, weakestProvenance } from '../../stepper/provenance';
import { sumUsage, type Usage } from '../../transcript';
import { asPart, finish, type Work } from '../../work';
import { type ProbeBench, type Recall, recallOfResults } from '../recall/recall';
import { requestCountOf, type Traffic } from '../../traffic/traffic';
import { type Replay, replayInSteps, type ReplayOptions } from '../replay';
import { usesThreads } from '../sender';
import { replayKeyOf, withoutIdleHabits } from './replay-key';

export interface CompareOptions extends ReplayOptions {
  readonly bench?: ProbeBench;
  /** It is enough to know what is lost, and not from which request. The same for all that share `played`. */
  readonly onlyCountsLosses?: boolean;
  /** How long each summary took to write, by `SideCall.key`. */
  readonly latenciesMs?: ReadonlyMap<string, number>;
  /** The replays of one question, so that none is made twice. Each traffic must keep its bench, files and summaries. */
  readonly played?: Map<Traffic, Map<string, Played>>;
}

interface Played extends Pick<PolicyScore, 'stepwiseCostUsd' | 'recall'> {
  readonly run: Replay;
}

/** One policy's result. Costs are of input and side calls; the replies are the same under every policy. */
export interface PolicyScore {
  readonly spec: string;
  readonly usage: Usage;
  readonly cost: Cost | null;
  readonly sideCostUsd: number | null;
  readonly costUsd: number | null;
  /** What the calls that have a price cost; undefined if all of them have one, or none has. */
  readonly leastCostUsd?: number;
  readonly unpricedCalls: number;
  /** With server-side clearing: the cost if the server clears in steps, where `costUsd` has it clear each request. */
  readonly stepwiseCostUsd?: number | null;
  readonly peakTokens: number;
  /** Misses that the policy itself caused. */
  readonly cacheBreaks: number;
  /** What all its misses cost, by cause. */
  readonly missesUsd: Readonly<Record<string, number>>;
  readonly summaries: number;
  readonly blockingSummaries: number;
  /** How long the user waits for those in all; null until a model has written each. */
  readonly waitMs: number | null;
  readonly requestsOverContextWindow: number;
  readonly requestsBelowMinimum: number;
  readonly recall: Recall | null;
  /** The request from which it stays cheaper than the baseline; null if it does not. */
  readonly breakEvenRequest: number | null;
  readonly provenance: Provenance;
  readonly notes: readonly string[];
}

export interface Comparison {
  readonly requests: number;
  /** Some of the requests never happened; see `project`. */
  readonly isProjection: boolean;
  /** The file as recorded, on the same model but with its own breakpoints: what changing nothing costs. */
  readonly baseline: PolicyScore;
  readonly policies: readonly PolicyScore[];
  /** Which of the policies is the recipe, if one is. */
  readonly recipeSpec?: string;
}

export interface ScoredReplay {
  readonly replay: Replay;
  readonly score: PolicyScore;
}

export function scorePolicy(
  traffic: Traffic,
  policy: Policy,
  options?: CompareOptions,
  baseline?: Replay,
): ScoredReplay {
  return finish(scoreInSteps(traffic, policy, options, baseline));
}

export function* scoreInSteps(
  traffic: Traffic,
  policy: Policy,
  options: CompareOptions = {},
  baseline?: Replay,
): Work<ScoredReplay> {
  const threadNote = usesThreads(traffic) ? threadNoteOf(policy) : undefined;
  const { run, stepwiseCostUsd, recall } = yield* play(traffic, policy, options, !baseline);
  const score: PolicyScore = {
    ...scoreOf(run, options.latenciesMs),
    ...(stepwiseCostUsd !== undefined && { stepwiseCostUsd }),
    recall,
    breakEvenRequest: baseline ? breakEvenOf(run, baseline) : null,
    notes: threadNote ? [threadNote, ...run.notes] : run.notes,
  };
  return { replay: run, score };
}

/** Nothing asks for a row of a comparison again, and a replay is too large to keep for nothing. */
function* play(traffic: Traffic, policy: Policy, options: CompareOptions, isKept: boolean): Work<Played> {
  const { rest, notes } = withoutIdleHabits(traffic, policy);
  const earlier = options.played && remembered(options.played, traffic, () => new Map<string, Played>());
  const key = earlier ? replayKeyOf(traffic, rest, options) : '';
  const played = earlier?.get(key) ?? (yield* playAfresh(traffic, rest, options));
  if (isKept) earlier?.set(key, played);
  return { ...played, run: { ...played.run, policy, options, notes: [...new Set([...notes, ...played.run.notes])] } };
}

function* playAfresh(traffic: Traffic, policy: Policy, options: CompareOptions): Work<Played> {
  const watch = options.bench?.probes.length ? options.bench.watch(!options.onlyCountsLosses) : undefined;
  const run = yield* replayInSteps(traffic, policy, options, watch?.observe);
  const stepwiseCostUsd = yield* asPart(stepwiseCostOf(traffic, run), 1, 1);
  return { run, stepwiseCostUsd, recall: watch?.result() ?? null };
}

/** For its figures alone: a replay of this question that did the same, or else a new one. */
export function* replayUnlessPlayed(traffic: Traffic, policy: Policy, options: CompareOptions): Work<Replay> {
  const known = options.played?.get(traffic)?.get(replayKeyOf(traffic, policy, options));
  return known?.run ?? (yield* replayInSteps(traffic, policy, options));
}

/** Lets go of the replays that are neither the baseline nor of one of these policies. */
export function forgetOtherReplays(traffic: Traffic, policies: readonly Policy[], options: CompareOptions): void {
  const earlier = options.played?.get(traffic);
  if (!earlier) return;
  const keyOf = (policy: Policy): string =>
    replayKeyOf(traffic, withoutIdleHabits(traffic, policy).rest, { ...options, caching: undefined });
  const wanted = new Set([parsePolicy('as-recorded'), ...policies].map(keyOf));
  for (const key of earlier.keys()) if (!wanted.has(key)) earlier.delete(key);
}

/** What a replay shows by itself. */
export function scoreOf(run: Replay, latenciesMs?: CompareOptions['latenciesMs']): PolicyScore {
  const { usage, cost, sideCostUsd, costUsd, peakTokens, provenance, notes, steps, calls } = run;
  const summaries = calls.filter(({ call }) => call.purpose !== 'state');
  const blocking = summaries.filter(({ call }) => call.isBlocking);
  return {
    spec: run.policy.spec,
    usage,
    cost,
    sideCostUsd,
    costUsd,
    leastCostUsd: run.leastCostUsd,
    unpricedCalls: run.unpricedCalls,
    peakTokens,
    cacheBreaks: steps.filter(({ miss }) => miss?.isFromPolicy).length,
    missesUsd: sumsByCause(steps.flatMap(({ miss }) => miss?.causes ?? []).map((one) => [one.cause, one.costUsd ?? 0])),
    summaries: summaries.length,
    blockingSummaries: blocking.length,
    waitMs: sumKnown(blocking.map(({ call }) => latenciesMs?.get(call.key) ?? null)),
    requestsOverContextWindow:
      steps.filter((step) => step.isOverContextWindow).length + calls.filter(({ overflow }) => overflow).length,
    requestsBelowMinimum: steps.filter((step) => step.hasBreakpointBelowMinimum).length,
    recall: null,
    breakEvenRequest: null,
    provenance,
    notes,
  };
}

function sumsByCause(costs: readonly (readonly [string, number])[]): PolicyScore['missesUsd'] {
  const sums: Record<string, number> = {};
  for (const [cause, usd] of costs) sums[cause] = (sums[cause] ?? 0) + usd;
  return sums;
}

/** The other end of a replay's cost range; undefined unless the server clears tool uses. */
export function* stepwiseCostOf(traffic: Traffic, { policy, options }: Replay): Work<number | null | undefined> {
  const clears = policy.steps.some(({ definition }) => definition.name === 'clear-tool-uses');
  return clears ? (yield* replayInSteps(traffic, policy, { ...options, clearing: 'stepwise' })).costUsd : undefined;
}

/** What changing nothing costs: the file as recorded, on the same model but with its own breakpoints. */
export function scoreBaseline(traffic: Traffic, options: CompareOptions = {}): Work<ScoredReplay> {
  return scoreInSteps(traffic, parsePolicy('as-recorded'), { ...options, caching: undefined });
}

export function* comparePolicies(
  traffic: Traffic,
  policies: readonly Policy[],
  options: CompareOptions = {},
): Work<Comparison> {
  const parts = policies.length + 1;
  const baseline = yield* asPart(scoreBaseline(traffic, options), 0, parts);
  const scores: PolicyScore[] = [];
  for (const policy of policies) {
    scores.push(
      (yield* asPart(scoreInSteps(traffic, policy, options, baseline.replay), scores.length + 1, parts)).score,
    );
  }
  return {
    requests: requestCountOf(traffic),
    isProjection: traffic.projectedFrom !== undefined,
    baseline: baseline.score,
    policies: scores,
  };
}

/** Input and side calls up to and including each request; null if a price is unknown. */
export function cumulativeCostsUsd({ steps, calls, costUsd }: Replay): number[] | null {
  if (costUsd === null) return null;
  const costs = steps.map((step) => step.cost?.input ?? 0);
  for (const call of calls) costs[call.requestIndex] = (costs[call.requestIndex] ?? 0) + (call.costUsd ?? 0);
  let sum = 0;
  return costs.map((cost) => (sum += cost));
}

function breakEvenOf(run: Replay, baseline: Replay): number | null {
  const [own, others] = [cumulativeCostsUsd(run), cumulativeCostsUsd(baseline)];
  if (!own || !others) return null;
  const next = own.findLastIndex((cost, index) => cost >= (others[index] ?? 0) - 1e-9) + 1;
  return next < own.length ? next : null;
}

/** Adds up the comparisons of the same policies on several transcripts. */
export function mergeComparisons(first: Comparison, ...others: readonly Comparison[]): Comparison {
  return {
    requests: others.reduce((sum, { requests }) => sum + requests, first.requests),
    isProjection: [first, ...others].some(({ isProjection }) => isProjection),
    recipeSpec: first.recipeSpec,
    baseline: mergeScores(first.baseline, ...others.map(({ baseline }) => baseline)),
    policies: first.policies.map((score, index) =>
      mergeScores(score, ...others.flatMap(({ policies }) => policies[index] ?? [])),
    ),
  };
}

export function mergeScores(first: PolicyScore, ...others: readonly PolicyScore[]): PolicyScore {
  if (others.length === 0) return first;
  const scores = [first, ...others];
  const sum = (pick: (score: PolicyScore) => number | undefined): number =>
    scores.reduce((total, score) => total + (pick(score) ?? 0), 0);
  const recall = recallOfResults(
    scores.flatMap((score) => score.recall?.results ?? []),
    scores.flatMap((score) => score.recall?.conversations ?? []),
  );
  const [knownUsd, unpricedCalls] = [
    sum((score) => score.costUsd ?? score.leastCostUsd),
    sum((score) => score.unpricedCalls),
  ];
  return {
    spec: first.spec,
    usage: sumUsage(scores.map((score) => score.usage)),
    cost: sumCosts(scores.map((score) => score.cost)),
    sideCostUsd: sumKnown(scores.map((score) => score.sideCostUsd)),
    costUsd: sumKnown(scores.map((score) => score.costUsd)),
    leastCostUsd: unpricedCalls > 0 && knownUsd > 0 ? knownUsd : undefined,
    unpricedCalls,
    ...('stepwiseCostUsd' in first && {
      stepwiseCostUsd: sumKnown(scores.map((score) => score.stepwiseCostUsd ?? null)),
    }),
    peakTokens: scores.reduce((peak, score) => Math.max(peak, score.peakTokens), 0),
    cacheBreaks: sum((score) => score.cacheBreaks),
    missesUsd: sumsByCause(scores.flatMap((score) => Object.entries(score.missesUsd))),
    summaries: sum((score) => score.summaries),
    blockingSummaries: sum((score) => score.blockingSummaries),
    waitMs: sumKnown(scores.map((score) => score.waitMs)),
    requestsOverContextWindow: sum((score) => score.requestsOverContextWindow),
    requestsBelowMinimum: sum((score) => score.requestsBelowMinimum),
    recall: recall.results.length > 0 ? recall : null,
    breakEvenRequest: null,
    provenance: weakestProvenance(scores),
    notes: [...new Set(scores.flatMap((score) => score.notes))],
  };
}

/** The score of a sample, for traffic that is `weight` times as much. */
export function scaledScore(score: PolicyScore, weight: number, note?: string): PolicyScore {
  if (weight === 1) return score;
  const scaled = <Figures extends object>(
    figures: Figures,
    keys: readonly (keyof Figures)[],
    round = (value: number) => value,
  ): Figures => {
    const result = { ...figures };
    for (const key of keys)
      if (typeof figures[key] === 'number') Object.assign(result, { [key]: round(figures[key] * weight) });
    return result;
  };
  const counts = [
    'unpricedCalls',
    'cacheBreaks',
    'summaries',
    'blockingSummaries',
    'waitMs',
    'requestsOverContextWindow',
    'requestsBelowMinimum',
  ] as const;
  return {
    ...scaled(scaled(score, counts, Math.round), ['sideCostUsd', 'costUsd', 'leastCostUsd', 'stepwiseCostUsd']),
    usage: scaled(score.usage, ['input', 'cacheRead', 'cacheWrite5m', 'cacheWrite1h', 'output'], Math.round),
    cost: score.cost && scaled(score.cost, ['read', 'write', 'uncached', 'input', 'output']),
    missesUsd: scaled(score.missesUsd, Object.keys(score.missesUsd)),
    breakEvenRequest: null,
    notes: note ? [note, ...score.notes] : score.notes,
  };
}

/** Negative if the policy is cheaper than the baseline. */
export function costChange(
  { costUsd }: Pick<PolicyScore, 'costUsd'>,
  baseline: Pick<PolicyScore, 'costUsd'>,
): number | null {
  return costUsd === null || !baseline.costUsd ? null : costUsd / baseline.costUsd - 1;
}
