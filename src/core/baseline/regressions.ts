// What got worse in one template. No measure here is an average cost, which would change with the tests.
import { groupBy } from '../group-by';
import { costOf, totalUsd } from '../stepper/bill';
import { WASTE_CAUSES, type WasteCause } from '../stepper/judge/miss-cause';
import { missedTokensOf, pricedUsdOf, type WasteShare } from '../stepper/judge/waste';
import { NO_USAGE, type Usage } from '../transcript';
import { countOf, formatCount, formatUsd, listOf } from '../wording';
import {
  type Added,
  addedText,
  beyondBaseline,
  followsPause,
  lostAfterPauses,
  mayHaveLostMore,
  paidForHistory,
  paidForText,
  savedByTrimming,
} from './added-cost';
import { type PartSize, type Profile, type Reach, type Stage, STAGES } from './baseline-file';
import {
  cachedFixedTokensOf,
  type CachedKey,
  missesOf,
  type Observed,
  opportunitiesIn,
  type ProfiledTemplate,
} from './profiler';
import { hasAddedTenants, steadiedTokensOf } from './outline';
import { MOST_UNPAIRED } from './samples';
import { withDocumentApart } from './sharing';

/** None of its fields quotes the prompt. */
export interface Regression {
  readonly cause: string;
  readonly text: string;
  readonly remedy: string;
  /** A request that shows it. */
  readonly example: Observed | undefined;
}

interface Pair {
  readonly now: Profile;
  readonly before: Profile;
  /** Those of this run that the API accepted. */
  readonly requests: readonly Observed[];
  readonly tolerance: number;
  /** Fixed text that stands where the baseline's changed, and may be that of this run's only tenant. */
  readonly steadiedTokens: number;
  /** This run has tenants beside the baseline's one, which could not show what tenants share. */
  readonly hasAddedTenants: boolean;
}

/** A few more words are no growth, even in a small prompt. */
const LEAST_TOKENS = 20;
/** What the baseline had too must be this many times as frequent, since the mix of tests moves every rate. */
const LEAST_RISE = 1.5;
const LEAST_WASTED_SHARE = 0.01;
const NEARLY_ALL = 0.9;
/** Tests may ask the same thing, and a live API misses now and then, so up to this share of requests may. */
const CHANCE_SHARE = 0.1;
/** Pauses are the test's own, and lost breakpoints are found from the requests themselves. */
const UNCOMPARED_CAUSES = new Set<WasteCause>(['ttl-expired', 'not-cached']);
/** How a new conversation misses where its tenant's text differs from another's. */
const CAUSES_OF_TENANTS = new Set<WasteCause>(['system-changed', 'volatile-value']);
const CAUSES_IN_HEAD = new Set<WasteCause>([...CAUSES_OF_TENANTS, 'tools-changed', 'tool-order-changed']);
const PARTS = { tools: 'tools', system: 'system prompt', message: 'opening messages' } as const;
const PART_KEYS = Object.keys(PARTS) as (keyof typeof PARTS)[];
const SHARERS = {
  marked: 'all conversations',
  all: 'all conversations',
  group: 'the conversations that have them in common',
  document: 'the requests that have them in common',
} as const;
const STAGE_NOUNS = { opening: 'new conversation', later: 'later request' } as const;
const ACCEPT = 'If this is meant, save the baseline again.';

function pairOf(template: ProfiledTemplate, before: Profile, tolerance: number): Pair {
  const requests = template.requests.filter(({ isRejected }) => !isRejected);
  const minimumTokens = requests[0]?.model.minimumTokens ?? 0;
  const [{ profile, prompts }, { outline }] = [template, before];
  return {
    now: withDocumentApart(profile, before, minimumTokens),
    before: withDocumentApart(before, profile, minimumTokens),
    requests,
    tolerance,
    steadiedTokens: outline ? steadiedTokensOf(prompts, outline) : 0,
    hasAddedTenants: outline !== undefined && hasAddedTenants(prompts, outline),
  };
}

/** What these two runs cannot show about a template, each as the rest of a sentence. */
export function blindSpotsOf(template: ProfiledTemplate, baseline: Profile, tolerance: number): string[] {
  const pair = pairOf(template, baseline, tolerance);
  return [
    !(pair.now.sharing.all && pair.before.sharing.all) &&
      'what the conversations of a template share, where a run has only one',
    pair.hasAddedTenants && 'what tenants share, where the baseline has only one',
    growth(pair).length < growth({ ...pair, steadiedTokens: 0 }).length &&
      "the size of a run's only tenant, or of fixed text that was added right beside it",
    template.isPartlyPaired &&
      `what conversations share with those after the first ${MOST_UNPAIRED}, where these share no tenant or document`,
  ].filter((text) => text !== false);
}

export function regressionsOf(template: ProfiledTemplate, before: Profile, tolerance: number): Regression[] {
  const pair = pairOf(template, before, tolerance);
  const rejected = rejections(pair, template.requests);
  if (pair.requests.length === 0 || before.requests === 0) return rejected;
  const [uncached, missed] = [fixedText(pair), STAGES.flatMap((stage) => newMissesOf(pair, stage))];
  // Lost sharing follows from either of these, which say more about its cause.
  const isExplained =
    uncached.some(({ cause }) => cause !== 'lifetime') ||
    missed.some(({ stage, cause }) => stage === 'opening' || CAUSES_IN_HEAD.has(cause));
  const ofHistory = history(pair);
  // A history that has lost its breakpoint is one fault, with one price.
  const isTold = ({ cause }: NewMiss): boolean =>
    cause === 'breakpoint-removed' && ofHistory.some((each) => each.cause === 'history-not-cached');
  return [
    ...rejected,
    ...model(pair),
    ...uncached,
    ...(isExplained ? [] : sharing(pair)),
    ...ofHistory,
    ...growth(pair),
    ...misses(
      pair,
      missed.filter((miss) => !isTold(miss)),
    ),
    ...repeats(pair),
  ];
}

/** What `tokens` cost in 1,000 requests when billed one way, or that way beyond another. */
function usdFor1000(
  { requests: [first] }: Pair,
  tokens: number,
  paid: keyof Usage,
  instead?: keyof Usage,
): number | null {
  const usdOf = (kind: keyof Usage): number | undefined =>
    first && costOf(first.model, { ...NO_USAGE, [kind]: tokens })?.input;
  const usd = usdOf(paid);
  return usd === undefined ? null : (usd - ((instead && usdOf(instead)) ?? 0)) * 1000;
}

/** The same beyond a read, as the end of a sentence. */
function priceText(pair: Pair, tokens: number, paid: keyof Usage): string {
  const usd = usdFor1000(pair, tokens, paid, 'cacheRead');
  return usd === null ? 'at an unknown price' : `which adds ${formatUsd(usd)} to 1,000 requests`;
}

function shareText(count: number, total: number, noun = 'request'): string {
  return `${formatCount(count)} of ${countOf(total, noun)}`;
}

function baselineText(count: number, total: number): string {
  return `The baseline had ${count === 0 ? 'none' : `${formatCount(count)} of ${formatCount(total)}`}.`;
}

function hasRisen(count: number, total: number, countBefore: number, totalBefore: number): boolean {
  return count > 0 && count / total > (LEAST_RISE * countBefore) / (totalBefore || 1);
}

function rejections({ now, before }: Pair, all: readonly Observed[]): Regression[] {
  const [count, earlier] = [now.rejectedRequests, before.rejectedRequests];
  const total = before.requests + earlier;
  if (count <= earlier || !hasRisen(count, all.length, earlier, total)) return [];
  const text = `The API rejected ${shareText(count, all.length)}, unbilled and unanswered. ${baselineText(earlier, total)}`;
  const example = all.find(({ isRejected }) => isRejected);
  return [{ cause: 'rejected', text, remedy: 'The lint command says why.', example }];
}

function repeats({ now, before, requests }: Pair): Regression[] {
  const [copies, earlier] = [requests.filter(({ isRepeat }) => isRepeat), before.repeatedRequests];
  const isChance = copies.length <= Math.max(earlier, now.requests * CHANCE_SHARE);
  // As a multiple of the first copies, so that three of each is twice as bad as two.
  const [firsts, earlierFirsts] = [now.requests - copies.length, before.requests - earlier];
  if (isChance || !hasRisen(copies.length, firsts, earlier, earlierFirsts)) return [];
  const paid = copies.map(({ cost }) => ({ costUsd: totalUsd(cost) }));
  const added = beyondBaseline(paid, copies.length / firsts, earlier / (earlierFirsts || 1));
  const replies = copies.some(({ cost }) => cost?.output) ? ', with the replies' : ', without the replies';
  const text = `${shareText(copies.length, now.requests)} repeated one that was just answered. ${baselineText(earlier, before.requests)}${addedText([added], replies)}`;
  return [{ cause: 'repeated', text, remedy: 'Look for a retry or a handler that runs twice.', example: copies[0] }];
}

function model({ now, before, requests, tolerance }: Pair): Regression[] {
  const added = now.models.filter((id) => !before.models.includes(id));
  const [price, earlier] = [now.inputUsdPerMillion, before.inputUsdPerMillion];
  if (added.length === 0 || (price !== null && earlier !== null && price <= earlier * (1 + tolerance))) return [];
  const priceOf = (usd: number | null): string => (usd === null ? 'an unknown price' : formatUsd(usd));
  const text = `Requests go to ${listOf(added)}, at ${priceOf(price)} for a million input tokens. The baseline's went to ${listOf(before.models)}, at ${priceOf(earlier)}.`;
  return [
    { cause: 'other-model', text, remedy: ACCEPT, example: requests.find((one) => added.includes(one.model.id)) },
  ];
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

function paidAgainText(shares: readonly WasteShare[]): string {
  return `paid again for ${countOf(missedTokensOf(shares), 'token')}`;
}

/** The whole run's loss, as a further sentence. The size of a text is only what one request loses. */
function uncachedText({ requests }: Pair): string {
  const shares = requests.flatMap(({ waste }) => waste.filter(({ cause }) => cause === 'not-cached'));
  return shares.length > 0
    ? ` With no caching, ${shareText(shares.length, requests.length)} ${paidAgainText(shares)} (${formatUsd(pricedUsdOf(shares))}).`
    : '';
}

function fixedText(pair: Pair): Regression[] {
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

function sharing(pair: Pair): Regression[] {
  const { now, before, requests, tolerance } = pair;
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

function history(pair: Pair): Regression[] {
  const { now, before, requests } = pair;
  if (now.continuingRequests === 0 || before.continuingRequests === 0) return [];
  const hasFallen = (key: 'cachedHistories' | 'longLivedHistories'): boolean =>
    (now[key] / now.continuingRequests) * LEAST_RISE < before[key] / before.continuingRequests;
  // A first message that is all one long-lived block makes a second turn's history look long-lived, but no later one's.
  const ttl = before.longLivedHistories >= before.cachedHistories * NEARLY_ALL ? '1h' : '5m';
  if (!hasFallen('cachedHistories')) {
    if (ttl === '5m' || !hasFallen('longLivedHistories')) return [];
    const shortLivedOf = ({ history, headTokens, longLivedTokens }: Observed): number =>
      Math.max(0, headTokens + (history?.tokens ?? 0) - Math.max(headTokens, longLivedTokens));
    const tokens = requests.reduce((sum, one) => sum + shortLivedOf(one), 0) / now.continuingRequests;
    return [shorterLifetime(pair, 'The history is', Math.round(tokens))];
  }
  const paid = paidForHistory(requests, now.sizes.message?.fixedTokens ?? 0, ttl);
  const text = `The history is no longer cached.${addedText(paid, ', and more with longer conversations')}`;
  const example = requests.find((one) => one.history?.isCached === false);
  return [{ cause: 'history-not-cached', text, remedy: 'Put a breakpoint on the last message.', example }];
}

function changingTokensOf({ mostTokens, fixedTokens }: PartSize): number {
  return mostTokens - fixedTokens;
}

/** Whether much of what told the baseline's groups apart tells none apart in this run. */
function hasFewerGroups({ now, before }: Pair): boolean {
  const ownTokensOf = ({ sharing: { group, marked } }: Profile): number =>
    group ? group.fixedTokens - marked.fixedTokens : 0;
  return ownTokensOf(now) * LEAST_RISE < ownTokensOf(before);
}

function growth(pair: Pair): Regression[] {
  const { now, before, requests, tolerance } = pair;
  const parts = PART_KEYS.flatMap((part) => {
    const [size, earlier] = [now.sizes[part], before.sizes[part]];
    if (!size || !earlier) return [];
    // With fewer tests or fewer groups, text that used to vary may look fixed. Then that much less varies.
    const isNarrower = size.variety < earlier.variety || (part !== 'message' && hasFewerGroups(pair));
    const steadied = Math.max(
      isNarrower ? changingTokensOf(earlier) - changingTokensOf(size) : 0,
      part === 'system' ? pair.steadiedTokens : 0,
    );
    const from = Math.max(earlier.fixedTokens, Math.min(size.fixedTokens, earlier.fixedTokens + steadied));
    return { part, from, added: size.fixedTokens - from };
  });
  const sumOf = (key: 'from' | 'added'): number => parts.reduce((sum, each) => sum + each[key], 0);
  // The whole counts, since text may move from one part to another.
  if (sumOf('added') <= Math.max(LEAST_TOKENS, sumOf('from') * tolerance)) return [];
  return parts
    .filter(({ added }) => added * parts.length >= sumOf('added'))
    .map(({ part, from, added }) => {
      const isCached = now.cachedTokens > before.cachedTokens;
      const rateUsd = usdFor1000(pair, added, isCached ? 'cacheRead' : 'input');
      const rate = `${formatUsd(rateUsd)} to 1,000 requests`;
      const rest = isCached ? `, with its cache writes, and ${rate} that only read it` : `, and ${rate}`;
      const earlierParts = PART_KEYS.slice(0, PART_KEYS.indexOf(part));
      const startTokens = earlierParts.reduce((sum, each) => sum + (now.sizes[each]?.fixedTokens ?? 0), 0);
      const paid = paidForText(requests, added, startTokens + (from + added) / 2);
      const text = `The fixed text of the ${PARTS[part]} grew from ${formatCount(from)} to ${countOf(from + added, 'token')}.${addedText(paid, rest)}`;
      return { cause: `${part}-grew`, text, remedy: ACCEPT, example: requests[0] };
    });
}

/** One cause that has become more frequent at one stage of a conversation. */
interface NewMiss {
  readonly cause: WasteCause;
  readonly stage: Stage;
  readonly shares: readonly (WasteShare & { readonly request: Observed })[];
  /** The share of requests that have it, in this run and in the baseline. */
  readonly rate: number;
  readonly earlierRate: number;
  readonly countText: string;
  readonly earlierText: string | undefined;
}

function newMissesOf(pair: Pair, stage: Stage): NewMiss[] {
  const { before, requests: all } = pair;
  // The baseline does not show what the application did in longer conversations than its own. Those only add to the price.
  const isComparable = ({ depth }: Observed): boolean => stage === 'opening' || depth <= before.longestConversation;
  const requests = all.filter(isComparable);
  const [now, earlier] = [missesOf(requests, stage), before.misses[stage]];
  // A repair may bring to light a smaller miss that the old one hid.
  if (earlier.opportunities === 0 || now.wastedShare <= earlier.wastedShare + LEAST_WASTED_SHARE) return [];
  const opportunities = opportunitiesIn(all, stage);
  const paid = opportunities.flatMap((request) =>
    request.waste.flatMap((share) => (share.missedTokens > 0 ? { ...share, request } : [])),
  );
  return [...groupBy(paid, ({ cause }) => cause)].flatMap(([cause, shares]) => {
    const payers = [...new Set(shares.map(({ request }) => request))];
    const [count, known] = [payers.filter(isComparable).length, earlier.causes[cause] ?? 0];
    // How often a new conversation meets a known miss depends on whom the tests play. `sharing` judges that.
    const isWorse =
      stage === 'opening' ? known === 0 : hasRisen(count, now.opportunities, known, earlier.opportunities);
    const isChance = cause === 'unexplained' && count <= requests.length * CHANCE_SHARE;
    const wasHidden = stage === 'opening' && pair.hasAddedTenants && CAUSES_OF_TENANTS.has(cause);
    if (!isWorse || isChance || wasHidden || UNCOMPARED_CAUSES.has(cause)) return [];
    const countText = shareText(payers.length, opportunities.length, STAGE_NOUNS[stage]);
    const earlierText = known > 0 ? shareText(known, earlier.opportunities, STAGE_NOUNS[stage]) : undefined;
    const [rate, earlierRate] = [count / now.opportunities || 1, known / earlier.opportunities];
    return { cause, stage, shares, rate, earlierRate, countText, earlierText };
  });
}

function misses({ requests, now, before }: Pair, found: readonly NewMiss[]): Regression[] {
  // What keeps a new conversation from the shared text also keeps one from it that has paused.
  const missOf = (request: Observed): NewMiss | undefined => {
    const own = found.filter(({ cause }) => request.waste.some((share) => share.cause === cause));
    return own.find(({ stage }) => stage === request.stage) ?? own[0] ?? found.find(({ stage }) => stage === 'opening');
  };
  const byCause = groupBy(found, ({ cause }) => cause);
  const lost = lostAfterPauses(requests, now, before, [...byCause.keys()]);
  const afterPauses = groupBy(lost, ({ request }) => missOf(request));
  const addedBy = (miss: NewMiss): Added => {
    const inTime = miss.shares.filter(({ request }) => !followsPause(request));
    const saved = miss.cause === 'history-trimmed' && miss.stage === 'later' ? savedByTrimming(requests) : [];
    return beyondBaseline([...inTime, ...(afterPauses.get(miss) ?? []), ...saved], miss.rate, miss.earlierRate);
  };
  const beyond = requests.some(followsPause) ? ', beyond what its pauses would have cost anyway' : '';
  const rest = mayHaveLostMore(requests, before) ? `${beyond}, and perhaps more` : beyond;
  return [...byCause].map(([cause, own]) => {
    const shares = own.flatMap((each) => each.shares);
    const earlier = own.find(({ earlierText }) => earlierText)?.earlierText ?? 'none';
    const text = `${listOf(own.map(({ countText }) => countText))} ${paidAgainText(shares)}. The baseline had ${earlier}.${addedText(own.map(addedBy), rest)}`;
    return { cause, text, remedy: WASTE_CAUSES[cause].remedy, example: shares[0]?.request };
  });
}
