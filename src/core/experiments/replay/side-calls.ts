import type { Engine } from '../../engine';
import type { SideCall } from '../../policies/policy';
import { meetsMinimum } from '../../providers/layout';
import { costOf, termsOf, totalUsd } from '../../traffic/bill';
import { contextWindowOf, type Step } from '../../traffic/step';
import { cachedTokens, type Call, NO_USAGE, promptTokens, type Usage } from '../../transcript';
import { formatCount } from '../../wording';
import type { ReplayStep } from './replay';

export interface BilledSideCall {
  readonly call: SideCall;
  /** The request before which it is made. */
  readonly requestIndex: number;
  readonly usage: Usage;
  readonly costUsd: number | null;
  /** Says so if the call is larger than its model takes. */
  readonly overflow?: string;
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
  const own = catalogue.resolve(next.request.model, next.request.profile);
  // By its id alone, the conversation's model would lose what the user says of its Bedrock profile.
  const model = call.model === own.id ? own : catalogue.resolve(call.model);
  // A cache belongs to one model.
  const cacheRead = model.id === own.id ? sentAgain.cachedTokens : 0;
  const usage = {
    ...NO_USAGE,
    input: sentAgain.tokens - cacheRead + call.inputTokens,
    cacheRead,
    output: call.outputTokens,
  };
  const costUsd = totalUsd(costOf(model, usage, { ...termsOf(next), isFast: false, refusal: undefined }));
  const windowTokens = contextWindowOf({ call: next, model }) ?? Infinity;
  const overflow =
    promptTokens(usage) > windowTokens
      ? `A call that writes a ${call.purpose === 'state' ? 'state block' : 'summary'} would not fit the context window of ${model.name}, ${formatCount(windowTokens)} tokens. Make it sooner, or on a larger model.`
      : undefined;
  return { call, requestIndex, usage, costUsd, overflow };
}

export function sentAgainBy(reads: SideCall['reads'], { layout, call }: Step, previous?: ReplayStep): SentAgain {
  if (reads === 'nothing') return { tokens: 0, cachedTokens: 0 };
  if (reads === 'head') {
    const stored = layout.breakpoints.findLast(
      (breakpoint) => breakpoint.slot.section !== 'messages' && meetsMinimum(breakpoint, layout),
    );
    return { tokens: layout.head.endTokens, cachedTokens: stored?.slot.endTokens ?? 0 };
  }
  const isWarm =
    previous !== undefined &&
    (reads === 'warm-conversation' || (call.timeMs ?? 0) <= (previous.expiresAtMs ?? Infinity));
  return {
    tokens: previous?.totalTokens ?? layout.totalTokens,
    cachedTokens: isWarm ? cachedTokens(previous.usage) : 0,
  };
}
