import type { Engine } from '../../engine';
import type { SideCall } from '../../policies/policy';
import { meetsMinimum } from '../../providers/layout';
import { costOf, termsOf, totalUsd } from '../../traffic/bill';
import type { Step } from '../../traffic/step';
import { cachedTokens, type Call, NO_USAGE, type Usage } from '../../transcript';
import type { ReplayStep } from './replay';

export interface BilledSideCall {
  readonly call: SideCall;
  /** The request before which it is made. */
  readonly requestIndex: number;
  readonly usage: Usage;
  readonly costUsd: number | null;
}

/** What a side call would re-send, and how much of that is in the cache. */
export interface SentAgain {
  readonly tokens: number;
  readonly cachedTokens: number;
}

export function billSideCall(
  call: SideCall,
  requestIndex: number,
  next: Call,
  sentAgain: SentAgain,
  { catalogue }: Engine,
): BilledSideCall {
  const model = catalogue.resolve(call.model);
  // A cache belongs to one model.
  const cacheRead = model.id === catalogue.resolve(next.request.model).id ? sentAgain.cachedTokens : 0;
  const usage = {
    ...NO_USAGE,
    input: sentAgain.tokens - cacheRead + call.inputTokens,
    cacheRead,
    output: call.outputTokens,
  };
  return { call, requestIndex, usage, costUsd: totalUsd(costOf(model, usage, { ...termsOf(next), isFast: false })) };
}

export function sentAgainBy(reads: SideCall['reads'], { layout, call }: Step, previous?: ReplayStep): SentAgain {
  if (reads === 'nothing') return { tokens: 0, cachedTokens: 0 };
  if (reads === 'head') {
    const stored = layout.breakpoints.findLast(
      (breakpoint) => breakpoint.slot.section !== 'messages' && meetsMinimum(breakpoint, layout),
    );
    return { tokens: layout.head.endTokens, cachedTokens: stored?.slot.endTokens ?? 0 };
  }
  const isWarm = previous !== undefined && (call.timeMs ?? 0) <= (previous.expiresAtMs ?? Infinity);
  return {
    tokens: previous?.totalTokens ?? layout.totalTokens,
    cachedTokens: isWarm ? cachedTokens(previous.usage) : 0,
  };
}
