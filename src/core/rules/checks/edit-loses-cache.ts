import { providerNamed } from '../../providers/registry';
import type { Analysis } from '../../stepper/analyze';
import { judgeEdit } from '../../stepper/edit';
import type { Miss } from '../../stepper/judge/miss';
import { MISS_CAUSES } from '../../stepper/judge/miss-cause';
import { countOf, formatCount, formatUsd, listOf } from '../../wording';
import { fixesForMiss } from '../fixes/misses';
import { describeChange } from '../describe-change';
import { placeOfMiss } from '../miss-report';
import type { Rule } from '../rule';

export const editLosesCache: Rule = {
  id: 'edit-loses-cache',
  title: 'Edit loses the cache',
  severity: 'warning',
  *check({ analysis, baseline, warmedNothing }) {
    // Where a prompt's settings cannot be read, its model would seem to have changed.
    const isHalfRead = ({ transcript }: Analysis): boolean =>
      transcript.kind === 'prompt' && transcript.problems.length > 0;
    if (!baseline || isHalfRead(baseline) || isHalfRead(analysis)) return;
    for (const { step, original, miss, lostBreakpoints } of judgeEdit(baseline, analysis)) {
      if (warmedNothing(original)) continue;
      const lost = `${lostBreakpoints.length === 1 ? 'breakpoint' : 'breakpoints'} ${listOf(lostBreakpoints)}`;
      const what = miss.causes.map((share) => describeChange({ ...miss, ...share }) ?? MISS_CAUSES[share.cause].title);
      const isImplicit = original.layout.breakpoints.every(({ implicit }) => implicit);
      yield {
        ...placeOfMiss(step, miss),
        group: miss.cause,
        costUsd: miss.costUsd,
        message: `This edit loses ${analysis.transcript.template || isImplicit ? 'the cached prompt' : lost}: ${effectOf(miss)}. ${what.join('. ')}.`,
        fixes: () => fixesForMiss(step, miss, { ...original, index: step.index }, analysis),
      };
    }
  },
};

/** What is written again is paid for once. What is no longer cached is paid for by every request. */
function effectOf({ missedTokens, uncachedTokens, costUsd, provider }: Miss): string {
  const extra = (when: string): string =>
    costUsd === null ? 'at a price that is not known' : `${formatUsd(costUsd)} more ${when}`;
  const tokens = countOf(missedTokens, 'token');
  if (providerNamed(provider).bestCaseOf)
    return `at most ${tokens} are paid for in full, ${extra('for each warm copy')}`;
  if (uncachedTokens === 0) return `${tokens} are written again, ${extra('for each warm copy')}`;
  if (uncachedTokens === missedTokens) return `${tokens} are no longer cached, ${extra('on every request')}`;
  return (
    `${countOf(missedTokens - uncachedTokens, 'token')} are written again and ${formatCount(uncachedTokens)} are no longer cached, ` +
    extra('on the next request')
  );
}
