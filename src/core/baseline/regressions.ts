// What got worse in one template. No measure here is an average cost, which would change with the tests.
import { totalUsd } from '../stepper/bill';
import { promptTokens, sumUsage } from '../transcript';
import { formatCount, formatUsd, listOf } from '../wording';
import { addedText, beyondBaseline } from './added-cost';
import { type Profile, STAGES } from './baseline-file';
import type { Observed } from './observed';
import type { ProfiledTemplate } from './profiler';
import { MOST_UNPAIRED } from './samples';
import { type Regression, type Pair, cachesLastTurn, CHANCE_SHARE, ACCEPT, pairOf, shareText, hasRisen } from './pair';
import { fixedText, sharing, history } from './lost-caching';
import { growth } from './growth';
import { CAUSES_IN_HEAD, hasLaterWaste, type NewMiss, newMissesOf, misses } from './new-misses';

export function compareTemplate(
  template: ProfiledTemplate,
  before: Profile,
  tolerance: number,
): { regressions: Regression[]; blindSpots: string[] } {
  const pair = pairOf(template, before, tolerance);
  return { regressions: regressionsOf(pair, template), blindSpots: blindSpotsOf(pair, template) };
}

/** What these two runs cannot show about a template, each as the rest of a sentence. */
function blindSpotsOf(pair: Pair, template: ProfiledTemplate): string[] {
  const grown = growth(pair).length;
  const wouldGrowWith = (other: Partial<Pair>): boolean => growth({ ...pair, ...other }).length > grown;
  return [
    !(pair.now.sharing.all && pair.before.sharing.all) &&
      'what the conversations of a template share, where a run has only one',
    pair.hasAddedTenants && 'what tenants share, where the baseline has only one',
    wouldGrowWith({ steadiedTokens: 0 }) &&
      "the size of a run's only tenant, or of fixed text that was added right beside it",
    pair.blocks.hasLostText &&
      wouldGrowWith({ blocks: { ...pair.blocks, goneTokens: Infinity } }) &&
      "the size of the fixed text, where some of the baseline's is gone and more text changes",
    hasLaterWaste(pair) &&
      `the waste after request ${formatCount(pair.before.longestConversation)} of a conversation, where the baseline's longest ends`,
    pair.now.continuingRequests === 0 &&
      pair.before.continuingRequests > 0 &&
      'the history, where no conversation of this run has a second turn',
    pair.before.cachedHistories > 0 &&
      cachesLastTurn(pair.before) &&
      !cachesLastTurn(pair.now) &&
      'the cost of the newest turn, which the baseline cached at once and this run caches a turn later',
    template.isPartlyPaired &&
      `what conversations share with those after the first ${MOST_UNPAIRED}, where these share no tenant or document`,
  ].filter((text) => text !== false);
}

function regressionsOf(pair: Pair, template: ProfiledTemplate): Regression[] {
  const rejected = rejections(pair, template.requests);
  if (pair.requests.length === 0 || pair.before.requests === 0) return rejected;
  const [uncached, missed] = [fixedText(pair), STAGES.flatMap((stage) => newMissesOf(pair, stage))];
  // Lost sharing follows from either of these, which say more about its cause.
  const isExplained =
    uncached.some(({ cause }) => cause !== 'lifetime') ||
    missed.some(({ stage, cause }) => stage === 'opening' || CAUSES_IN_HEAD.has(cause));
  const isRemoval = ({ cause }: NewMiss): boolean => cause === 'breakpoint-removed';
  const ofHistory = history(pair, missed.some(isRemoval));
  // A history that has lost its breakpoint is one fault, with one price.
  const isTold = ofHistory.some(({ cause }) => cause === 'history-not-cached');
  return [
    ...rejected,
    ...model(pair),
    ...uncached,
    ...(isExplained ? [] : sharing(pair)),
    ...ofHistory,
    ...growth(pair),
    ...misses(
      pair,
      missed.filter((miss) => !(isTold && isRemoval(miss))),
    ),
    ...repeats(pair),
  ];
}

function baselineText(count: number, total: number): string {
  return `The baseline had ${count === 0 ? 'none' : `${formatCount(count)} of ${formatCount(total)}`}.`;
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
  const [copies, earlier] = [requests.filter(({ isResent }) => isResent), before.repeatedRequests];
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
  // A model with cheaper input may have dearer reads, so both count as much as this run uses them.
  const usage = sumUsage(requests.map((one) => one.usage));
  const readShare = usage.cacheRead / (promptTokens(usage) || 1);
  const [price = null, earlier = null] = [now, before].map(({ inputUsdPerMillion: input, readUsdPerMillion: read }) =>
    input === null || read === null ? null : read * readShare + input * (1 - readShare),
  );
  if (added.length === 0 || (price !== null && earlier !== null && price <= earlier * (1 + tolerance))) return [];
  const priceOf = ({ inputUsdPerMillion: input, readUsdPerMillion: read }: Profile): string =>
    input === null
      ? 'an unknown price'
      : `${formatUsd(input)} for a million input tokens and ${formatUsd(read)} from the cache`;
  const text = `Requests go to ${listOf(added)}, at ${priceOf(now)}. The baseline's went to ${listOf(before.models)}, at ${priceOf(before)}.`;
  return [
    { cause: 'other-model', text, remedy: ACCEPT, example: requests.find((one) => added.includes(one.model.id)) },
  ];
}
