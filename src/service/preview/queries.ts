import type { Watch } from '../watch';
import { compareOf } from './compare';
import { insightOf } from './insight';
import { missDetailOf, missesOf } from './misses';
import { overviewOf } from './overview';
import type { Queries } from './questions';
import { recallOf } from './recall';
import { recipeOf, recommendOf } from './recommend';
import { blockOf, listedOf, requestOf } from './request';
import { Session } from './session';

type Answers = {
  readonly [Name in keyof Queries]: (
    params: Parameters<Queries[Name]>[0],
    watch: Watch,
  ) => ReturnType<Queries[Name]> | Promise<ReturnType<Queries[Name]>>;
};

export function queriesOf(session: Session): Answers {
  return {
    overview: (scenario, watch) => overviewOf(session, scenario, watch),
    insight: (_, watch) => insightOf(session, watch),
    request: (listing, watch) => requestOf(session, listing, watch),
    rows: async ({ from, count, ...listing }, watch) => ({
      from,
      rows: (await listedOf(session, listing, watch)).slice(from, from + count).map(({ row }) => row),
    }),
    block: (listing, watch) => blockOf(session, listing, watch),
    compare: async (comparing, watch) => (await compareOf(session, comparing, watch)).view,
    recipe: (params, watch) => recipeOf(session, params, watch),
    recommend: (params, watch) => recommendOf(session, params, watch),
    misses: () => missesOf(session),
    miss: (index) => missDetailOf(session, index),
    recall: (scenario, watch) => recallOf(session, scenario, watch),
  };
}
