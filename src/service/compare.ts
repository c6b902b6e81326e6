import { requestCountOf } from '../core/traffic/traffic';
import { defaultSpecs, historyProfileOf } from '../core/replay/compare/candidates';
import {
  type CompareOptions,
  type Comparison,
  mergeComparisons,
  mergeScores,
  type PolicyScore,
  scoreBaseline,
  type ScoredReplay,
  scoreInSteps,
} from '../core/replay/compare/compare';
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
import { loadPolicies, loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface CompareQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  /** By default, one of each kind sized to the transcripts, and those that the configuration names. */
  readonly specs?: readonly string[];
  /** Its spec comes first, and takes the place of the default ones. */
  readonly recipeFile?: string;
  /** Lengthen each conversation to this many turns. */
  readonly projectedTurns?: number;
}

export interface Compared {
  readonly comparison: Comparison;
  /** As recorded, with every breakpoint at one lifetime. */
  readonly ttls: Pick<TtlComparison, 'costUsd' | 'hasTimestamps'>;
  /** How near the simulation comes to the bill; only for a single file that has one. */
  readonly fidelity: Fidelity | null;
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
  const { samples, skipped } = await loadSamples(workspace, paths, { ...scenario, turns }, partOf(watch, 0, 2));
  const [first] = samples;
  const { config } = await workspace.projects.of(first.file);
  const traffics = samples.map(({ traffic }) => traffic);
  const suggestedSpecs = async (): Promise<string[]> =>
    defaultSpecs(await drive(historyProfileOf(traffics, scenario), workspace.host, { signal: watch.signal }));
  const specs = recipe
    ? [specOfSteps(recipe.steps), ...(question.specs ?? [])]
    : (question.specs ?? [...(await suggestedSpecs()), ...Object.keys(config.policies ?? {})]);
  const { policies, options } = await loadPolicies(workspace, specs, first.file, scenario);
  const comparisons: Comparison[] = [];
  for (const [index, sample] of samples.entries()) {
    const part = partOf(partOf(watch, 1, 2), index, samples.length, sample.file);
    const onScored: OnScored = ({ score }, baseline, row) =>
      onRow?.(
        mergeScores(score, ...comparisons.flatMap((earlier) => earlier.policies[row] ?? [])),
        mergeScores(baseline, ...comparisons.map((earlier) => earlier.baseline)),
      );
    const isLast = index === samples.length - 1;
    comparisons.push(
      await compareSample(workspace.host, sample, policies, options, part, isLast ? onScored : undefined),
    );
  }
  const finishing = partOf(watch, 1, 1);
  const ttls: TtlComparison[] = [];
  for (const traffic of traffics)
    ttls.push(await drive(compareTtls(traffic, parsePolicy('as-recorded'), options), workspace.host, finishing));
  const costAt = (ttl: Ttl): number | null => sumKnown(ttls.map(({ costUsd }) => costUsd[ttl]));
  return {
    comparison: mergeComparisons(...(comparisons as [Comparison, ...Comparison[]])),
    ttls: {
      costUsd: { '5m': costAt('5m'), '1h': costAt('1h') },
      hasTimestamps: ttls.some(({ hasTimestamps }) => hasTimestamps),
    },
    fidelity: samples.length === 1 ? await drive(fidelityOf(first.traffic), workspace.host, finishing) : null,
    skipped,
  };
}

/** Sees each policy's replay, which is too large to keep. */
type OnScored = (scored: ScoredReplay, baseline: PolicyScore, row: number) => void;

export async function compareSample(
  host: Host,
  { traffic, bench }: Sample,
  policies: readonly Policy[],
  given: CompareOptions,
  watch: Watch,
  onScored?: OnScored,
): Promise<Comparison> {
  const options = { ...given, bench };
  const parts = policies.length + 1;
  const baseline = await drive(scoreBaseline(traffic, options), host, partOf(watch, 0, parts));
  const scores: PolicyScore[] = [];
  for (const [index, policy] of policies.entries()) {
    const scoring = scoreInSteps(traffic, policy, options, baseline.replay);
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
  };
}
