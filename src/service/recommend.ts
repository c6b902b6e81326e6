import { recommend, type Recommendation, type Requirements } from '../core/recipes/recommend';
import type { Scenario } from '../core/stepper/scenario';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import { loadPolicies, loadSamples, type Samples } from './samples';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface RecommendQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  readonly requirements: Requirements;
}

/** Which recipe of repairs and trims costs least, among those that meet the requirements? */
export async function recommendForPaths(
  workspace: Workspace,
  { paths, scenario, requirements }: RecommendQuestion,
  watch: Watch = {},
): Promise<{ recommendation: Recommendation; skipped: readonly Skipped[] }> {
  const { samples, skipped } = await loadSamples(workspace, paths, scenario, partOf(watch, 0, 2));
  const recommendation = await recommendFor(workspace, samples, { scenario, requirements }, partOf(watch, 1, 2));
  return { recommendation, skipped };
}

export async function recommendFor(
  workspace: Workspace,
  samples: Samples['samples'],
  { scenario, requirements }: Omit<RecommendQuestion, 'paths'>,
  watch: Watch,
): Promise<Recommendation> {
  const [{ file }] = samples;
  const { policies: named = {} } = (await workspace.projects.of(file)).config;
  const { options } = await loadPolicies(workspace, Object.keys(named), file, scenario);
  return drive(recommend(samples, requirements, { ...options, named }), workspace.host, watch);
}
