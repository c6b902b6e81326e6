// What a regression added to the bill of one run. That is not its waste, since a pause would have lost some of it anyway.
import { providerOf } from '../providers/registry';
import { costOf } from '../stepper/bill';
import { missedTokensOf, pricedUsdOf } from '../stepper/judge/waste';
import { NO_USAGE, type Usage } from '../transcript';
import type { Profile } from './baseline-file';
import type { Observed } from './profiler';

/** Our count and the bill differ a little, so a read that comes this near is whole. */
const NEAR_SHARE = 0.95;
/** In the order in which a prompt has them. */
const BILLED_AS = ['cacheRead', 'cacheWrite1h', 'cacheWrite5m'] as const;

export interface Added {
  readonly costUsd: number | null;
}

export function followsPause({ waste }: Observed): boolean {
  return waste.some(({ cause }) => cause === 'ttl-expired');
}

/**
 * After a pause, a request could have read only what other conversations kept warm. This is what each such request
 * paid for that, because it no longer shares with them what it did in the baseline.
 */
export function lostAfterPauses(
  requests: readonly Observed[],
  now: Profile,
  before: Profile,
): (Added & { readonly request: Observed })[] {
  const sharedOf = ({ sharing }: Profile): Profile['sharing']['marked'] => sharing.all ?? sharing.marked;
  const sharedTokens = Math.min(sharedOf(before).cachedTokens, sharedOf(now).fixedTokens, now.cachedTokens);
  const longLivedTokens = Math.min(sharedTokens, before.longLivedTokens, now.longLivedTokens);
  return requests.flatMap((request, index) => {
    if (!followsPause(request)) return [];
    const { timeMs, model, usage, waste } = request;
    const idleSeconds = Math.abs((timeMs ?? 0) - (requests[index - 1]?.timeMs ?? Infinity)) / 1000;
    const { '5m': shortSeconds, '1h': longSeconds } = providerOf(model).lifetimeSeconds;
    const warmTokens = idleSeconds <= shortSeconds ? sharedTokens : idleSeconds <= longSeconds ? longLivedTokens : 0;
    if (usage.cacheRead >= warmTokens * NEAR_SHARE) return [];
    const [wastedUsd, share] = [pricedUsdOf(waste), (warmTokens - usage.cacheRead) / missedTokensOf(waste)];
    return { request, costUsd: wastedUsd && wastedUsd * Math.min(1, share) };
  });
}

/** What each request paid for `tokens` that stand `offsetTokens` into its prompt, where it may have read or written them. */
export function paidForText(requests: readonly Observed[], tokens: number, offsetTokens: number): Added[] {
  return requests.map(({ model, usage }) => {
    let endTokens = 0;
    const kind: keyof Usage = BILLED_AS.find((each) => (endTokens += usage[each]) > offsetTokens) ?? 'input';
    return { costUsd: costOf(model, { ...NO_USAGE, [kind]: tokens })?.input ?? null };
  });
}

/** The part of a cost that is new, where the baseline had its cause too at a lower rate. */
export function beyondBaseline(parts: readonly Added[], rate: number, earlierRate: number): Added {
  const usd = pricedUsdOf(parts);
  return { costUsd: usd && usd * (1 - earlierRate / rate) };
}
