// What a regression added to the bill of one run. That is not its waste, since a pause would have lost some of it anyway.
import { providerOf } from '../providers/registry';
import { costOf, missCostUsd } from '../stepper/bill';
import type { WasteCause } from '../stepper/judge/miss-cause';
import { missedTokensOf, pricedUsdOf } from '../stepper/judge/waste';
import { NO_USAGE, type Ttl, type Usage } from '../transcript';
import { formatUsd } from '../wording';
import type { Profile } from './baseline-file';
import type { Observed } from './observed';

/** Our count and the bill differ a little, so a read that comes this near is whole. */
const NEAR_SHARE = 0.95;
/** In the order in which a prompt has them. */
const BILLED_AS = ['cacheRead', 'cacheWrite1h', 'cacheWrite5m'] as const;

export interface Added {
  readonly costUsd: number | null;
}

export function followsPause({ miss }: Observed): boolean {
  return miss?.causes.some(({ cause }) => cause === 'ttl-expired') ?? false;
}

/**
 * After a pause, a request could have read only what was cached for longer, and what other conversations kept warm.
 * This is what each such request paid for that, because it no longer shares what it did in the baseline.
 */
export function lostAfterPauses(
  requests: readonly Observed[],
  now: Profile,
  before: Profile,
  newCauses: readonly WasteCause[],
): (Added & { readonly request: Observed })[] {
  const sharedOf = ({ sharing }: Profile): Profile['sharing']['marked'] => sharing.all ?? sharing.marked;
  const sharedTokens = Math.min(sharedOf(before).cachedTokens, sharedOf(now).fixedTokens, now.cachedTokens);
  const longLivedTokens = Math.min(sharedTokens, before.longLivedTokens, now.longLivedTokens);
  return requests.flatMap((request, index) => {
    if (!followsPause(request)) return [];
    const { timeMs, model, usage, waste, miss } = request;
    const idleSeconds = Math.abs((timeMs ?? 0) - (requests[index - 1]?.timeMs ?? Infinity)) / 1000;
    const { '5m': shortSeconds, '1h': longSeconds } = providerOf(model).lifetimeSeconds;
    const keptTokens = idleSeconds <= shortSeconds ? sharedTokens : idleSeconds <= longSeconds ? longLivedTokens : 0;
    const hasLasted = before.longLivedTokens > 0 && (miss?.gapSeconds ?? Infinity) <= longSeconds;
    const isLostAnew = hasLasted && waste.some(({ cause }) => newCauses.includes(cause));
    const warmTokens = Math.max(keptTokens, isLostAnew ? request.longLivedTokens : 0);
    if (usage.cacheRead >= warmTokens * NEAR_SHARE) return [];
    const lostTokens = Math.min(warmTokens - usage.cacheRead, missedTokensOf(waste));
    return { request, costUsd: missCostUsd(model, usage, lostTokens, { timeMs }) };
  });
}

/** A regression hides which conversations have a tenant or a document in common, and so what they would have kept warm. */
export function mayHaveLostMore(requests: readonly Observed[], { sharing, longLivedTokens }: Profile): boolean {
  const groupTokens = Math.max(sharing.group?.cachedTokens ?? 0, sharing.document?.cachedTokens ?? 0);
  const isShortLived = (one: Observed): boolean =>
    Math.max(one.usage.cacheRead, one.longLivedTokens, longLivedTokens) < groupTokens * NEAR_SHARE;
  return requests.some((request) => followsPause(request) && isShortLived(request));
}

/**
 * What each request paid for the messages after its last breakpoint, beyond what it would have paid to read the earlier
 * ones and write the rest. Where nothing is cached, the head and the `fixedTokens` after it are another fault's.
 */
export function paidForHistory(requests: readonly Observed[], fixedTokens: number, ttl: Ttl): Added[] {
  return requests.map(
    ({ model, tokens, headTokens, cachedTokens, history, gapSeconds, reachedTokens, isCut, miss }) => {
      const minimumTokens = model.minimumTokens ?? 0;
      const startTokens = cachedTokens || headTokens + fixedTokens;
      const input = tokens < minimumTokens ? 0 : Math.max(0, tokens - startTokens);
      const sentTokens = headTokens + (history?.tokens ?? 0);
      const isWarm =
        history && !isCut && sentTokens >= minimumTokens && (gapSeconds ?? 0) <= providerOf(model).lifetimeSeconds[ttl];
      const cacheRead = isWarm ? Math.max(0, sentTokens - startTokens) : 0;
      // Where only some turns lack the breakpoint, the next that has it writes what they left out.
      const late =
        isWarm && !miss && reachedTokens > 0 ? Math.max(0, Math.min(sentTokens, cachedTokens) - reachedTokens) : 0;
      const written = `cacheWrite${ttl}` as const;
      const paid = costOf(model, { ...NO_USAGE, input, [written]: late });
      const cached = costOf(model, { ...NO_USAGE, cacheRead: cacheRead + late, [written]: input - cacheRead });
      return { costUsd: paid && cached && paid.input - cached.input };
    },
  );
}

/** What each request paid for `tokens` that stand `offsetTokens` into its prompt, where it may have read or written them. */
export function paidForText(requests: readonly Observed[], tokens: number, offsetTokens: number): Added[] {
  return requests.map(({ model, usage }) => {
    let endTokens = 0;
    const kind: keyof Usage = BILLED_AS.find((each) => (endTokens += usage[each]) > offsetTokens) ?? 'input';
    return { costUsd: costOf(model, { ...NO_USAGE, [kind]: tokens })?.input ?? null };
  });
}

/** What each request would have paid for the history that it no longer sends, as a negative cost. */
export function savedByTrimming(requests: readonly Observed[]): Added[] {
  return requests.map((request) => {
    const { model, droppedTokens, history } = request;
    const written = history?.isLongLived ? 'cacheWrite1h' : 'cacheWrite5m';
    const usd = costOf(model, { ...NO_USAGE, [followsPause(request) ? written : 'cacheRead']: droppedTokens })?.input;
    return { costUsd: usd === undefined ? null : -usd };
  });
}

/** The part of a cost that is new, where the baseline had its cause too at a lower rate. */
export function beyondBaseline(parts: readonly Added[], rate: number, earlierRate: number): Added {
  const usd = pricedUsdOf(parts);
  return { costUsd: usd && usd * (1 - earlierRate / rate) };
}

/** As a sentence that `rest` ends. Empty without a price, or if nothing is seen to be added. */
export function addedText(parts: readonly Added[], rest = ''): string {
  const usd = pricedUsdOf(parts);
  return usd === null || usd <= 0 ? '' : ` That adds about ${formatUsd(usd)} to this run${rest}.`;
}
