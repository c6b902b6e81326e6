import type { Watch } from '../watch';
import { compareOf, finishedRowsOf } from './compare';
import { contextBlockOf, contextOf, contextSuggestionsOf } from './context';
import { layersExampleOf, layersOf } from './layers/layers';
import { missDetailOf, missesOf } from './misses';
import { overviewOf } from './overview';
import { planOf } from './plan';
import type { Queries } from './questions';
import { recallOf } from './recall';
import { recipeOf, recommendOf } from './recommend';
import { blockOf, requestOf, rowsOf } from './request';
import type { Preview } from './preview';
import { summaryOf } from './summary';

type Answers = {
  readonly [Name in keyof Queries]: (
    params: Parameters<Queries[Name]>[0],
    watch: Watch,
  ) => ReturnType<Queries[Name]> | Promise<ReturnType<Queries[Name]>>;
};

export function queriesOf(preview: Preview): Answers {
  return {
    summary: () => summaryOf(preview),
    overview: (scenario, watch) => overviewOf(preview, scenario, watch),
    request: (selection, watch) => requestOf(preview, selection, watch),
    rows: (listing, watch) => rowsOf(preview, listing, watch),
    block: (params, watch) => blockOf(preview, params, watch),
    compare: async (comparing, watch) => (await compareOf(preview, comparing, watch)).view,
    finishedRows: (comparing) => finishedRowsOf(preview, comparing),
    suggestedSpecs: ({ model }, watch) => preview.suggestedSpecs(model, watch),
    recipe: (params, watch) => recipeOf(preview, params, watch),
    layers: (params, watch) => layersOf(preview, params, watch),
    layersExample: (params, watch) => layersExampleOf(preview, params, watch),
    recommend: (params, watch) => recommendOf(preview, params, watch),
    context: (listing, watch) => contextOf(preview, listing, watch),
    contextSuggestions: (_, watch) => contextSuggestionsOf(preview, watch),
    contextBlock: (itemId, watch) => contextBlockOf(preview, itemId, watch),
    replayPlan: (params, watch) => planOf(preview, params, watch),
    misses: () => missesOf(preview),
    miss: (params) => missDetailOf(preview, params),
    recall: (scenario, watch) => recallOf(preview, scenario, watch),
  };
}
