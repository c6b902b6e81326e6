import { judgeEdit } from '../../traffic/edit';
import { MISS_CAUSES } from '../../traffic/miss-cause';
import { countOf, formatUsd, listOf } from '../../wording';
import { describeChange, fixesForMiss, placeOfMiss } from '../miss-report';
import type { Rule } from '../rule';

export const editLosesCache: Rule = {
  id: 'edit-loses-cache',
  title: 'Edit loses the cache',
  severity: 'warning',
  *check({ analysis, baseline }) {
    if (!baseline) return;
    for (const { request, miss, lostBreakpoints } of judgeEdit(baseline, analysis)) {
      const lost = `${lostBreakpoints.length === 1 ? 'breakpoint' : 'breakpoints'} ${listOf(lostBreakpoints)}`;
      const extra =
        miss.costUsd === null ? 'at a price that is not known' : `${formatUsd(miss.costUsd)} more for each warm copy`;
      const what = describeChange(miss) ?? MISS_CAUSES[miss.cause].title;
      yield {
        ...placeOfMiss(request, miss),
        group: miss.cause,
        costUsd: miss.costUsd,
        message:
          `This edit loses ${analysis.transcript.template ? 'the cached prompt' : lost}: ${countOf(miss.missedTokens, 'token')} ` +
          `${request.layout.breakpoints.length > 0 ? 'are written again' : 'are no longer cached'}, ${extra}. ${what}.`,
        fixes: () => fixesForMiss(request, miss, baseline.requests[request.index]),
      };
    }
  },
};
