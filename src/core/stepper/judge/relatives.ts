import type { Layout } from '../../providers/layout';
import { isBestCase, providerOf } from '../../providers/registry';
import { cachedTokens, type Call, hasBody, lengthOf, haveTextInCommon, NO_USAGE, sketchOf } from '../../transcript';
import { blindSpotOf, readsNothingOfRepeat } from './blind-spot';
import { type CallFacts, gapSecondsBetween } from './call-facts';
import { outsideLeadOf } from './find-lead';
import { goesOnFrom } from './goes-on';
import { GrowingRuns } from './growing-runs';
import { judgeMiss } from './judge';
import { closeness, hasOwnSystemPrompt, type Likeness, mostAlike, RELATED_SHARE } from './likeness';
import { hasExpired, type Miss, type MissSummary, withChangeFirst, withOnlyCause } from './miss';
import { causeOfDivergence, type MissCause } from './miss-cause';
import type { UsageStep } from '../step';
import { judgeUncachedRepeat, LEAST_REPEATED_TOKENS } from './uncached-repeat';
import { NO_WASTE, type Verdict, wasteFrom } from './waste';

/** How many earlier calls one that continues none of them is compared with. */
export const RECENT_CALLS = 32;
const LEAST_SHARED_TOKENS = 200;
const REMEMBERED_FLOORS = 8;
const SIDE_CALL_CAUSES = new Set<MissCause>(['model-changed', 'tools-changed', 'system-changed']);

type Found = Pick<UsageStep, 'comparedIndex' | 'warmIndex' | 'miss' | 'uncachedRepeat'>;

const NOTHING_FOUND: Found = { comparedIndex: undefined, miss: undefined, uncachedRepeat: undefined };

/** Logs interleave conversations, so this picks the earlier call that the judge holds each call against. */
export class Relatives {
  private readonly past: CallFacts[] = [];
  /** Whole requests, the latest first. */
  private readonly recent: CallFacts[] = [];
  private readonly runs = new GrowingRuns();
  private readonly latestByThread = new Map<string | undefined, CallFacts>();
  /** A first call with usage alone. What it paid for was needed if the next call is seen to go on from it. */
  private opening?: { readonly index: number; isContinued: boolean; guessedChild?: number };

  /** With a `guide`, the search for a like call has already been made. */
  judge(current: CallFacts, call: Call, guide?: Pick<Found, 'comparedIndex' | 'warmIndex'>): Found & Verdict {
    if (call.isRejected || call.isRepeat) return { ...NOTHING_FOUND, waste: NO_WASTE };
    const parent = this.parentOf(current) ?? this.runs.parentOf(current, call);
    const nearest = parent
      ? verdictOn(parent, current, call, judgeMiss(parent, current, call))
      : judgeAmong(guide ? this.only(guide.comparedIndex) : this.recent, current, call);
    const verdict = nearest.miss?.isChangedToo
      ? withoutIdleBlame(nearest, guide ? this.only(guide.warmIndex) : this.recent, current, call, parent)
      : nearest;
    current.ttl ??= parent?.ttl;
    current.leastEntryTokens = Math.min(current.leastEntryTokens, parent?.leastEntryTokens ?? Infinity);
    current.floors = floorsOf(current, parent, verdict.miss);
    if (verdict.miss?.lead?.kind === 'in-flight') current.inFlightSeconds = verdict.miss.lead.gapSeconds;
    current.repeatedTokens = verdict.uncachedRepeat?.tokens ?? 0;
    if (parent && sharesHead(parent, current)) parent.isContinued = true;
    const linked = this.past[current.link?.parentIndex ?? -1];
    if (linked && linked !== parent) linked.isTurn ||= isTurnBefore(linked, current, call);
    this.past[current.index] = current;
    if (!guide && hasBody(call) && this.recent.unshift(current) > RECENT_CALLS) this.recent.pop();
    // In a trace without messages, each call only seems to be a conversation of its own.
    const thread = call.client && call.thread;
    const previous = parent ?? this.latestByThread.get(thread);
    const blindSpot = blindSpotOf(current, call, previous);
    if (!previous && blindSpot) this.opening = { index: current.index, isContinued: false };
    if (previous && previous.index === this.opening?.index && !blindSpot) this.opening.isContinued = true;
    if (parent && parent.index === this.opening?.index && !current.link) this.opening.guessedChild = current.index;
    this.latestByThread.set(thread, current);
    if (call.isCountedElsewhere) return { ...NOTHING_FOUND, waste: NO_WASTE };
    const { comparedIndex, warmIndex, miss, uncachedRepeat } = verdict;
    return { comparedIndex, warmIndex, miss, uncachedRepeat, waste: wasteFrom(miss, uncachedRepeat, blindSpot) };
  }

  review<Judged extends Verdict>(index: number, judged: Judged): Judged {
    const { isContinued, guessedChild } = this.opening ?? {};
    const opensRun = guessedChild !== undefined && !this.runs.isDoubtful(guessedChild);
    if (index === this.opening?.index && (isContinued || opensRun)) return { ...judged, waste: NO_WASTE };
    if (!judged.miss && !judged.uncachedRepeat) return judged;
    if (this.runs.isDoubtful(index))
      return {
        ...judged,
        miss: undefined,
        uncachedRepeat: undefined,
        waste: wasteFrom(undefined, undefined, 'no-messages'),
      };
    const miss = judged.miss && this.reviewMiss(index, judged.miss);
    return miss === judged.miss ? judged : { ...judged, miss, waste: wasteFrom(miss, judged.uncachedRepeat) };
  }

  private reviewMiss<Kind extends MissSummary>(index: number, miss: Kind): Kind | undefined {
    const [current, parent] = [this.past[index], this.past[miss.parentIndex]];
    if (!current || !parent) return miss;
    // A conversation that goes on reads its own breakpoint, whatever its opening shares with another's.
    if (miss.cause === 'volatile-breakpoint') return current.isContinued && parent.link ? undefined : miss;
    const isDetour = current.link && !sharesHead(parent, current) && parent.isContinued && !current.isContinued;
    return isDetour && !current.isTurn && SIDE_CALL_CAUSES.has(miss.cause) ? withOnlyCause(miss, 'side-call') : miss;
  }

  forget(index: number): void {
    const facts = this.past[index];
    if (facts) facts.layout = undefined;
  }

  private only(index: number | undefined): CallFacts[] {
    const facts = this.past[index ?? -1];
    return facts ? [facts] : [];
  }

  private parentOf(current: CallFacts): CallFacts | undefined {
    const parent = current.link ? this.past[current.link.parentIndex] : undefined;
    const earlier = parent?.link ? this.past[parent.link.parentIndex] : undefined;
    // The conversation goes on from before a detour with another head.
    return parent && earlier && !sharesHead(parent, current) && sharesHead(earlier, current) ? earlier : parent;
  }
}

function floorsOf({ billed }: CallFacts, parent: CallFacts | undefined, miss: Miss | undefined): readonly number[] {
  if (parent && !miss) return parent.floors;
  return [...new Set([billed?.cacheRead ?? 0, ...(parent?.floors ?? [])])].slice(0, REMEMBERED_FLOORS);
}

function sharesHead(earlier: CallFacts, later: CallFacts): boolean {
  return earlier.headKey === undefined || later.headKey === undefined || earlier.headKey === later.headKey;
}

/** Passages may come back a turn later. A side call has a prompt of its own, or shares its messages with a neighbour. */
function isTurnBefore({ layout, link }: CallFacts, later: CallFacts, { request }: Call): boolean {
  if (!layout || !link || !later.link) return false;
  const bothAdd =
    lengthOf(layout.request.history) > link.inheritedLength && lengthOf(request.history) > later.link.inheritedLength;
  return bothAdd && haveTextInCommon(sketchOf(layout.request), sketchOf(request));
}

function verdictOn(earlier: CallFacts, current: CallFacts, call: Call, miss: Miss | undefined): Found {
  return { comparedIndex: earlier.index, miss, uncachedRepeat: judgeUncachedRepeat(earlier, current, call) };
}

/** A pause explains nothing that other calls kept warm. If a change kept this call from reading that, the change is the cause. */
function withoutIdleBlame(
  found: Found,
  recent: readonly CallFacts[],
  current: CallFacts,
  call: Call,
  parent: CallFacts | undefined,
): Found {
  const { miss } = found;
  if (!miss || (parent && miss.cause !== 'ttl-expired')) return found;
  const warm = recent.filter(
    (earlier) =>
      (gapSecondsBetween(earlier, current) ?? 0) <= providerOf(earlier.model).lifetimeSeconds[earlier.ttl ?? '5m'],
  );
  const other = judgeAmong(warm, current, call);
  // The same change, and not merely what differs between two conversations.
  const isSameChange = miss.causes.some(
    ({ cause, divergence }) => divergence && other.miss?.causes.some((own) => own.cause === cause),
  );
  if (!other.miss || !isSameChange) return found;
  return parent
    ? { ...found, warmIndex: other.comparedIndex, miss: withChangeFirst(miss, other.miss.missedTokens) }
    : other;
}

/** No lifetime keeps a prefix for a conversation that opens much later, so its first write is no waste. */
function couldHaveLasted(earlier: CallFacts, current: CallFacts): boolean {
  return (gapSecondsBetween(earlier, current) ?? 0) <= providerOf(earlier.model).lifetimeSeconds['1h'];
}

function judgeAmong(candidates: readonly CallFacts[], current: CallFacts, call: Call): Found {
  const { layout } = current;
  const likeness =
    layout && hasBody(call)
      ? mostAlike(
          candidates.filter((each) => couldHaveLasted(each, current)),
          layout,
        )
      : undefined;
  if (!layout || !likeness) return NOTHING_FOUND;
  const earlier = likeness.earlier.billed ?? likeness.earlier.simulated?.usage ?? NO_USAGE;
  const couldMiss = layout.breakpoints.length > 0 && likeness.cachedTokens > 0 && cachedTokens(earlier) > 0;
  return verdictOn(
    likeness.earlier,
    current,
    call,
    missOfSharedEntry(likeness, current, layout, call) ??
      (couldMiss ? missAgainst(likeness, current, layout, call) : undefined) ??
      expiryOfSharedEntry(likeness, current, layout, call),
  );
}

/** The longest prefix that both calls mark. `isWhole` if the earlier one cached no more than that. */
function sharedEntryOf({ earlier, divergence }: Likeness, layout: Layout): { tokens: number; isWhole: boolean } {
  const entries = earlier.layout?.breakpoints ?? [];
  const shared = entries.findLast(({ slot }) => layout.breakpoints.some((own) => own.slot.key === slot.key));
  const tokens = Math.min(shared?.slot.endTokens ?? 0, divergence.sharedTokens);
  return { tokens: tokens < (layout.model.minimumTokens ?? 1) ? 0 : tokens, isWhole: shared === entries.at(-1) };
}

/** A new conversation would have read what it shares with another, had it come in time, however little else they share. */
function expiryOfSharedEntry(likeness: Likeness, current: CallFacts, layout: Layout, call: Call): Miss | undefined {
  const { tokens, isWhole } = sharedEntryOf(likeness, layout);
  const foundTokens = current.simulated?.foundTokens ?? 0;
  if (isBestCase(layout.model) || tokens - foundTokens < LEAST_SHARED_TOKENS) return undefined;
  // A read that comes near our count shows that a call outside the log kept it warm.
  if ((current.billed?.cacheRead ?? 0) > (foundTokens + tokens) / 2) return undefined;
  const miss = judgeMiss(likeness.earlier, current, call, isWhole ? Infinity : tokens);
  return miss?.cause === 'ttl-expired' ? withOnlyCause(miss, miss.cause) : undefined;
}

/** Separate conversations may both mark the prefix that they share, and still each write it. */
function missOfSharedEntry(likeness: Likeness, current: CallFacts, layout: Layout, call: Call): Miss | undefined {
  const lead = current.billed && outsideLeadOf(likeness.earlier, current);
  if (!lead) return undefined;
  const { tokens, isWhole } = sharedEntryOf(likeness, layout);
  // Our count and the bill differ a little, so only a read that falls far short is a miss.
  if (tokens === 0 || (current.billed?.cacheRead ?? 0) > tokens / 2) return undefined;
  const miss = judgeMiss(likeness.earlier, current, call, isWhole ? Infinity : tokens);
  if (!miss || hasExpired(miss)) return undefined;
  const { missedTokens, costUsd } = miss;
  const cause = 'unexplained';
  return { ...miss, cause, causes: [{ cause, missedTokens, costUsd }], divergence: undefined, lead };
}

function missAgainst(likeness: Likeness, current: CallFacts, layout: Layout, call: Call): Miss | undefined {
  const { earlier, divergence } = likeness;
  // With its own tools, instructions and messages it is other work, such as a subagent's, however many tools it borrows.
  const isOtherWork =
    causeOfDivergence(divergence) === 'tools-changed' &&
    hasOwnSystemPrompt(divergence) &&
    !(earlier.layout && goesOnFrom(earlier.layout, layout));
  if (isOtherWork) return undefined;
  const isInMessages = divergence.before[0]?.section === 'messages';
  const hasGrown = lengthOf(layout.request.history) > lengthOf(earlier.layout?.request.history ?? null);
  const isRelated =
    likeness.repeatedTokens >= likeness.cachedTokens * RELATED_SHARE ||
    likeness.repeatedHeadTokens >= LEAST_REPEATED_TOKENS;
  if (isRelated && (hasGrown || !isInMessages)) {
    return judgeMiss(earlier, current, call, closeness(likeness));
  }
  // Without markers, no breakpoint can be in the wrong place.
  if (isBestCase(layout.model)) {
    const isUnread = [earlier, current].every(readsNothingOfRepeat);
    return isUnread ? judgeMiss(earlier, current, call, current.simulated?.usage.cacheRead) : undefined;
  }
  if (!isInMessages || divergence.setting || divergence.sharedTokens < (layout.model.minimumTokens ?? 0))
    return undefined;
  // The shared part is in our own count. Held against a recorded read, a counting error would pass for a miss.
  const unreadTokens = divergence.sharedTokens - (current.simulated?.foundTokens ?? 0);
  if (unreadTokens < LEAST_SHARED_TOKENS && current.billed?.cacheRead !== 0) return undefined;
  const miss = judgeMiss(earlier, current, call, divergence.sharedTokens);
  if (!miss || miss.missedTokens < LEAST_SHARED_TOKENS) return undefined;
  if (miss.cause === 'ttl-expired') return withOnlyCause(miss, miss.cause);
  // Some entries end at an age, however often they are read. The breakpoint is then in the right place.
  const hasAged = divergence.sharedTokens - (current.simulated?.expiredTokens ?? 0) < LEAST_SHARED_TOKENS;
  return hasAged ? undefined : withOnlyCause(miss, 'volatile-breakpoint');
}
