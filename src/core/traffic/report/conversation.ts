import type { Catalogue } from '../../providers/catalogue';
import { isSimulated } from '../../providers/model';
import { cachedTokens, NO_USAGE, promptTokens, type Ttl, TTL_SECONDS, type Usage } from '../../transcript';
import { rereadCostUsd, termsOf } from '../bill';
import { type Miss, PARTIAL_LOG_NOISE_TOKENS } from '../judge';
import { causeOfServerReason } from '../miss-cause';
import type { Entry } from './ledger';

export type Waste = Pick<Miss, 'cause' | 'missedTokens' | 'costUsd'>;

const LEAST_REQUESTS_FOR_GROWTH = 10;

export function contextOf({ request }: Entry): Usage {
  return request.reply?.bill?.context ?? NO_USAGE;
}

/** By entry. Where requests were not seen whole, a healthy one reads what the one before it cached. */
export function missesOf(entries: readonly Entry[], catalogue: Catalogue): (Waste | undefined)[] {
  let ttl: Ttl = '5m';
  return entries.map((entry, index) => {
    const previous = entries[index - 1];
    if (entry.seen || !previous) return entry.seen?.miss;
    const { request } = entry;
    const [before, usage, model] = [contextOf(previous), contextOf(entry), catalogue.resolve(request.model)];
    ttl = before.cacheWrite5m > 0 ? '5m' : before.cacheWrite1h > 0 ? '1h' : ttl;
    const droppedTokens = cachedTokens(before) - usage.cacheRead;
    const missedTokens = Math.min(droppedTokens, (cachedTokens(usage) || promptTokens(usage)) - usage.cacheRead);
    if (droppedTokens <= PARTIAL_LOG_NOISE_TOKENS || missedTokens <= 0 || !isSimulated(model)) return undefined;
    const hasLapsed = (request.timeMs ?? 0) - (previous.request.timeMs ?? Infinity) > TTL_SECONDS[ttl] * 1000;
    const isOtherModel = catalogue.resolve(previous.request.model).id !== model.id;
    const changed = isOtherModel ? 'model-changed' : causeOfServerReason(request.reply?.missReason);
    return {
      cause: request.followsCompaction ? 'compaction' : hasLapsed ? 'ttl-expired' : changed,
      missedTokens,
      costUsd: rereadCostUsd(model, usage, missedTokens, termsOf(request)),
    };
  });
}

/** What each request added to the one before. A trim or a rewind is no exchange. */
export function exchangeSizes(sizes: readonly number[]): number[] {
  return sizes.map((size, index) => size - (sizes[index - 1] ?? size)).filter((added) => added > 0);
}

/** The k in "cumulative input grows as requests to the power k", between halfway and the end: 1 is linear. */
export function growthExponent(sizes: readonly number[]): number | null {
  if (sizes.length < LEAST_REQUESTS_FOR_GROWTH) return null;
  const half = sizes.length >> 1;
  const [early, all] = [sumOf(sizes.slice(0, half)), sumOf(sizes)];
  return early > 0 ? Math.log(all / early) / Math.log(sizes.length / half) : null;
}

export function sumOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
