import { providerOf } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import { type Call, injectionsIn, lengthOf, NO_USAGE, promptTokens, textOf, writtenTokens } from '../../transcript';
import { type Divergence, textChange } from './divergence';
import { type CallFacts, gapSecondsBetween } from './call-facts';
import type { Lead } from './lead';
import type { Miss } from './miss';
import { isInVolatileValue } from './suspects';

/** An entry can be read once the reply that writes it begins, which seldom takes longer than this. */
const MOST_IN_FLIGHT_SECONDS = 10;
/** A cache that promises nothing may drop an entry that has been idle for this long. */
const LEAST_PAUSE_SECONDS = 300;
/** Dropped thinking and reminders make a prompt a little shorter as a matter of course. */
const LEAST_SHRINK_TOKENS = 2000;
const OPENING_CHARACTERS = 16;

export function leadOf(miss: Miss, parent: CallFacts, current: CallFacts, call: Call): Lead | undefined {
  const { cause, divergence } = miss;
  if (cause === 'unexplained') return outsideLeadOf(parent, current) ?? leadInUsage(parent, current, call);
  if (cause === 'ttl-expired' || cause === 'compaction' || cause === 'model-changed') return undefined;
  if (cause === 'parameter-changed' && call.client && hasNewCacheKey(miss, parent, current))
    return { kind: 'new-cache-key' };
  const update = /^(tools|system)-changed$/.test(cause) ? clientChangeOf(parent, current) : undefined;
  if (update || current.known !== 'body' || !divergence) return update;
  if (call.client && isInInstructionFile(divergence)) return { kind: 'instructions-edited' };
  if (cause === 'history-rewritten' || cause === 'history-trimmed') {
    const isRefreshed = cause === 'history-rewritten' && hasGrown(parent, current) && isRefreshedInPlace(divergence);
    return isRefreshed || followsLatestPrompt(divergence) ? { kind: 'per-request-block' } : undefined;
  }
  const [wasMarked, isMarked] = [parent, current].map(
    ({ layout }) => layout?.breakpoints.at(-1)?.slot.section === 'messages',
  );
  const isUnmarked = cause === 'system-changed' && wasMarked && !isMarked && miss.uncachedTokens > 0;
  return isUnmarked ? { kind: 'messages-unmarked' } : undefined;
}

/** Why a call could not read an entry whatever its body held. */
export function outsideLeadOf(parent: CallFacts, current: CallFacts): Lead | undefined {
  const [before, after] = [parent.servedBy, current.servedBy];
  if (before && after && before !== after) return { kind: 'provider-changed', before, after };
  const gapSeconds = gapSecondsBetween(parent, current);
  // A call that goes on from another holds its reply, so that one had ended.
  const hasWaited =
    current.link !== null &&
    (current.known === 'usage' || !current.layout || !parent.layout || hasGrown(parent, current));
  if (gapSeconds === null || hasWaited || writtenTokens(parent.billed ?? NO_USAGE) === 0) return undefined;
  const sinceFirstSeconds = gapSeconds + parent.inFlightSeconds;
  return sinceFirstSeconds <= MOST_IN_FLIGHT_SECONDS ? { kind: 'in-flight', gapSeconds: sinceFirstSeconds } : undefined;
}

export function pauseLeadOf({ cause, gapSeconds }: Miss): Lead | undefined {
  const isLong = cause === 'unexplained' && gapSeconds !== null && gapSeconds > LEAST_PAUSE_SECONDS;
  return isLong ? { kind: 'long-pause', gapSeconds } : undefined;
}

function hasNewCacheKey({ divergence }: Miss, { loggedSettings: before }: CallFacts, current: CallFacts): boolean {
  const field = providerOf(current.model).cacheKeyField;
  if (field === undefined) return false;
  return divergence?.setting
    ? divergence.setting.after.name === field
    : before?.[field] !== current.loggedSettings?.[field];
}

function clientChangeOf({ clientVersion: before }: CallFacts, { clientVersion: after }: CallFacts): Lead | undefined {
  return before && after && before !== after ? { kind: 'client-changed', before, after } : undefined;
}

function isInInstructionFile({ setting, before: [old], after: [current] }: Divergence): boolean {
  if (setting || !isClientText(old) || !isClientText(current)) return false;
  const { after, startIndex: index } = textChange(textOf(old.block), textOf(current.block));
  return injectionsIn(after).some(
    ({ kind, startIndex, endIndex }) => kind === 'instructions' && startIndex <= index && index <= endIndex,
  );
}

function leadInUsage(parent: CallFacts, current: CallFacts, { toolChange, client }: Call): Lead | undefined {
  const [{ floors }, { billed }] = [parent, current];
  const update = clientChangeOf(parent, current);
  if (update) return update;
  const floorTokens = floors.find((tokens) => tokens > 0 && tokens === billed?.cacheRead);
  if (toolChange) return { kind: toolChange, floorTokens };
  const lostTokens = parent.billed && billed ? promptTokens(parent.billed) - promptTokens(billed) : 0;
  if (client && current.known !== 'body' && lostTokens >= LEAST_SHRINK_TOKENS)
    return { kind: 'prompt-shrank', tokens: lostTokens };
  return floorTokens === undefined ? undefined : { kind: 'same-floor', floorTokens };
}

function hasGrown(parent: CallFacts, current: CallFacts): boolean {
  return lengthOf(current.layout?.request.history ?? null) > lengthOf(parent.layout?.request.history ?? null);
}

/** What the client wrote itself: neither the model's words nor a tool's. */
function isClientText(slot: Slot | undefined): slot is Slot {
  return slot?.block.type === 'text' && slot.role !== 'assistant';
}

function withoutDigits(text: string): string {
  return text.replace(/\d+/g, '0');
}

/** The same block with another clock, id or count in it. */
function isRefreshedInPlace({ before: [old], after: [current] }: Divergence): boolean {
  if (!isClientText(old) || !isClientText(current)) return false;
  const { before, after, startIndex } = textChange(textOf(old.block), textOf(current.block));
  return withoutDigits(before) === withoutDigits(after) || isInVolatileValue(after, startIndex);
}

/** Text that left the end of the earlier request, and opens again in a newer message of the later one. */
function followsLatestPrompt({ before, after }: Divergence): boolean {
  const [old, current] = [before[0], after[0]];
  if (!isClientText(old) || before.some((slot) => isClientText(slot) && slot.messageIndex > old.messageIndex))
    return false;
  const [oldText, newText] = [textOf(old.block), current ? textOf(current.block) : ''];
  const isShortened = newText !== '' && oldText.startsWith(newText);
  const removed = oldText.slice(isShortened ? newText.length : 0).trim();
  const opening = withoutDigits(removed).slice(0, OPENING_CHARACTERS);
  const holdsIt = (slot: Slot): boolean => isClientText(slot) && withoutDigits(textOf(slot.block)).includes(opening);
  const holders = opening.length === OPENING_CHARACTERS ? after.filter(holdsIt) : [];
  return holders.length > 0 && holders.every((slot) => slot.messageIndex > old.messageIndex);
}
