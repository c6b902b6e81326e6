import { keyedBefore } from '../../providers/layout';
import { providerOf } from '../../providers/registry';
import { cachedTokens, type Call, hasBody, NO_USAGE, promptTokens, type Usage } from '../../transcript';
import { extraUsd, termsOf } from '../bill';
import { firstDivergence } from './divergence';
import { comparableUsage, type CallFacts, gapSecondsBetween } from './call-facts';

/** Tokens that an earlier call had already sent, and that neither of the two cached. */
export interface UncachedRepeat {
  readonly tokens: number;
  /** What caching them would have saved, after paying for the write. */
  readonly costUsd: number | null;
}

/** Usage alone cannot tell less than this from a new turn, or from the error of our count. */
export const LEAST_REPEATED_TOKENS = 1024;
/** Where the requests show it, only less than this is not worth a breakpoint. */
const LEAST_SHOWN_TOKENS = 100;

export function judgeUncachedRepeat(parent: CallFacts, current: CallFacts, call: Call): UncachedRepeat | undefined {
  const compared = comparableUsage(parent, current);
  if (!compared || compared.usage.input < LEAST_SHOWN_TOKENS) return undefined;
  // What such a log lists as input may have been written to the cache.
  if (compared.isRecorded && call.reply?.bill?.unrecorded) return undefined;
  const { before, usage } = compared;
  const { model } = current;
  // After a longer pause, a breakpoint would only have added the price of a write.
  if ((gapSecondsBetween(parent, current) ?? 0) > providerOf(model).lifetimeSeconds['5m']) return undefined;
  const sharedTokens = Math.min(
    sharedTokensOf(parent, current, call, usage),
    promptTokens(before),
    promptTokens(usage),
  );
  const unreadTokens = sharedTokens - Math.max(cachedTokens(before), cachedTokens(usage));
  const tokens =
    unreadTokens >= LEAST_REPEATED_TOKENS ? unreadTokens : Math.min(unreadTokens, unmarkedHistoryOf(parent, current));
  if (tokens < LEAST_SHOWN_TOKENS || sharedTokens < (model.minimumTokens ?? Infinity)) return undefined;
  const writtenTokens = Math.max(0, tokens - parent.repeatedTokens);
  const asSent = { ...NO_USAGE, input: tokens + writtenTokens };
  const ifCached = { ...NO_USAGE, cacheRead: tokens, cacheWrite5m: writtenTokens };
  return { tokens, costUsd: extraUsd(promptTokens(usage), model, asSent, ifCached, termsOf(call)) };
}

/** By our count alone: what a conversation sends again behind the breakpoints of both requests, if they are in the head. */
function unmarkedHistoryOf(parent: CallFacts, { layout, known, link }: CallFacts): number {
  const earlier = parent.layout;
  if (!layout || !earlier || known !== 'body' || !link) return 0;
  const [one, other] = [earlier, layout].map(({ breakpoints }) => breakpoints.at(-1)?.slot);
  if (!one || !other || one.section === 'messages' || other.section === 'messages') return 0;
  if (firstDivergence(earlier, layout)) return 0;
  return (keyedBefore(earlier.last, earlier)?.endTokens ?? 0) - Math.max(one.endTokens, other.endTokens);
}

function sharedTokensOf(parent: CallFacts, current: CallFacts, call: Call, usage: Usage): number {
  if (hasBody(call) && parent.layout && current.layout) {
    return (
      firstDivergence(parent.layout, current.layout)?.sharedTokens ??
      keyedBefore(parent.layout.last, parent.layout)?.endTokens ??
      0
    );
  }
  // Usage alone shows it only for a conversation that grows while what is cached does not.
  const hasGrown = promptTokens(usage) >= promptTokens(parent.billed ?? NO_USAGE) && !call.followsCompaction;
  const isFlat = cachedTokens(usage) === 0 || cachedTokens(usage) === cachedTokens(parent.billed ?? NO_USAGE);
  return hasGrown && isFlat && parent.model.id === current.model.id ? Infinity : 0;
}
