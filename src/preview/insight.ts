import {
  AS_WRITTEN,
  type Caching,
  countOf,
  formatShare,
  formatUsd,
  MISS_CAUSES,
  parsePolicy,
  type PolicyScore,
  recallText,
  scorePolicy,
} from '../core';
import { AS_RECORDED } from './as-recorded';
import { missesOf } from './misses';
import type { Session } from './session';
import type { Insight } from './views';

// Less than this is within the error of the simulation.
const LEAST_SHARE = 0.02;

interface Ranked extends Insight {
  readonly wasteUsd: number;
}

/** The largest waste in the transcript, with its remedy. */
export async function insightOf(session: Session): Promise<Insight | null> {
  const { recording } = session;
  const { costUsd: totalUsd, usage } = await session.replay(AS_RECORDED);
  if (!totalUsd || recording.recorded.length < 2) return null;
  const price = (usd: number): string => `${formatUsd(usd)} (${formatShare(usd / totalUsd)} of input)`;
  const bench = await session.bench();
  const remedied = (
    spec: string,
    caching: Caching,
    action: string,
    describe: (saved: string, score: PolicyScore) => string,
  ): Ranked => {
    const { score } = scorePolicy(recording, parsePolicy(spec), { caching, bench });
    const wasteUsd = totalUsd - (score.costUsd ?? totalUsd);
    return { wasteUsd, action, text: describe(price(wasteUsd), score), remedy: { spec, caching } };
  };
  const [worst] = missesOf(session).groups.filter(({ cause }) => cause !== 'compaction');
  const window = session.suggestedSpecs().find((spec) => spec.startsWith('token-window')) ?? 'token-window';
  const unmarked =
    usage.input > usage.cacheRead / 10 &&
    remedied(
      'as-recorded',
      { mode: 'system-and-last' },
      'Preview breakpoints',
      (saved) =>
        `Text is sent again uncached. Breakpoints on the system prompt and the last message would save ${saved}.`,
    );
  const trimmed = remedied(window, AS_WRITTEN, 'Preview the window', (saved, score) => {
    const recall = score.recall ? `, keeping ${recallText(score)} of the evidence that later turns use` : '';
    return `Old turns are sent with every request. A token window would save ${saved}${recall}.`;
  });
  const missed: Ranked | undefined = worst && {
    wasteUsd: worst.costUsd ?? 0,
    action: 'Show the misses',
    text: `${MISS_CAUSES[worst.cause].title}: ${countOf(worst.misses.length, 'miss', 'misses')} cost ${price(worst.costUsd ?? 0)}.`,
  };
  // Trimming forgets, so it has to save clearly more than a remedy that does not.
  const weight = (insight: Ranked): number => insight.wasteUsd / (insight === trimmed ? 2 : 1);
  const [best] = [missed, unmarked, trimmed].flatMap((insight) => insight || []).sort((a, b) => weight(b) - weight(a));
  return best && best.wasteUsd > totalUsd * LEAST_SHARE ? best : null;
}
