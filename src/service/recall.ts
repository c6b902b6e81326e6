import { type CompareOptions, type PolicyScore, scoreInSteps } from '../core/replay/compare/compare';
import type { Sample } from '../core/recipes/recommend';
import type { Probe } from '../core/replay/recall/probe';
import { droppedInstructions } from '../core/replay/recall/instructions';
import type { ProbeResult, Recall } from '../core/replay/recall/recall';
import type { Policy } from '../core/policies/spec';
import type { Scenario } from '../core/stepper/scenario';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import type { Host } from './host';
import { loadPolicies, loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface RecallQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  readonly spec: string;
}

export interface FileRecall {
  readonly path: string;
  /** Null if there are no probes. */
  readonly recall: Recall | null;
  /** Probes whose evidence is nowhere in the transcript. */
  readonly unplaced: readonly Probe[];
  /** Standing instructions that the policy drops, as probes that the user could add. */
  readonly instructions: readonly ProbeResult[];
}

/** What does this policy forget? */
export async function recallInPaths(
  workspace: Workspace,
  { paths, scenario, spec }: RecallQuestion,
  watch: Watch = {},
): Promise<{ files: FileRecall[]; skipped: readonly Skipped[] }> {
  const { samples, skipped } = await loadSamples(
    workspace,
    paths,
    { ...scenario, keepsFilesApart: true },
    partOf(watch, 0, 2),
  );
  const { policies, options } = await loadPolicies(workspace, [spec], samples[0].file, scenario);
  const files: FileRecall[] = [];
  for (const [index, sample] of samples.entries()) {
    const part = partOf(partOf(watch, 1, 2), index, samples.length, sample.file);
    const [score] = await scoreRecall(workspace.host, sample, policies, options, partOf(part, 0, 2));
    const finding = droppedInstructions(sample.traffic, sample.bench, policies[0] as Policy, options);
    const instructions = await drive(finding, workspace.host, partOf(part, 1, 2));
    files.push({ path: sample.file, recall: score?.recall ?? null, unplaced: sample.bench.unplaced, instructions });
  }
  return { files, skipped };
}

/** A score for each policy, or none if there is no probe to score. */
export async function scoreRecall(
  host: Host,
  { traffic, bench }: Required<Sample>,
  policies: readonly Policy[],
  options: CompareOptions,
  watch: Watch,
): Promise<PolicyScore[]> {
  const scores: PolicyScore[] = [];
  for (const policy of bench.probes.length > 0 ? policies : []) {
    const scoring = scoreInSteps(traffic, policy, { ...options, bench });
    scores.push((await drive(scoring, host, partOf(watch, scores.length, policies.length))).score);
  }
  return scores;
}
