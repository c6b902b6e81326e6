import { type Breakpoint, keyedBefore, type Layout, meetsMinimum } from '../providers/layout';
import type { Cost } from '../stepper/bill';
import type { MissSummary } from '../stepper/judge/miss';
import type { WasteCause } from '../stepper/judge/miss-cause';
import type { WasteShare } from '../stepper/judge/waste';
import type { Step } from '../stepper/step';
import { type Hash, lengthOf, NO_USAGE, type Origin, prefixOf, type Usage } from '../transcript';
import type { Stage } from './baseline-file';

/** What is kept of one request. It holds no text. */
export interface Observed {
  readonly origin: Origin | undefined;
  readonly timeMs: number | null;
  /** Since the request that it goes on from, where the log shows that. */
  readonly gapSeconds: number | null;
  readonly isRejected: boolean;
  readonly isResent: boolean;
  /** Undefined for a copy or a rejected request. */
  readonly stage: Stage | undefined;
  /** Its number in its conversation, from 1. */
  readonly depth: number;
  /** Its history without the last two messages, which may hold a note that the next request leaves out. */
  readonly stem: { readonly length: number; readonly hash: Hash | undefined };
  /** It leaves out some of what the request before it sent. */
  readonly isCut: boolean;
  /** How much of what its conversation has sent it no longer sends. */
  readonly droppedTokens: number;
  /** The most that an earlier request of its conversation cached. */
  readonly reachedTokens: number;
  readonly model: Layout['model'];
  readonly tokens: number;
  /** Of the tools and the system prompt. */
  readonly headTokens: number;
  readonly hasBreakpoint: boolean;
  readonly cachedTokens: number;
  readonly longLivedTokens: number;
  /** Dropped at the end if its earlier messages turn out to be fixed text. */
  history?: {
    readonly messages: number;
    /** Of the messages that the request before it had sent too. */
    readonly tokens: number;
    readonly isCached: boolean;
    readonly isLongLived: boolean;
    readonly isLastTurnCached: boolean;
  };
  /** These four are final only once the later calls have been seen. */
  usage: Usage;
  cost: Cost | null;
  waste: readonly WasteShare[];
  miss?: MissSummary;
}

/** What only the other requests of a run show of one. */
export type Standing = 'isRejected' | 'isResent' | 'stage' | 'depth';

export const CAUSES_OF_SHORTENING = new Set<WasteCause>(['history-trimmed', 'history-rewritten']);

export function isShortened({ miss }: Pick<Observed, 'miss'>): boolean {
  return miss?.causes.some(({ cause }) => CAUSES_OF_SHORTENING.has(cause)) ?? false;
}

/** `layout` is the request as it goes out, and `parent` the one that it goes on from. */
export function observe(step: Step, layout: Layout, parent: Observed | undefined): Omit<Observed, Standing> {
  const [{ origin, timeMs }, { history }] = [step.call, layout.request];
  const earlierMs = parent?.timeMs ?? null;
  const caching = cachingOf(layout);
  const stemOf = (length: number): Observed['stem'] => ({ length, hash: prefixOf(history, length)?.hash });
  const hasOtherStem = parent !== undefined && stemOf(parent.stem.length).hash !== parent.stem.hash;
  const lostTokens = (parent?.tokens ?? 0) - caching.headTokens - (caching.history?.tokens ?? 0);
  const isCut = lostTokens > 0 && (hasOtherStem || isShortened(step));
  return {
    ...caching,
    origin,
    timeMs,
    gapSeconds: timeMs === null || earlierMs === null ? null : (timeMs - earlierMs) / 1000,
    stem: stemOf(Math.max(0, lengthOf(history) - 2)),
    isCut,
    droppedTokens: (parent?.droppedTokens ?? 0) + (isCut ? lostTokens : 0),
    reachedTokens: parent ? Math.max(parent.reachedTokens, parent.cachedTokens) : 0,
    usage: NO_USAGE,
    cost: null,
    waste: [],
  };
}

function cachingOf(
  layout: Layout,
): Pick<
  Observed,
  'model' | 'tokens' | 'headTokens' | 'hasBreakpoint' | 'cachedTokens' | 'longLivedTokens' | 'history'
> {
  const { head, model, totalTokens, request } = layout;
  // Whether a history reaches the minimum is up to the test, so a breakpoint there always counts.
  const all = layout.breakpoints.filter((each) => each.slot.section === 'messages' || meetsMinimum(each, layout));
  const long = all.filter(({ ttl }) => ttl === '1h');
  const messages = lengthOf(request.history);
  const reachOf = (own: readonly Breakpoint[]): number => own.at(-1)?.slot.endTokens ?? 0;
  const tokens = sentBefore(layout, messages - 2);
  const reachesLastTurn = (own: readonly Breakpoint[]): boolean =>
    own.at(-1)?.slot.section === 'messages' && reachOf(own) >= head.endTokens + tokens;
  return {
    model,
    tokens: totalTokens,
    headTokens: head.endTokens,
    hasBreakpoint: layout.breakpoints.length > 0,
    cachedTokens: reachOf(all),
    longLivedTokens: reachOf(long),
    history:
      messages > 2
        ? {
            messages,
            tokens,
            isCached: reachesLastTurn(all),
            isLongLived: reachesLastTurn(long),
            isLastTurnCached: reachOf(all) > head.endTokens + tokens,
          }
        : undefined,
  };
}

/** The tokens of the messages before this one. */
function sentBefore(layout: Layout, messageIndex: number): number {
  let slot = keyedBefore(layout.last, layout);
  while (slot && slot.messageIndex >= messageIndex) slot = slot.previous;
  return Math.max(0, (slot?.endTokens ?? 0) - layout.head.endTokens);
}
