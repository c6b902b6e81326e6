import { recallCurve } from '../../core/replay/recall/cliff';
import { droppedInstructions } from '../../core/replay/recall/instructions';
import { drive } from '../drive';
import { latestAnswersOf } from '../earlier-answers';
import { scoreRecall } from '../recall';
import { partOf, type Watch } from '../watch';
import { briefScore } from './compare';
import type { PreviewScenario } from './questions';
import type { Preview } from './preview';
import type { RecallView } from './views';

export async function recallOf(preview: Preview, scenario: PreviewScenario, watch: Watch): Promise<RecallView> {
  preview.demandReplayable();
  const { host, traffic } = preview;
  const [bench, policies] = [await preview.bench(watch), await preview.policies(scenario, watch)];
  const options = await preview.options(scenario, policies);
  const scores = await scoreRecall(host, { traffic, bench }, policies, options, partOf(watch, 0, 2));
  const curveKey = [scenario.model, scenario.caching, scenario.ttl];
  const subject = await preview.subject(scenario);
  const instructions = await drive(droppedInstructions(traffic, bench, subject.policy, options), host, {
    signal: watch.signal,
  });
  return {
    instructions,
    results: scores.find(({ spec }) => spec === scenario.spec)?.recall?.results ?? [],
    byPolicy: scores.map(briefScore),
    unplaced: bench.unplaced.map(({ evidence }) => evidence),
    curve: await preview.rememberWork(
      'curve',
      curveKey,
      () => recallCurve(traffic, bench, options),
      partOf(watch, 1, 2),
    ),
    answers: latestAnswersOf(subject, bench),
  };
}
