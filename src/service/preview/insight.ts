import { type PolicyScore, scoreInSteps } from '../../core/experiments/compare/compare';
import { recallText } from '../../core/experiments/compare/export';
import { ProbeBench } from '../../core/experiments/recall/recall';
import type { Replay } from '../../core/experiments/replay/replay';
import { parsePolicy } from '../../core/policies/spec';
import { WASTE_CAUSES } from '../../core/traffic/miss-cause';
import { totalsOf } from '../../core/traffic/totals';
import { AS_WRITTEN, type Caching } from '../../core/transcript';
import { countOf, formatShare, formatUsd } from '../../core/wording';
import type { Work } from '../../core/work';
import type { Watch } from '../watch';
import { AS_RECORDED } from './as-recorded';
import { leastCostUsdOf } from './costs';
import { missesOf } from './misses';
import type { Session } from './session';
import type { Insight } from './views';

// Less than this is within the error of the simulation.
const LEAST_SHARE = 0.02;

interface Ranked extends Insight {
  readonly wasteUsd: number;
}

/** The largest waste in the transcript, with its remedy. */
export async function insightOf(session: Session, watch: Watch): Promise<Insight | null> {
  const asRecorded = await session.replay(AS_RECORDED, watch);
  const bench = await session.bench();
  return session.rememberWork('insight', null, () => findInsight(session, asRecorded, bench), watch);
}

function* findInsight(session: Session, asRecorded: Replay, bench: ProbeBench): Work<Insight | null> {
  const { recording } = session;
  const { usage } = asRecorded;
  const knownUsdOf = (run: Replay): number | undefined => run.costUsd ?? leastCostUsdOf(run);
  const totalUsd = knownUsdOf(asRecorded) ?? 0;
  if (!totalUsd || recording.recorded.length < 2) return null;
  const price = (usd: number, ofUsd = totalUsd): string => `${formatUsd(usd)} (${formatShare(usd / ofUsd)} of input)`;
  function* remedied(
    spec: string,
    caching: Caching,
    action: string,
    describe: (saved: string, score: PolicyScore) => string,
  ): Work<Ranked> {
    const { score, replay } = yield* scoreInSteps(recording, parsePolicy(spec), { caching, bench });
    const wasteUsd = totalUsd - (knownUsdOf(replay) ?? totalUsd);
    return { wasteUsd, action, text: describe(price(wasteUsd), score), remedy: { spec, caching } };
  }
  const [worst] = missesOf(session).groups.filter(({ cause }) => cause !== 'compaction' && cause !== 'not-cached');
  const window = session.suggestedSpecs().find((spec) => spec.startsWith('token-window')) ?? 'token-window';
  const unmarked =
    usage.input > usage.cacheRead / 10 &&
    (yield* remedied(
      'as-recorded',
      { mode: 'system-and-last' },
      'Preview breakpoints',
      (saved) =>
        `Text is sent again uncached. Breakpoints on the system prompt and the last message would save ${saved}.`,
    ));
  const trimmed = yield* remedied(window, AS_WRITTEN, 'Preview the window', (saved, score) => {
    const recall = score.recall ? `, keeping ${recallText(score)} of the evidence that later turns use` : '';
    return `Old turns are sent with every request. A token window would save ${saved}${recall}.`;
  });
  // A miss is in the bill, so its share is of the bill and not of the simulation.
  const billedUsd = totalsOf(recording.analysis.steps).knownCost.input;
  const missed: Ranked | undefined = worst && {
    wasteUsd: worst.costUsd ?? 0,
    action: 'Show the misses',
    text: `${WASTE_CAUSES[worst.cause].title}: ${countOf(worst.misses.length, 'miss', 'misses')} cost ${price(worst.costUsd ?? 0, billedUsd)}.`,
  };
  // Trimming forgets, so it has to save clearly more than a remedy that does not.
  const weight = (insight: Ranked): number => insight.wasteUsd / (insight === trimmed ? 2 : 1);
  const [best] = [missed, unmarked, trimmed].flatMap((insight) => insight || []).sort((a, b) => weight(b) - weight(a));
  return best && best.wasteUsd > totalUsd * LEAST_SHARE ? best : null;
}
