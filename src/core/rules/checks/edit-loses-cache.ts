import { providerNamed } from '../../providers/registry';
import type { Analysis } from '../../stepper/analyze';
import { type EditImpact, judgeEdit } from '../../stepper/edit';
import { countOf, formatUsd, listOf } from '../../wording';
import { fixesForMiss } from '../fixes/misses';
import { describeChange } from '../describe-change';
import { placeOfMiss } from '../miss-report';
import type { Rule } from '../rule';
import { suspectValuesIn } from './volatile-value';

export const editLosesCache: Rule = {
  id: 'edit-loses-cache',
  title: 'Edit loses the cache',
  severity: 'warning',
  *check({ analysis, baseline, warmedNothing }) {
    // Where a prompt's settings cannot be read, its model would seem to have changed.
    const isHalfRead = ({ transcript }: Analysis): boolean =>
      transcript.kind === 'prompt' && transcript.problems.length > 0;
    if (!baseline || isHalfRead(baseline) || isHalfRead(analysis)) return;
    for (const impact of judgeEdit(baseline, analysis)) {
      const { step, original, miss, lostBreakpoints, onceUsd } = impact;
      if (warmedNothing(original) || takesOutChangingValue(impact, baseline, analysis)) continue;
      const lost = `${lostBreakpoints.length === 1 ? 'breakpoint' : 'breakpoints'} ${listOf(lostBreakpoints)}`;
      const what = miss.causes.map((share) => describeChange({ ...miss, ...share }));
      const isImplicit = original.layout.breakpoints.every(({ implicit }) => implicit);
      const isFree = onceUsd !== null && onceUsd <= 0;
      yield {
        ...placeOfMiss(step, miss),
        severity: isFree ? 'info' : 'warning',
        group: `${miss.cause} ${isFree}`,
        costUsd: isFree ? 0 : onceUsd,
        message: `This edit loses ${analysis.transcript.template || isImplicit ? 'the cached prompt' : lost}: ${effectOf(impact)}. ${what.join('. ')}.`,
        fixes: () => fixesForMiss(step, miss, { ...original, index: step.index }, analysis),
      };
    }
  },
};

/** What came after such a value was never read. Only a single request needs the guess: a log shows its misses. */
function takesOutChangingValue(
  { original, step, lostBreakpoints }: EditImpact,
  baseline: Analysis,
  analysis: Analysis,
): boolean {
  if (baseline.steps.length > 1) return false;
  const [first] = suspectValuesIn(original.layout, baseline);
  if (!first || suspectValuesIn(step.layout, analysis).length > 0) return false;
  return lostBreakpoints.every(
    (number) => (original.layout.breakpoints[number - 1]?.slot.depth ?? 0) >= first.slot.depth,
  );
}

function effectOf(impact: EditImpact): string {
  const { miss, rewrittenTokens, uncachedTokens } = impact;
  const bound = providerNamed(miss.provider).bestCaseOf ? 'at most ' : '';
  const parts: [number, string][] = bound
    ? [[rewrittenTokens + uncachedTokens, 'paid for in full']]
    : [
        [rewrittenTokens, 'written again'],
        [uncachedTokens, 'no longer cached'],
      ];
  const fates = parts.flatMap(([tokens, fate]) =>
    tokens > 0 ? `${bound}${countOf(tokens, 'token')} are ${fate}` : [],
  );
  return `${fates.length > 0 ? listOf(fates) : 'the request is billed anew'}, ${priceOf(impact)}`;
}

/** A lasting difference under this share of the first one, such as that of one more word, is not worth reading. */
const LEAST_LASTING_SHARE = 0.01;

function priceOf({ onceUsd, thereafterUsd }: EditImpact): string {
  if (onceUsd === null || thereafterUsd === null) return 'at a price that is not known';
  const difference = (usd: number): string => `${formatUsd(Math.abs(usd))} ${usd > 0 ? 'more' : 'less'}`;
  if (onceUsd === thereafterUsd) return `${difference(onceUsd)} on every request`;
  const once = `${difference(onceUsd)} once for each warm copy`;
  return Math.abs(thereafterUsd) < Math.abs(onceUsd) * LEAST_LASTING_SHARE
    ? once
    : `${once}, then ${difference(thereafterUsd)} on every request`;
}
