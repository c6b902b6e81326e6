import { costChange } from '../../core/replay/compare/compare';
import { recallText } from '../../core/replay/compare/export';
import { keptShare } from '../../core/replay/recall/recall';
import { formatShare, formatUsd, inSentence } from '../../core/wording';
import type { CompareView, NamedScore, Score } from './views';

// Less than this is within the error of the simulation.
const LEAST_SHARE = 0.02;

/** What the rows of a comparison come to. Where a cost is a range, a saving is promised only at its dearer end. */
export function verdictOf(scores: readonly NamedScore[], baseline: Score, baseName: string): CompareView['verdict'] {
  const { costUsd: baselineUsd } = baseline;
  if (baselineUsd === null)
    return { headline: 'These policies cannot be ranked by cost', detail: 'Not every request has a known price.' };
  const dearerUsdOf = (score: Score): number => Math.max(score.costUsd ?? Infinity, score.stepwiseCostUsd ?? 0);
  const savedShareOf = (score: Score): number => -(costChange({ costUsd: dearerUsdOf(score) }, baseline) ?? 0);
  const savingText = (score: Score): string =>
    `${formatUsd(baselineUsd - dearerUsdOf(score))} (${formatShare(savedShareOf(score))})`;
  const cheaper = scores
    .filter((score) => savedShareOf(score) >= LEAST_SHARE && score.requestsOverContextWindow === 0)
    .sort((a, b) => dearerUsdOf(a) - dearerUsdOf(b));
  const against = `Input costs ${formatUsd(baselineUsd)} ${baseName}.`;
  const [cheapest] = cheaper;
  if (!cheapest) return { headline: 'None of these policies is cheaper', detail: against };
  if (!baseline.recall)
    return {
      headline: `Save ${savingText(cheapest)}: ${inSentence(cheapest.name)}`,
      detail: `${against} There are no facts to check here, so what it forgets is not known.`,
      spec: cheapest.spec,
    };
  const baselineKept = keptShare(baseline.recall) ?? 1;
  const safe = cheaper.find(({ recall }) => recall && (keptShare(recall) ?? 0) >= baselineKept);
  const forgetful = `The cheapest, "${cheapest.name}", saves ${savingText(cheapest)} and keeps ${recallText(cheapest)} of the facts that later turns use.`;
  if (!safe) return { headline: 'Every cheaper policy may forget something', detail: `${against} ${forgetful}` };
  return {
    headline: `Save ${savingText(safe)} and keep ${baselineKept < 1 ? 'as many facts as now' : 'every fact'}`,
    detail: `${safe.name}. ${against}${safe === cheapest ? '' : ` ${forgetful}`}`,
    spec: safe.spec,
  };
}
