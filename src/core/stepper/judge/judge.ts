import { readsNothingOfRepeat } from './blind-spot';
import { type Breakpoint, meetsMinimum } from '../../providers/layout';
import { isBestCase, providerOf } from '../../providers/registry';
import {
  cachedTokens,
  type Call,
  hasBody,
  isCompactingCall,
  lastWrittenTtl,
  NOISE_TOKENS,
  textOf,
  writtenTokens,
  mayBeOnePrompt,
  promptTokens,
  sketchOf,
  type Ttl,
  type Usage,
} from '../../transcript';
import { missCostUsd, termsOf } from '../bill';
import { type Change, changesBetween } from './changes';
import { type Divergence, firstDivergence } from './divergence';
import { goesOnFrom } from './goes-on';
import { comparableUsage, type CallFacts, gapSecondsBetween } from './call-facts';
import { newTokensAfterCut, unmarkedTokens } from './held-tokens';
import { leadOf, pauseLeadOf } from './find-lead';
import { type Miss, type MissShare, type MissSize, partOf } from './miss';
import { causeOfSetting, causesOfReason, type MissCause } from './miss-cause';
import { withPauseApart } from './pause-share';

/** A cache that promises no hit is read in steps of up to this size, so a smaller shortfall is no miss. */
const BEST_CASE_NOISE_TOKENS = 128;
/** Two conversations may have this much in common by chance, such as the first words of a question. */
const CHANCE_TOKENS = 200;

/**
 * The one judge of misses. A call ought to read what it sends again of what its parent cached. With whole requests it
 * names what changed; with usage alone it finds the same miss, and names the causes that usage can show.
 * `repeatedTokens` is how much it sends again, where it does not continue the whole of the earlier call.
 */
export function judgeMiss(
  parent: CallFacts,
  current: CallFacts,
  call: Call,
  repeatedTokens = Infinity,
): Miss | undefined {
  const compared = comparableUsage(parent, current);
  if (!compared) return undefined;
  const { before, usage, isRecorded } = compared;
  const storedTokens = Math.min(cachedTokens(before), repeatedTokens);
  let droppedTokens = storedTokens - usage.cacheRead;
  if (droppedTokens <= (isRecorded ? NOISE_TOKENS[current.known] : 0)) return undefined;

  const first = parent.layout && current.layout ? firstDivergence(parent.layout, current.layout) : undefined;
  let changes = visibleChanges(parent, current, first);
  const logged = hasBody(call) && parent.known === 'body' ? [] : loggedChanges(parent, current);
  changes = [...changes, ...logged.filter(({ cause }) => !changes.some((change) => change.cause === cause))];
  if (isSmallSideCall(parent, current, call, usage)) return undefined;
  const isCompaction = call.followsCompaction ?? (isCompactingCall(call) || bringsSummary(call, first));
  const isUnpromised = isBestCase(parent.model);
  if (isUnpromised) {
    // A change explains only the tokens after it. Without one, only what an earlier call had read is known to have been cached.
    const foundTokens = logged.length > 0 ? 0 : (current.simulated?.foundTokens ?? 0);
    const lostToChange = storedTokens - Math.max(usage.cacheRead, foundTokens);
    if (lostToChange <= BEST_CASE_NOISE_TOKENS) changes = [];
    if (changes.length > 0) droppedTokens = lostToChange;
    // One hit that fails to come is chance. Two in a row are waste, promised or not.
    else if ([parent, current].every(readsNothingOfRepeat))
      droppedTokens = Math.min(droppedTokens, current.simulated?.usage.cacheRead ?? 0);
    else if (!call.followsCompaction)
      droppedTokens = isRecorded && current.link ? before.cacheRead - usage.cacheRead : 0;
    if (droppedTokens <= Math.max(BEST_CASE_NOISE_TOKENS, changes.length > 0 ? 0 : NOISE_TOKENS[current.known]))
      return undefined;
  }
  // A shorter request pays again only for what it still holds.
  const isAllInput = cachedTokens(usage) === 0 || call.reply?.bill?.unrecorded === 'writes';
  const heldTokens = writtenTokens(usage) + (isAllInput ? usage.input : unmarkedTokens(parent, current, first));
  const newTokens = first && !isCompaction ? newTokensAfterCut(parent, current, first, isAllInput) : 0;
  const missedTokens = Math.min(droppedTokens, heldTokens - newTokens);
  if (missedTokens <= 0) return undefined;

  const costUsd = missCostUsd(current.model, usage, missedTokens, termsOf(call));
  const gapSeconds = gapSecondsBetween(parent, current);
  const unread = unreadEntriesOf(parent, current, usage);
  // A log that began on a warm cache shows its lifetime only with its first write.
  const ttl = lifetimeOfRepeat(unread, repeatedTokens) ?? parent.ttl ?? lastWrittenTtl(usage) ?? '5m';
  const provider = providerOf(parent.model);
  const hasLapsed = gapSeconds !== null && gapSeconds > provider.lifetimeSeconds[ttl];
  const isChangedToo = hasLapsed && !isCompaction && losesAllUnread(changes[0], unread);
  // After a pause that no lifetime outlasts, a change is free, unless it is one that comes with every request.
  const isChangeFree =
    hasLapsed &&
    gapSeconds > provider.lifetimeSeconds['1h'] &&
    !changes.some(({ cause }) => cause === 'volatile-value');
  const isChangeFirst = isChangedToo && !isChangeFree;
  const found: Change[] = isCompaction
    ? [{ cause: 'compaction', divergence: changes[0]?.divergence }]
    : [...(hasLapsed && !isChangeFirst ? [{ cause: 'ttl-expired' } as const] : []), ...changes];
  if (!isCompaction) found.push(...notedChanges(parent, current, call, found));
  const main: Change = found[0] ?? { cause: isUnpromised ? 'unexplained' : causeWithoutChange(parent, current, call) };
  // Without a body, nothing says where each change lies.
  const entries = isChangeFree || !hasBody(call) ? undefined : parent.layout?.breakpoints;
  const shares = shareOut([main, ...found.slice(1)], entries, usage.cacheRead, { missedTokens, costUsd });
  const causes =
    isCompaction && hasLapsed ? shares.flatMap((share) => withPauseApart(share, parent, current, usage)) : shares;
  const { cause, divergence } = causes[0] ?? main;
  // Past all that it sends again, another conversation has a right to its own system text, such as its tenant's.
  const last = causes.at(-1);
  if (entries && !current.link && last?.cause === 'system-changed' && last.missedTokens === 0) causes.pop();
  if (isChangeFirst) causes.push({ cause: 'ttl-expired', missedTokens: 0, costUsd: costUsd && 0 });
  const miss: Miss = {
    cause,
    missedTokens,
    costUsd,
    causes,
    parentIndex: parent.index,
    gapSeconds,
    ttl,
    divergence,
    uncachedTokens: Math.max(0, missedTokens - writtenTokens(usage)),
    serverReason: call.reply?.missReason,
    ...(isChangedToo && { isChangedToo }),
    ...(provider.remedies && { provider: provider.id }),
    ...(cause === 'unexplained' && hasBody(call) && parent.known === 'body' && { isUnchanged: true }),
  };
  const lead = isUnpromised ? pauseLeadOf(miss) : leadOf(miss, parent, current, call);
  return lead ? { ...miss, lead } : miss;
}

/** A call under a prompt of its own, as for a title, that is too small to be cached has nothing to lose. */
function isSmallSideCall({ layout }: CallFacts, { model }: CallFacts, call: Call, usage: Usage): boolean {
  if (!layout || !hasBody(call) || promptTokens(usage) >= (model.minimumTokens ?? 0)) return false;
  return !mayBeOnePrompt(sketchOf(layout.request), sketchOf(call.request));
}

/** The parent's entries that the call did not read. Where our count runs above the bill, the simulator shows which it did. */
function unreadEntriesOf({ layout }: CallFacts, { simulated }: CallFacts, { cacheRead }: Usage): Breakpoint[] {
  const readTokens = Math.max(cacheRead, cacheRead && (simulated?.foundTokens ?? 0));
  return layout?.breakpoints.filter((each) => each.slot.endTokens > readTokens && meetsMinimum(each, layout)) ?? [];
}

/** Each entry has its own lifetime. What a call sends again lasts as long as the first entry that holds it all. */
function lifetimeOfRepeat(unread: readonly Breakpoint[], repeatedTokens: number): Ttl | undefined {
  return unread.find(({ slot }) => slot.endTokens + CHANCE_TOKENS >= repeatedTokens)?.ttl;
}

/** Whether a change lies before the end of every entry that was not read. */
function losesAllUnread(change: Change | undefined, unread: readonly Breakpoint[]): boolean {
  const depth = change?.divergence?.before[0]?.depth ?? 0;
  return change !== undefined && unread.every(({ slot }) => slot.depth >= depth);
}

/** The changes inside what the parent cached, as far as the log shows them. */
function visibleChanges(parent: CallFacts, current: CallFacts, first: Divergence | null | undefined): Change[] {
  const isOtherModel = parent.model.id !== current.model.id;
  const isBorrowed = isOtherModel && (parent.layout?.isBorrowed || current.layout?.isBorrowed);
  // A fork, or an older version of an agent, logs turns without their requests. Beside those, a whole one is all new.
  const isFirstBody = current.known === 'body' && parent.known !== 'body';
  if (!parent.layout || !current.layout || isBorrowed || isFirstBody)
    return isOtherModel ? [{ cause: 'model-changed' }] : [];
  const isBody = current.known === 'body';
  if (!first || (!isBody && !first.setting && first.after[0]?.block.type === 'opaque')) return [];
  const cachedDepth = parent.layout.breakpoints.at(-1)?.slot.depth ?? 0;
  const all = changesBetween(parent.layout, current.layout, first);
  const isOneConversation = current.link !== null || goesOnFrom(parent.layout, current.layout);
  return (isBody ? all : all.slice(0, 1)).filter(({ divergence: { before, setting } }, index) => {
    // Two conversations are bound to differ in their messages.
    const isExpected = index > 0 && !isOneConversation && !setting && before[0]?.section === 'messages';
    return !isExpected && (before[0]?.depth ?? 0) <= cachedDepth;
  });
}

/** The settings that a log without bodies shows to have changed. */
function loggedChanges({ loggedSettings: before }: CallFacts, { loggedSettings: after }: CallFacts): Change[] {
  const names = Object.keys(before ?? {}).filter((name) => after && after[name] !== before?.[name]);
  return [...new Set(names.map(causeOfSetting))].map((cause) => ({ cause }));
}

/** What the vendor says changed. Two whole requests show more, so there it counts only if they show nothing. */
function notedChanges(parent: CallFacts, current: CallFacts, call: Call, found: readonly Change[]): Change[] {
  const isWhole = hasBody(call) && parent.known === 'body';
  if (isWhole && (found.length > 0 || causeWithoutChange(parent, current, call) !== 'unexplained')) return [];
  const causes = new Set(causesOfReason(call.reply?.missReason));
  return [...causes].filter((cause) => !found.some((change) => change.cause === cause)).map((cause) => ({ cause }));
}

/** A capture has no line for a compaction, but the client's summary is new in it. */
function bringsSummary({ client }: Call, first: Divergence | null | undefined): boolean {
  const opening = client?.summaryOpening;
  if (!opening || !first) return false;
  const summary = first.after.findLast(({ block }) => block.type === 'text' && textOf(block).startsWith(opening));
  return summary !== undefined && !first.before.some(({ block }) => block.hash === summary.block.hash);
}

function causeWithoutChange(parent: CallFacts, current: CallFacts, call: Call): MissCause {
  if (!hasBody(call) && call.followsRewrite) return 'history-rewritten';
  const [earlier, later] = [parent.simulated, current.simulated];
  const isPredicted = earlier && later && later.foundTokens < cachedTokens(earlier.usage);
  if (!isPredicted || !hasBody(call) || parent.known !== 'body' || !parent.layout) return 'unexplained';
  if (later.expiredTokens > 0) return 'ttl-expired';
  const [stored, last] = [parent.layout.breakpoints.at(-1), current.layout?.breakpoints.at(-1)];
  if ((last?.slot.depth ?? 0) < (stored?.slot.depth ?? 0)) return 'breakpoint-removed';
  return stored?.ttl === '5m' && last?.ttl === '1h' ? 'parameter-changed' : 'lookback-exceeded';
}

/**
 * Repairing one cause wins back only the entries that end before the next. Without `entries`, the first cause
 * takes the whole miss.
 */
function shareOut(
  changes: readonly Change[],
  entries: readonly Breakpoint[] | undefined,
  readTokens: number,
  whole: MissSize,
): MissShare[] {
  let sharedOutTokens = 0;
  return changes.map(({ cause, divergence }, index) => {
    const nextDepth = changes[index + 1]?.divergence?.before[0]?.depth;
    const reachTokens =
      entries && nextDepth !== undefined
        ? (entries.findLast(({ slot }) => slot.depth < nextDepth)?.slot.endTokens ?? 0) - readTokens
        : Infinity;
    const missedTokens = Math.max(0, Math.min(reachTokens, whole.missedTokens) - sharedOutTokens);
    sharedOutTokens += missedTokens;
    return { cause, ...partOf(whole, missedTokens), divergence };
  });
}
