import {
  changeText,
  costText,
  formatCompact,
  formatShare,
  formatUsd,
  hitRate,
  type PolicyScore,
  recallText,
  summariesText,
} from '../core';
import { numeric, table } from './output';

/** Where only some calls have a price, what those cost. */
export function costOrLeastText(score: PolicyScore): string {
  return score.leastCostUsd === undefined ? costText(score) : `over ${formatUsd(score.leastCostUsd)}`;
}

export function scoreTable(rows: readonly { name: string; score: PolicyScore }[], baseline: PolicyScore): string {
  return table(
    [
      'policy',
      ...numeric('cost', 'change', 'cached', 'misses caused', 'summaries', 'peak', 'facts kept', 'cheaper from'),
    ],
    rows.map(({ name, score }) => [
      name,
      costOrLeastText(score),
      changeText(score, baseline),
      formatShare(hitRate(score.usage)),
      String(score.cacheBreaks),
      summariesText(score),
      formatCompact(score.peakTokens) + (score.requestsOverContextWindow > 0 ? ' over!' : ''),
      recallText(score),
      score.breakEvenRequest === null ? '' : `request ${score.breakEvenRequest}`,
    ]),
  );
}
