import type { Slot } from '../../providers/slot';
import { paybackRequests, termsOf } from '../../stepper/bill';
import { MISS_CAUSES } from '../../stepper/judge/miss-cause';
import { formatCount } from '../../wording';
import { placeOfMiss } from '../miss-report';
import { eachRequest, type Rule } from '../rule';

/** A log may stop before its conversation does, so this many more requests are always allowed for. */
const PATIENCE_REQUESTS = 10;

export const clearingTooSmall: Rule = {
  id: 'clearing-too-small',
  title: 'Clearing too small to pay',
  severity: 'warning',
  isForDevelopers: true,
  check: eachRequest('bodies', function* (request, { analysis: { steps } }) {
    const { miss, layout } = request;
    if (miss?.cause !== 'context-cleared' || !miss.divergence) return;
    const lastIndex = miss.divergence.before.at(-1)?.messageIndex ?? 0;
    const sizeOf = (slots: readonly Slot[]): number =>
      slots.reduce((sum, slot) => sum + (slot.messageIndex <= lastIndex ? slot.tokens : 0), 0);
    const freedTokens = Math.max(0, sizeOf(miss.divergence.before) - sizeOf(miss.divergence.after));
    const payback = paybackRequests(layout, termsOf(request.call), miss.costUsd, freedTokens);
    const remaining = steps.length - request.index;
    if (payback === null || payback <= Math.max(PATIENCE_REQUESTS, remaining)) return;
    yield {
      ...placeOfMiss(request, miss),
      group: '',
      costUsd: miss.costUsd,
      message:
        `The server cleared ${formatCount(freedTokens)} tokens and wrote ${formatCount(miss.missedTokens)} again, which ` +
        `${Number.isFinite(payback) ? `pays only after ${formatCount(payback)} requests` : 'never pays'}. ${MISS_CAUSES[miss.cause].remedy}`,
    };
  }),
};
