import { requestCountOf } from '../core/traffic/traffic';
import { billGapText } from '../core/replay/billed';
import { defaultSpecs, historyProfileOf } from '../core/replay/compare/candidates';
import {
  type CompareOptions,
  type Comparison,
  forgetOtherReplays,
  mergeComparisons,
  mergeScores,
  scaledScore,
  type PolicyScore,
  scoreBaseline,
  type ScoredReplay,
  scoreInSteps,
} from '../core/replay/compare/compare';
import type { Advice } from '../core/recipes/advice';
import type { Sample } from '../core/recipes/recommend';
import { compareTtls, type Fidelity, fidelityOf, type TtlComparison } from '../core/replay/compare/views';
import { specOfSteps } from '../core/recipes/recipe-file';
import { parsePolicy, type Policy } from '../core/policies/spec';
import { sumKnown } from '../core/stepper/bill';
import { isAsWritten, type Scenario } from '../core/stepper/scenario';
import type { Ttl } from '../core/transcript';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import { loadRecipe } from './files/replay-inputs';
import type { Host } from './host';
import { projectedSamples, type WeightedSample } from './projected-samples';
import { recommendFor } from './recommend';
import { loadPolicies, loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface CompareQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  /** By default, one of each kind sized to the transcripts, those that the configuration names, and the recipe. */
  readonly specs?: readonly string[];
  /** Its spec comes first, and takes the place of the default ones. */
  readonly recipeFile?: string;
  /** Lengthen each conversation to this many turns. */
  readonly projectedTurns?: number;
}

export interface Compared {
  readonly comparison: Comparison;
  /** What `recommend` answers. Absent if the user said which policies to compare. */
  readonly advice?: Advice;
  /** As recorded, with every breakpoint at one lifetime. */
  readonly ttls: Pick<TtlComparison, 'costUsd' | 'hasTimestamps'>;
  /** How near the simulation comes to the bill; only for a single file that has one. */
  readonly fidelity: Fidelity | null;
  /** Set if the cost of the unchanged requests is not what the bill says. */
  readonly billGapText?: string;
  readonly skipped: readonly Skipped[];
}

/** What would this traffic have cost under each policy? `onRow` gets each policy's total as soon as it is known. */
export async function comparePaths(
  workspace: Workspace,
  question: CompareQuestion,
  watch: Watch = {},
  onRow?: (score: PolicyScore, baseline: PolicyScore) => void,
): Promise<Compared> {
  const { paths, scenario, recipeFile, projectedTurns: turns } = question;
  const recipe = recipeFile === undefined ? undefined : await loadRecipe(workspace.host.files, recipeFile);
  const { samples: real, skipped } = await loadSamples(
    workspace,
    paths,
    { ...scenario, dropsText: true },
    partOf(watch, 0, 3),
  );
  const samples: readonly WeightedSample[] =
    turns === undefined
      ? real.map((sample) => ({ ...sample, weight: 1 }))
      : await projectedSamples(workspace.host, real, turns, { signal: watch.signal });
  const [first] = real;
  const { config } = await workspace.projects.of(first.file);
  const traffics = samples.map(({ traffic }) => traffic);
  const suggestedSpecs = async (): Promise<string[]> =>
    defaultSpecs(await drive(historyProfileOf(traffics, scenario), workspace.host, { signal: watch.signal }));
  const played: CompareOptions['played'] = new Map();
  const adviceOf = async (): Promise<Advice> => {
    // Advice is about what happened. Its row is then projected like any other.
    return (await recommendFor(workspace, real, { scenario, requirements: {} }, partOf(watch, 1, 3), played)).recipe;
  };
  const advice = recipe || question.specs ? undefined : await adviceOf();
  const recipeSpec = advice && recipeSpecOf(advice);
  const specs = recipe
    ? [specOfSteps(recipe.steps), ...(question.specs ?? [])]
    : (question.specs ?? [
        ...new Set([
          ...(await suggestedSpecs()),
          ...Object.keys(config.policies ?? {}),
          ...(recipeSpec ? [recipeSpec] : []),
        ]),
      ]);
  const { policies, options } = await loadPolicies(workspace, specs, first.file, scenario);
  const comparisons: Comparison[] = [];
  for (const [index, sample] of samples.entries()) {
    const part = partOf(partOf(watch, 2, 3), index, samples.length, sample.file);
    const scaled = (score: PolicyScore): PolicyScore => scaledScore(score, sample.weight, sample.note);
    const onScored: OnScored = ({ score }, baseline, row) =>
      onRow?.(
        mergeScores(scaled(score), ...comparisons.flatMap((earlier) => earlier.policies[row] ?? [])),
        mergeScores(scaled(baseline), ...comparisons.map((earlier) => earlier.baseline)),
      );
    const isLast = index === samples.length - 1;
    const own = await compareSample(
      workspace.host,
      sample,
      policies,
      { ...options, recipeSpec, played, onlyCountsLosses: true },
      part,
      isLast ? onScored : undefined,
    );
    comparisons.push({
      ...own,
      requests: Math.round(own.requests * sample.weight),
      baseline: scaled(own.baseline),
      policies: own.policies.map(scaled),
    });
  }
  const finishing = partOf(watch, 1, 1);
  const ttls: TtlComparison[] = [];
  for (const traffic of traffics)
    ttls.push(
      await drive(compareTtls(traffic, parsePolicy('as-recorded'), { ...options, played }), workspace.host, finishing),
    );
  const fidelities: Fidelity[] = [];
  for (const { traffic, bench } of real) {
    const own = await drive(fidelityOf(traffic, { bench, played }), workspace.host, finishing);
    if (own) fidelities.push(own);
  }
  const costAt = (ttl: Ttl): number | null =>
    sumKnown(ttls.map(({ costUsd: { [ttl]: usd } }, index) => usd && usd * (samples[index]?.weight ?? 1)));
  return {
    comparison: mergeComparisons(...(comparisons as [Comparison, ...Comparison[]])),
    advice,
    ttls: {
      costUsd: { '5m': costAt('5m'), '1h': costAt('1h') },
      hasTimestamps: ttls.some(({ hasTimestamps }) => hasTimestamps),
    },
    fidelity: real.length === 1 ? (fidelities[0] ?? null) : null,
    billGapText: billGapText(
      fidelities.map(({ recordedUsd, simulatedUsd }) => ({ billedUsd: recordedUsd, replayedUsd: simulatedUsd })),
    ),
    skipped,
  };
}

/** Undefined if the advice is to change nothing, which has a row already. */
export function recipeSpecOf({ steps, spec }: Pick<Advice, 'steps' | 'spec'>): string | undefined {
  return steps.length > 0 ? spec : undefined;
}

/** Sees each policy's replay, which is too large to keep. */
type OnScored = (scored: ScoredReplay, baseline: PolicyScore, row: number) => void;

export async function compareSample(
  host: Host,
  { traffic, bench }: Sample,
  policies: readonly Policy[],
  { recipeSpec, ...given }: CompareOptions & Pick<Comparison, 'recipeSpec'>,
  watch: Watch,
  onScored?: OnScored,
): Promise<Comparison> {
  const options = { ...given, bench };
  forgetOtherReplays(traffic, policies, options);
  const parts = policies.length + 1;
  const baseline = await drive(scoreBaseline(traffic, options), host, partOf(watch, 0, parts));
  const scores: PolicyScore[] = [];
  for (const [index, policy] of policies.entries()) {
    // A recipe has its own breakpoints and lifetimes.
    const caching = policy.spec === recipeSpec ? undefined : options.caching;
    const scoring = scoreInSteps(traffic, policy, { ...options, caching }, baseline.replay);
    const isBaseline = policy.spec === baseline.score.spec && isAsWritten({ caching: options.caching });
    const scored = isBaseline ? baseline : await drive(scoring, host, partOf(watch, index + 1, parts));
    scores.push(scored.score);
    onScored?.(scored, baseline.score, index);
  }
  return {
    requests: requestCountOf(traffic),
    isProjection: traffic.projectedFrom !== undefined,
    baseline: baseline.score,
    policies: scores,
    recipeSpec,
  };
}
