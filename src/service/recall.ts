import { type CompareOptions, type PolicyScore, scoreInSteps } from '../core/replay/compare/compare';
import type { Sample } from '../core/recipes/recommend';
import type { Probe } from '../core/replay/recall/probe';
import { droppedInstructions } from '../core/replay/recall/instructions';
import { type ProbeResult, type RecallTotals, recallOfResults } from '../core/replay/recall/recall';
import type { Policy } from '../core/policies/spec';
import type { Scenario } from '../core/stepper/scenario';
import type { Origin } from '../core/transcript';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import type { Host } from './host';
import { type FileSample, loadPolicies, loadSamples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface RecallQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  readonly spec: string;
}

/** With the request numbers of its file. `fromPath` is set if `fromRequest` is in an earlier one. */
export type FileProbeResult = ProbeResult & { readonly fromPath?: string };

export interface FileRecall {
  readonly path: string;
  /** Null if there are no probes. */
  readonly recall: (RecallTotals & { readonly results: readonly FileProbeResult[] }) | null;
  /** Probes whose evidence is nowhere in the transcript. */
  readonly unplaced: readonly Probe[];
  /** Standing instructions that the policy drops, as probes that the user could add. */
  readonly instructions: readonly FileProbeResult[];
}

/** What does this policy forget? */
export async function recallInPaths(
  workspace: Workspace,
  { paths, scenario, spec }: RecallQuestion,
  watch: Watch = {},
): Promise<{ files: FileRecall[]; skipped: readonly Skipped[] }> {
  const { samples, skipped } = await loadSamples(workspace, paths, scenario, partOf(watch, 0, 2));
  const { policies, options } = await loadPolicies(workspace, [spec], samples[0].file, scenario);
  const files: FileRecall[] = [];
  for (const [index, sample] of samples.entries()) {
    const part = partOf(partOf(watch, 1, 2), index, samples.length, sample.file);
    const [score] = await scoreRecall(workspace.host, sample, policies, options, partOf(part, 0, 2));
    const finding = droppedInstructions(sample.traffic, sample.bench, policies[0] as Policy, options);
    const instructions = await drive(finding, workspace.host, partOf(part, 1, 2));
    files.push(...byFile(sample, score?.recall?.results ?? [], instructions));
  }
  return { files, skipped };
}

/** Lists each probe under the file of the request at which it is asked: of two copies, the one that it was written for. */
function byFile(
  { files, traffic, bench, ownProbes }: FileSample,
  results: readonly ProbeResult[],
  instructions: readonly ProbeResult[],
): FileRecall[] {
  const originOf = (index: number | null): Origin | undefined =>
    files.length > 1 ? traffic.recorded[index ?? -1]?.origin : undefined;
  const unclaimed = new Map(ownProbes);
  const homes = new Map(
    results.map((result) => {
      const { question, evidence, request, isDerived } = result.probe;
      const [probe, home] =
        [...(isDerived ? [] : unclaimed)].find(
          ([own]) => own.question === question && own.evidence === evidence && (own.request ?? request) === request,
        ) ?? [];
      if (probe) unclaimed.delete(probe);
      return [result, home];
    }),
  );
  const placeOf = (result: ProbeResult, index: number | null): Origin | undefined => {
    const home = files.length > 1 ? homes.get(result) : undefined;
    const request = home && index !== null ? home.indexes.indexOf(index) : -1;
    return home && request >= 0 ? { file: home.file, request } : originOf(index);
  };
  return files.map((path) => {
    const inFile = (result: ProbeResult): FileProbeResult[] => {
      const [asked, from] = [placeOf(result, result.probe.request), placeOf(result, result.fromRequest)];
      if (!asked) return [result];
      if (asked.file !== path) return [];
      const [probe, fromPath] = [
        { ...result.probe, request: asked.request },
        from?.file === path ? undefined : from?.file,
      ];
      return [{ ...result, probe, fromRequest: from?.request ?? null, fromPath }];
    };
    const own = results.flatMap(inFile);
    const unplaced = bench.unplaced.flatMap((probe) => ownProbes.get(probe) ?? []).filter(({ file }) => file === path);
    return {
      path,
      recall: own.length > 0 ? recallOfResults(own, []) : null,
      unplaced: unplaced.map(({ written }) => written),
      instructions: instructions.flatMap(inFile),
    };
  });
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
