// Text that the baseline cached, shared or kept for longer, and that this run does not.
import { isBestCase } from '../providers/registry';
import { pricedUsdOf } from '../stepper/judge/waste';
import type { Usage } from '../transcript';
import { countOf, formatUsd, listOf } from '../wording';
import { addedText, paidForHistory } from './added-cost';
import type { Profile, Reach } from './baseline-file';
import type { Observed } from './observed';
import { cachedFixedTokensOf, type CachedKey, opportunitiesIn } from './profiler';
import {
  type Regression,
  type Pair,
  cachesLastTurn,
  LEAST_TOKENS,
  LEAST_RISE,
  PARTS,
  PART_KEYS,
  ACCEPT,
  usdFor1000,
  shareText,
  paidAgainText,
} from './pair';

const NEARLY_ALL = 0.9;
const SHARERS = {
  marked: 'all conversations',
  all: 'all conversations',
  group: 'the conversations that have them in common',
  document: 'the requests that have them in common',
} as const;

/** The same beyond a read, as the end of a sentence. */
function priceText(pair: Pair, tokens: number, paid: keyof Usage): string {
  const usd = usdFor1000(pair, tokens, paid, 'cacheRead');
  return usd === null ? 'at an unknown price' : `which adds ${formatUsd(usd)} to 1,000 requests`;
}

function fixedTokensOf({ sizes }: Profile): number {
  return sizes.tools.fixedTokens + sizes.system.fixedTokens + (sizes.message?.fixedTokens ?? 0);
}

/** 0 if the loss is within the tolerance. Text that was deleted is not cached either, and is no loss. */
function lostTokensOf(now: Reach, before: Reach, tolerance: number): number {
  const leftOut = ({ fixedTokens, cachedTokens }: Reach): number => Math.max(0, fixedTokens - cachedTokens);
  const lost = Math.min(before.cachedTokens - now.cachedTokens, leftOut(now) - leftOut(before));
  return lost > Math.max(LEAST_TOKENS, before.fixedTokens * tolerance) ? lost : 0;
}

/** A tenant's text or a document is not fixed, so it decides no verdict. It is lost with the fixed text all the same. */
function lostByGroupsOf({ now, before }: Pair, key: CachedKey): number {
  const cachedOf = (profile: Profile): number =>
    Math.max(profile[key], key === 'cachedTokens' ? (profile.sharing.document?.cachedTokens ?? 0) : 0);
  const repeatedTokens = Math.max(now.sharing.group?.fixedTokens ?? 0, now.sharing.document?.fixedTokens ?? 0);
  return Math.min(repeatedTokens, cachedOf(before)) - cachedOf(now);
}

/** The whole run's loss, as a further sentence. The size of a text is only what one request loses. */
function uncachedText({ requests }: Pair): string {
  const shares = requests.flatMap(({ waste }) => waste.filter(({ cause }) => cause === 'not-cached'));
  return shares.length > 0
    ? ` With no caching, ${shareText(shares.length, requests.length)} ${paidAgainText(shares)} (${formatUsd(pricedUsdOf(shares))}).`
    : '';
}

export function fixedText(pair: Pair): Regression[] {
  const { now, before, requests, tolerance } = pair;
  // One conversation does not show which of its messages are fixed, so the baseline is believed.
  const assumedTokens = now.sizes.message ? 0 : (before.sizes.message?.fixedTokens ?? 0);
  const sentTokens = requests.reduce((least, { tokens }) => Math.min(least, tokens), Infinity);
  const fixedTokens = assumedTokens > 0 ? Math.min(fixedTokensOf(now) + assumedTokens, sentTokens) : fixedTokensOf(now);
  const lostOf = (key: CachedKey): number =>
    lostTokensOf(
      { fixedTokens, cachedTokens: assumedTokens > 0 ? cachedFixedTokensOf(requests, key, assumedTokens) : now[key] },
      { fixedTokens: fixedTokensOf(before), cachedTokens: before[key] },
      tolerance,
    );
  const key = (['cachedTokens', 'longLivedTokens'] as const).find((each) => lostOf(each) > 0);
  if (!key) return [];
  const lost = Math.max(lostOf(key), lostByGroupsOf(pair, key));
  const held = PART_KEYS.filter(
    (part) =>
      (now.sizes[part]?.fixedTokens ?? assumedTokens) > 0 ||
      (part === 'message' && now.sharing.document && key === 'cachedTokens'),
  );
  const subject = `${countOf(lost, 'token')} of ${listOf(held.map((part) => `the ${PARTS[part]}`))} are`;
  if (key === 'longLivedTokens') return [shorterLifetime(pair, subject, lost)];
  const text = `${subject} no longer cached, ${priceText(pair, lost, 'input')}.${uncachedText(pair)}`;
  const small = requests.find((one) => one.hasBreakpoint && fixedTokens < (one.model.minimumTokens ?? 0));
  if (small) {
    const minimum = `${small.model.id} caches no prefix of under ${countOf(small.model.minimumTokens ?? 0, 'token')}.`;
    const remedy = `Use a model with a lower minimum. ${ACCEPT}`;
    return [{ cause: 'below-minimum', text: `${text} ${minimum}`, remedy, example: small }];
  }
  const remedy = "Put a breakpoint after the fixed text, and keep that text over the model's minimum.";
  const example = requests.find(({ cachedTokens }) => cachedTokens <= now.cachedTokens);
  return [{ cause: 'no-breakpoint', text, remedy, example }];
}

export function sharing(pair: Pair): Regression[] {
  const { now, before, requests, tolerance } = pair;
  // Without markers, any prefix can be read, and only a miss shows that one was not.
  if (requests.every(({ model }) => isBestCase(model))) return [];
  // One conversation, or one tenant, shows only where the breakpoints stand.
  const widest = pair.hasAddedTenants ? 'marked' : 'all';
  const levels =
    now.sharing.all && before.sharing.all ? ([widest, 'group', 'document'] as const) : (['marked'] as const);
  const losses = levels.flatMap((level) => {
    const [reach, earlier] = [now.sharing[level], before.sharing[level]];
    if (!reach || !earlier) return [];
    // How long a group's text is depends on the tests, and so does whether it meets the minimum.
    const isSmall = requests.some(({ model }) => reach.fixedTokens < (model.minimumTokens ?? 0));
    const lost = isSmall && (level === 'group' || level === 'document') ? 0 : lostTokensOf(reach, earlier, tolerance);
    return lost > 0 ? { level, reach, lost } : [];
  });
  // What a group shares holds what all do, so the largest loss holds the others.
  const [largest] = losses.sort((a, b) => b.lost - a.lost);
  if (!largest) return [];
  const { level, reach, lost } = largest;
  const isWritten = (key: CachedKey): boolean => requests.some((one) => one[key] > reach.cachedTokens);
  const paid = isWritten('longLivedTokens') ? 'cacheWrite1h' : isWritten('cachedTokens') ? 'cacheWrite5m' : 'input';
  const text = `${countOf(lost, 'token')} of ${level === 'document' ? 'repeated' : 'fixed'} text no longer lie before a breakpoint that is shared by ${SHARERS[level]}, ${priceText(pair, lost, paid)} that pay for them again.`;
  const remedy =
    level === 'document'
      ? 'Put what they share, such as a document, first. Put a breakpoint right after it, and the question after that.'
      : 'Put a breakpoint right after the fixed text, and whatever differs between conversations after that.';
  return [{ cause: 'not-shared', text, remedy, example: opportunitiesIn(requests, 'opening')[0] ?? requests[0] }];
}

function shorterLifetime(pair: Pair, subject: string, tokens: number): Regression {
  const text = `${subject} now cached for the shorter lifetime, ${priceText(pair, tokens, 'cacheWrite5m')} that follow a pause.`;
  return { cause: 'lifetime', text, remedy: `Restore the longer lifetime. ${ACCEPT}`, example: pair.requests[0] };
}

/** `isSeenToLapse` if some requests have missed for want of a breakpoint that the one before them had. */
export function history(pair: Pair, isSeenToLapse: boolean): Regression[] {
  const { now, before, requests } = pair;
  if (now.continuingRequests === 0 || before.continuingRequests === 0) return [];
  const hasFallen = (key: 'cachedHistories' | 'longLivedHistories'): boolean =>
    (now[key] / now.continuingRequests) * LEAST_RISE < before[key] / before.continuingRequests;
  // A first message that is all one long-lived block makes a second turn's history look long-lived, but no later one's.
  const ttl = before.longLivedHistories >= before.cachedHistories * NEARLY_ALL ? '1h' : '5m';
  const uncached = requests.filter((one) => one.history?.isCached === false);
  // The mix of tests moves the share of uncached histories, but not from none to some.
  const isNew = before.cachedHistories === before.continuingRequests;
  const hasLapsed = uncached.some(
    ({ waste }) => isSeenToLapse || (isNew && waste.some(({ cause }) => cause === 'not-cached')),
  );
  if (!hasFallen('cachedHistories') && !hasLapsed) {
    if (ttl === '5m' || !hasFallen('longLivedHistories')) return [];
    const shortLivedOf = ({ history, headTokens, longLivedTokens }: Observed): number =>
      Math.max(0, headTokens + (history?.tokens ?? 0) - Math.max(headTokens, longLivedTokens));
    const tokens = requests.reduce((sum, one) => sum + shortLivedOf(one), 0) / now.continuingRequests;
    return [shorterLifetime(pair, 'The history is', Math.round(tokens))];
  }
  const paid = cachesLastTurn(before) ? paidForHistory(requests, now.sizes.message?.fixedTokens ?? 0, ttl) : [];
  const where =
    now.cachedHistories > 0 ? ` in ${shareText(uncached.length, now.continuingRequests, 'later request')}` : '';
  const text = `The history is no longer cached${where}.${addedText(paid, ', and more with longer conversations')}`;
  return [{ cause: 'history-not-cached', text, remedy: 'Put a breakpoint on the last message.', example: uncached[0] }];
}
