import { recommend, type Recommendation, type Requirements, type Sample } from '../core/experiments/compare/recommend';
import type { Scenario } from '../core/traffic/scenario';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import type { Host } from './host';
import { loadSamples, paidTextsOf } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface RecommendQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  readonly requirements: Requirements;
}

/** Which policy, lifetime and breakpoints cost least, among those that meet the requirements? */
export async function recommendForPaths(
  workspace: Workspace,
  { paths, scenario, requirements }: RecommendQuestion,
  watch: Watch = {},
): Promise<{ recommendation: Recommendation; skipped: readonly Skipped[] }> {
  const { samples, skipped } = await loadSamples(workspace, paths, scenario, partOf(watch, 0, 2));
  const searching = partOf(watch, 1, 2);
  return {
    recommendation: await recommendForSamples(workspace.host, samples, requirements, scenario, searching),
    skipped,
  };
}

export function recommendForSamples(
  host: Host,
  samples: readonly [Sample, ...Sample[]],
  requirements: Requirements,
  scenario: Scenario,
  watch: Watch,
): Promise<Recommendation> {
  return drive(recommend(samples, requirements, { ...scenario, ...paidTextsOf(host) }), host, watch);
}
