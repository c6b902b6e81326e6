import { Confirmation } from '../core/recipes/confirm';
import {
  findingsOf,
  recommend,
  type Recommendation,
  recommendationOf,
  type Requirements,
  type SearchOptions,
} from '../core/recipes/recommend';
import type { Scenario } from '../core/stepper/scenario';
import { requestCountOf } from '../core/traffic/traffic';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import { loadPolicies, loadSamples, type Samples } from './samples';
import { arrivalsOf } from './traffic/collect';
import type { TrafficSource } from './traffic/traffic-source';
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
  const question = { scenario, requirements };
  // A floor holds for each conversation, so all of them must be searched.
  const mayBePart = requirements.recallFloor === undefined;
  const loaded = await loadSamples(workspace, paths, { ...scenario, mayBePart }, partOf(watch, 0, 2));
  const { whole, skipped } = loaded;
  const confirmed = whole && (await recommendOnPart(workspace, loaded.samples, whole, question, partOf(watch, 1, 2)));
  if (confirmed) return { recommendation: confirmed, skipped };
  const { samples } = whole ? await loadSamples(workspace, paths, scenario, { signal: watch.signal }) : loaded;
  return { recommendation: await recommendFor(workspace, samples, question, partOf(watch, 1, 2)), skipped };
}

/** Searches the samples, and then streams the whole under what was found. Undefined if a request needs trimming to fit. */
async function recommendOnPart(
  workspace: Workspace,
  samples: Samples['samples'],
  whole: TrafficSource,
  { scenario, requirements }: Omit<RecommendQuestion, 'paths'>,
  watch: Watch,
): Promise<Recommendation | undefined> {
  const options = { ...(await searchOptionsOf(workspace, samples, scenario)), isPart: true };
  const found = await drive(findingsOf(samples, requirements, options), workspace.host, partOf(watch, 0, 2));
  if (!found.baseline.fits) return undefined;
  const confirmation = new Confirmation(found, options);
  const searched = new Set(samples.flatMap(({ files }) => files));
  for await (const feed of whole.read(partOf(watch, 1, 2))) {
    if (!searched.has(feed.logs[0].file)) continue;
    const cache = confirmation.openCache(feed.engine);
    for await (const arrival of arrivalsOf(feed)) cache.add(arrival);
    cache.close();
  }
  const confirmed = confirmation.close(samples.reduce((sum, { traffic }) => sum + requestCountOf(traffic), 0));
  return confirmed && recommendationOf(confirmed);
}

export async function recommendFor(
  workspace: Workspace,
  samples: Samples['samples'],
  { scenario, requirements }: Omit<RecommendQuestion, 'paths'>,
  watch: Watch,
  played?: SearchOptions['played'],
): Promise<Recommendation> {
  const options = { ...(await searchOptionsOf(workspace, samples, scenario)), played };
  return drive(recommend(samples, requirements, options), workspace.host, watch);
}

async function searchOptionsOf(
  workspace: Workspace,
  [{ file }]: Samples['samples'],
  scenario: Scenario,
): Promise<SearchOptions> {
  const { policies: named = {} } = (await workspace.projects.of(file)).config;
  const { options } = await loadPolicies(workspace, Object.keys(named), file, scenario);
  return { ...options, named };
}
