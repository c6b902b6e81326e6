import {
  boundedCostText,
  changeText,
  formatCompact,
  formatShare,
  hitRate,
  ownRecallText,
  type PolicyScore,
  recallText,
  summariesText,
} from '../core';
import { numeric, table } from './output';

export function scoreTable(rows: readonly { name: string; score: PolicyScore }[], baseline: PolicyScore): string {
  const hasOwnProbes = ownRecallText(baseline) !== '';
  return table(
    [
      'policy',
      ...numeric(
        'cost',
        'change',
        'cached',
        'misses caused',
        'summaries',
        'peak',
        ...(hasOwnProbes ? ['your probes'] : []),
        'facts kept',
        'cheaper from',
      ),
    ],
    rows.map(({ name, score }) => [
      name,
      boundedCostText(score),
      changeText(score, baseline),
      formatShare(hitRate(score.usage)),
      String(score.cacheBreaks),
      summariesText(score),
      formatCompact(score.peakTokens) + (score.requestsOverContextWindow > 0 ? ' over!' : ''),
      ...(hasOwnProbes ? [ownRecallText(score)] : []),
      recallText(score),
      score.breakEvenRequest === null ? '' : `request ${score.breakEvenRequest}`,
    ]),
  );
}
