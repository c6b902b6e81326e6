import { lastMainIndex } from '../core/traffic/traffic';
import { rejectionsOf } from '../core/rules/rejections';
import { createRenderer } from '../core/replay/render';
import { specOfSteps } from '../core/recipes/recipe-file';
import type { Policy } from '../core/policies/spec';
import { providerOf } from '../core/providers/registry';
import { unmetCachingText } from '../core/providers/unmet-caching';
import type { Scenario } from '../core/stepper/scenario';
import { hasBody, renderLogRecord } from '../core/transcript';
import { inFile } from './files/file-error';
import { loadRecipe } from './files/replay-inputs';
import { loadPolicies, loadTraffic } from './samples';
import { Workspace } from './workspace';

export interface RenderQuestion {
  readonly file: string;
  readonly scenario: Scenario;
  readonly spec: string;
  /** Takes the place of `spec`. */
  readonly recipeFile?: string;
  /** By default, the last request of the main conversation. */
  readonly request?: number | 'all';
}

export interface Rendered {
  /** A body in its vendor's own format; for `all`, a line of a request log. */
  readonly json: object;
  readonly notes: readonly string[];
}

/** What would be sent under this policy? One request at a time, since all of them together may not fit in memory. */
export async function* renderFile(
  workspace: Workspace,
  { file, scenario, spec: given, recipeFile, request: wanted }: RenderQuestion,
): AsyncGenerator<Rendered> {
  const recipe = recipeFile === undefined ? undefined : await loadRecipe(workspace.host.files, recipeFile);
  const spec = recipe ? specOfSteps(recipe.steps) : given;
  const byHand = (recipe?.steps ?? []).flatMap(({ title, appliedBy }) =>
    appliedBy === 'user' ? `This step is included here, but the library leaves it to you: ${title}.` : [],
  );
  const { policies, options } = await loadPolicies(workspace, [spec], file, scenario);
  const traffic = await loadTraffic(workspace, file);
  const render = createRenderer(traffic, policies[0] as Policy, options);
  for (const index of wanted === 'all' ? traffic.order.toSorted((a, b) => a - b) : [wanted ?? lastMainIndex(traffic)]) {
    const { call, draft, layout } = await inFile(file, () => render(index));
    if (call.isNested) throw new Error(`Request ${index} is a subagent's, which this log only mentions.`);
    const { request } = call;
    const notes = [...draft.notes, ...byHand];
    const unmet = scenario.caching && unmetCachingText(scenario.caching, request, layout.model);
    if (unmet && !notes.includes(unmet)) notes.push(unmet);
    // Of a whole log, the last request stands for the rest: it holds the most.
    if (wanted !== 'all' || index === lastMainIndex(traffic)) notes.push(...rejectionsOf(call, traffic.engine));
    if (!hasBody(call))
      notes.push('The log does not hold the whole request; a labelled placeholder stands in where its size is known.');
    if (request.betas.length > 0 && wanted !== 'all')
      notes.push(`Send with anthropic-beta: ${request.betas.join(',')}`);
    const body = providerOf(layout.model).render(request);
    yield { json: wanted === 'all' ? renderLogRecord(call, body) : body, notes };
  }
}
