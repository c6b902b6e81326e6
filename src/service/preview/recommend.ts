import { type Recommendation, recommend, type Requirements } from '../../core/recipes/recommend';
import { shortlistOf } from '../../core/recipes/shortlist';
import type { Advice, Further } from '../../core/recipes/advice';
import { policyName } from '../../core/policies/name';
import { parsePolicy } from '../../core/policies/spec';
import { totalsOf } from '../../core/replay/recall/recall';
import type { Watch } from '../watch';
import { AS_RECORDED } from './as-recorded';
import type { PreviewScenario } from './questions';
import { Preview } from './preview';
import type { RecommendView } from './views';

/** A recipe, with the scenarios that preview it and what would save more. */
export interface RecipeView extends Omit<Advice, 'further'> {
  readonly scenario: PreviewScenario;
  readonly further: readonly (Further & { readonly scenario: PreviewScenario })[];
}

interface RecipeParams {
  readonly withTrims: boolean;
  readonly model?: string;
}

/** What `recommend` answers by default. `withTrims` takes longer, and also prices what trimming would add. */
export async function recipeOf(preview: Preview, params: RecipeParams, watch: Watch): Promise<RecipeView> {
  return viewOf((await recommendationOf(preview, params, watch)).recipe, params.model);
}

export async function recommendationOf(
  preview: Preview,
  { withTrims, model }: RecipeParams,
  watch: Watch,
): Promise<Recommendation> {
  // With probes of the user's own, a trim may be part of the recipe itself.
  const skipsTrims = !withTrims && (await preview.bench(watch)).probes.every(({ isDerived }) => isDerived);
  return search(preview, {}, { model, skipsTrims }, watch);
}

export async function recommendOf(
  preview: Preview,
  { scenario: { model }, ...requirements }: Requirements & { scenario: PreviewScenario },
  watch: Watch,
): Promise<RecommendView & { recipe: RecipeView }> {
  const found = await search(preview, requirements, { model }, watch);
  const { recipe, best } = found;
  return {
    recipe: viewOf(recipe, model),
    candidates: shortlistOf(found).map(({ score: { spec, costUsd, peakTokens, recall }, caching }) => {
      const isBest = spec === best?.score.spec;
      return {
        name: policyName(spec),
        spec,
        caching,
        costUsd,
        peakTokens,
        recall: recall && totalsOf(recall),
        isBest,
      };
    }),
  };
}

async function search(
  preview: Preview,
  requirements: Requirements,
  { model, skipsTrims }: { model?: string; skipsTrims?: boolean },
  watch: Watch,
): Promise<Recommendation> {
  preview.demandReplayable();
  const { policies: named = {} } = preview.surroundings.config;
  const policies = Object.keys(named).map((name) => parsePolicy(name, named));
  const options = { ...(await preview.options({ ...AS_RECORDED, model }, policies)), named, skipsTrims };
  const sample = { traffic: preview.traffic, bench: await preview.bench() };
  const key = [requirements, model, [...(options.files ?? [])]];
  const kind = `recipe ${requirements.recallFloor === undefined} ${skipsTrims}`;
  return preview.rememberWork(kind, key, () => recommend([sample], requirements, options), watch);
}

function viewOf(recipe: Advice, model?: string): RecipeView {
  const scenarioOf = (spec: string): PreviewScenario => ({ ...AS_RECORDED, spec, model });
  return {
    ...recipe,
    scenario: scenarioOf(recipe.spec),
    further: recipe.further.map((further) => ({ ...further, scenario: scenarioOf(further.spec) })),
  };
}
