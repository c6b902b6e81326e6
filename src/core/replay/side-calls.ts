import type { Engine } from '../engine';
import type { SideCall } from '../policies/policy';
import { meetsMinimum } from '../providers/layout';
import { providerOf } from '../providers/registry';
import { costOf, termsOf, totalUsd } from '../stepper/bill';
import { contextWindowOf, type Step } from '../stepper/step';
import {
  append,
  cachedTokens,
  type Call,
  hasBody,
  NO_USAGE,
  promptTokens,
  textBlock,
  type Usage,
  withOutput,
  withRequest,
} from '../transcript';
import { formatCount } from '../wording';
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

export function billSideCall(
  call: SideCall,
  requestIndex: number,
  next: Call,
  sentAgain: Usage,
  { catalogue }: Engine,
): BilledSideCall {
  const own = catalogue.resolve(next.request.model, next.request.profile);
  // By its id alone, the conversation's model would lose what the user says of its Bedrock profile.
  const model = call.model === own.id ? own : catalogue.resolve(call.model);
  // A cache belongs to one model.
  const repeated = model.id === own.id ? sentAgain : { ...NO_USAGE, input: promptTokens(sentAgain) };
  const usage = withOutput({ ...repeated, input: repeated.input + call.inputTokens }, call.outputTokens);
  const costUsd = totalUsd(costOf(model, usage, { ...termsOf(next), isFast: false, refusal: undefined }));
  const windowTokens = contextWindowOf({ call: next, model }) ?? Infinity;
  const overflow =
    promptTokens(usage) > windowTokens
      ? `A call that writes a ${call.purpose === 'state' ? 'state block' : 'summary'} would not fit the context window of ${model.name}, ${formatCount(windowTokens)} tokens. Make it sooner, or on a larger model.`
      : undefined;
  return { call, requestIndex, usage, costUsd, overflow };
}

/** The usage of what a side call sends again of the conversation. `previous` is the request before `step`. */
export function sentAgainBy(reads: SideCall['reads'], { layout, call }: Step, previous?: ReplayStep): Usage {
  const usageOf = (tokens: number, cacheRead: number): Usage => ({ ...NO_USAGE, input: tokens - cacheRead, cacheRead });
  if (reads === 'nothing') return NO_USAGE;
  if (reads === 'head') {
    const stored = layout.breakpoints.findLast(
      (breakpoint) => breakpoint.slot.section !== 'messages' && meetsMinimum(breakpoint, layout),
    );
    return usageOf(layout.head.endTokens, stored?.slot.endTokens ?? 0);
  }
  if (!previous) return usageOf(layout.totalTokens, 0);
  const isWarm = reads === 'warm-conversation' || (call.timeMs ?? 0) <= (previous.expiresAtMs ?? Infinity);
  return usageOf(previous.totalTokens, isWarm ? cachedTokens(previous.usage) : 0);
}

/**
 * The call by which the library asks for a warm summary: the previous request with its markers, and an instruction.
 * It needs simulating, since it writes whatever has expired, and since the instruction starts a new turn, at which
 * some models drop the thinking of a tool loop. Undefined if the library would send no such call.
 */
export function warmSummaryCallOf(
  side: SideCall,
  previous: Call | undefined,
  next: Call,
  { catalogue }: Engine,
): Call | undefined {
  if (side.purpose !== 'summary' || side.reads !== 'conversation' || !previous || !hasBody(previous)) return undefined;
  const model = catalogue.resolve(previous.request.model, previous.request.profile);
  if (model.id !== side.model || !providerOf(model).usesMessagesApi) return undefined;
  // Empty, because `SideCall.inputTokens` counts the instruction.
  const history = append(previous.request.history, { role: 'user', blocks: [textBlock('')] });
  return { ...withRequest(previous, { history }), timeMs: next.timeMs };
}
