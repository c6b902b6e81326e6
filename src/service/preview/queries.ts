import type { Watch } from '../watch';
import { compareOf, finishedRowsOf } from './compare';
import { contextBlockOf, contextOf, contextSuggestionsOf } from './context';
import { missDetailOf, missesOf } from './misses';
import { overviewOf } from './overview';
import { planOf } from './plan';
import type { Queries } from './questions';
import { recallOf } from './recall';
import { recipeOf, recommendOf } from './recommend';
import { blockOf, requestOf, rowsOf } from './request';
import type { Session } from './session';
import { summaryOf } from './summary';

type Answers = {
  readonly [Name in keyof Queries]: (
    params: Parameters<Queries[Name]>[0],
    watch: Watch,
  ) => ReturnType<Queries[Name]> | Promise<ReturnType<Queries[Name]>>;
};

export function queriesOf(session: Session): Answers {
  return {
    summary: () => summaryOf(session),
    overview: (scenario, watch) => overviewOf(session, scenario, watch),
    request: (selection, watch) => requestOf(session, selection, watch),
    rows: (listing, watch) => rowsOf(session, listing, watch),
    block: (params, watch) => blockOf(session, params, watch),
    compare: async (comparing, watch) => (await compareOf(session, comparing, watch)).view,
    finishedRows: (comparing) => finishedRowsOf(session, comparing),
    suggestedSpecs: ({ model }, watch) => session.suggestedSpecs(model, watch),
    recipe: (params, watch) => recipeOf(session, params, watch),
    recommend: (params, watch) => recommendOf(session, params, watch),
    context: (listing, watch) => contextOf(session, listing, watch),
    contextSuggestions: (_, watch) => contextSuggestionsOf(session, watch),
    contextBlock: (itemId, watch) => contextBlockOf(session, itemId, watch),
    replayPlan: (params, watch) => planOf(session, params, watch),
    misses: () => missesOf(session),
    miss: (params) => missDetailOf(session, params),
    recall: (scenario, watch) => recallOf(session, scenario, watch),
  };
}
