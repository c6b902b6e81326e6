import {
  changeText,
  costText,
  formatCompact,
  formatShare,
  hitRate,
  type PolicyScore,
  recallText,
  summariesText,
} from '../core';
import { table } from './output';

export function scoreTable(rows: readonly { name: string; score: PolicyScore }[], baseline: PolicyScore): string {
  const numeric = ['cost', 'change', 'hits', 'breaks', 'summaries', 'peak', 'recall', 'pays from'].map((title) => ({
    title,
    isNumeric: true,
  }));
  return table(
    [{ title: 'policy' }, ...numeric],
    rows.map(({ name, score }) => [
      name,
      costText(score),
      changeText(score, baseline),
      formatShare(hitRate(score.usage)),
      String(score.cacheBreaks),
      summariesText(score),
      formatCompact(score.peakTokens) + (score.requestsOverContextWindow > 0 ? ' over!' : ''),
      recallText(score),
      score.breakEvenRequest === null ? '' : `#${score.breakEvenRequest}`,
    ]),
  );
}
