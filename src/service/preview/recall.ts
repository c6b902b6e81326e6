import { recallCurve } from '../../core/experiments/recall/cliff';
import { latestAnswersOf } from '../earlier-answers';
import { scoreRecall } from '../recall';
import { partOf, type Watch } from '../watch';
import { briefScore } from './compare';
import type { PreviewScenario } from './questions';
import type { Session } from './session';
import type { RecallView } from './views';

export async function recallOf(session: Session, scenario: PreviewScenario, watch: Watch): Promise<RecallView> {
  const { host, recording } = session;
  const [bench, policies] = [await session.bench(watch), await session.policies(scenario, watch)];
  const options = await session.options(scenario, policies);
  const scores = await scoreRecall(host, { recording, bench }, policies, options, partOf(watch, 0, 2));
  const curveKey = [scenario.model, scenario.caching, scenario.ttl];
  return {
    results: scores.find(({ spec }) => spec === scenario.spec)?.recall?.results ?? [],
    byPolicy: scores.map(briefScore),
    unplaced: bench.unplaced.map(({ evidence }) => evidence),
    curve: await session.rememberWork(
      'curve',
      curveKey,
      () => recallCurve(recording, bench, options),
      partOf(watch, 1, 2),
    ),
    answers: latestAnswersOf(await session.subject(scenario), bench),
  };
}
