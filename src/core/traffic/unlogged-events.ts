import type { Layout } from '../providers/layout';
import type { AdjustRead } from '../providers/provider';
import type { Step } from '../stepper/step';
import { hasBody, NOISE_TOKENS, promptTokens, type Usage } from '../transcript';

/**
 * Something that the log does not hold changed what a request read: the tools changed unseen, or other traffic kept
 * the cache warm. It would have happened under any policy, so every replay repeats it.
 */
export interface UnloggedEvent {
  readonly kind: 'invalidation' | 'warming';
  readonly adjustRead: AdjustRead;
}

/** A read that differs from the simulation by less than this share may be our own counting error. */
const COUNTING_ERROR_SHARE = 0.05;

export function unloggedEventOf({ call, layout: original, predicted }: Step): UnloggedEvent | undefined {
  const billed = call.reply?.bill?.context;
  if (!predicted || !billed) return undefined;
  const recordedRead = readInOurCount(billed, predicted);
  const lostTokens = predicted.cacheRead - recordedRead;
  const noiseTokens = Math.max(NOISE_TOKENS.messages, hasBody(call) ? recordedRead * COUNTING_ERROR_SHARE : 0);
  if (Math.abs(lostTokens) <= noiseTokens) return undefined;
  const headShare = Math.min(1, recordedRead / Math.max(1, storedHeadTokens(original)));
  const isBeyondHead = recordedRead > original.head.endTokens + NOISE_TOKENS.messages;
  // If the policy left the tools and system prompt alone, as much of them is read as was recorded. If not, the same share is.
  const headRead = (layout: Layout): number =>
    layout.head.key === original.head.key && storedHeadTokens(layout) === storedHeadTokens(original)
      ? Math.min(recordedRead, layout.head.endTokens)
      : Math.round(storedHeadTokens(layout) * headShare);
  if (lostTokens > 0) {
    const adjustRead: AdjustRead = (read, _, layout) =>
      Math.min(read, Math.max(headRead(layout), isBeyondHead ? read - lostTokens : 0));
    return { kind: 'invalidation', adjustRead };
  }
  const adjustRead: AdjustRead = (read, expiredTokens, layout) => {
    const isShortened = layout.breakpoints.at(-1)?.ttl === '5m' && original.breakpoints.at(-1)?.ttl === '1h';
    if (isShortened) return read;
    const hasSameHead = layout.request.system.length === original.request.system.length;
    return Math.max(read, hasSameHead ? headRead(layout) : 0, isBeyondHead ? expiredTokens : 0);
  };
  return { kind: 'warming', adjustRead };
}

/**
 * Where the bill counts a prompt otherwise than we do, the difference may be spread over all of it, or lie after what
 * was read. Any read between those two is no event, and of the others the nearer end is taken.
 */
function readInOurCount(billed: Usage, predicted: Usage): number {
  const scaled = Math.round((billed.cacheRead * promptTokens(predicted)) / Math.max(1, promptTokens(billed)));
  const [least, most] = [Math.min(billed.cacheRead, scaled), Math.max(billed.cacheRead, scaled)];
  return Math.min(most, Math.max(least, predicted.cacheRead));
}

/** The longest prefix before the messages that has a breakpoint. */
function storedHeadTokens({ breakpoints }: Layout): number {
  return breakpoints.findLast(({ slot }) => slot.section !== 'messages')?.slot.endTokens ?? 0;
}
