import type { Queries } from '../protocol';
import type { Handlers } from '../rpc';
import { compareOf, recallOf, recommendOf } from './compare';
import { insightOf } from './insight';
import { missDetailOf, missesOf } from './misses';
import { overviewOf } from './overview';
import { blockOf, listedOf, requestOf } from './request';
import type { Session } from './session';

export function queriesOf(session: Session): Handlers<Queries> {
  return {
    overview: (scenario) => overviewOf(session, scenario),
    insight: () => session.remember('insight', null, () => insightOf(session)),
    request: (listing) => requestOf(session, listing),
    rows: async ({ from, count, ...listing }) => ({
      from,
      rows: (await listedOf(session, listing)).slice(from, from + count).map(({ row }) => row),
    }),
    block: (listing) => blockOf(session, listing),
    compare: async (comparing, context) => (await compareOf(session, comparing, context)).view,
    recommend: (params, context) => recommendOf(session, params, context),
    misses: () => missesOf(session),
    miss: (index) => missDetailOf(session, index),
    recall: (scenario, context) => recallOf(session, scenario, context),
  };
}
