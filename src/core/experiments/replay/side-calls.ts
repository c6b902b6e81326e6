import type { Engine } from '../../engine';
import type { SideCall } from '../../policies/policy';
import { costOf, termsOf, totalUsd } from '../../traffic/bill';
import { NO_USAGE, type Request, type Usage } from '../../transcript';

export interface BilledSideCall {
  readonly call: SideCall;
  /** The request before which it is made. */
  readonly requestIndex: number;
  readonly usage: Usage;
  readonly costUsd: number | null;
}

/** What a side call would re-send, and how much of that is in the cache. */
export interface Resent {
  readonly tokens: number;
  readonly cachedTokens: number;
}

export function billSideCall(
  call: SideCall,
  requestIndex: number,
  request: Request,
  resent: Resent,
  { catalogue }: Engine,
): BilledSideCall {
  const model = catalogue.resolve(call.model);
  // A cache belongs to one model.
  const cacheRead = model.id === catalogue.resolve(request.model).id ? resent.cachedTokens : 0;
  const usage = {
    ...NO_USAGE,
    input: resent.tokens - cacheRead + call.inputTokens,
    cacheRead,
    output: call.outputTokens,
  };
  return { call, requestIndex, usage, costUsd: totalUsd(costOf(model, usage, { ...termsOf(request), isFast: false })) };
}
