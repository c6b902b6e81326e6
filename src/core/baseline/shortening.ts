// A window costs nothing until a conversation outgrows it, so how often it misses depends on the length of the tests.
import type { Profile } from './baseline-file';
import { isShortened, type Observed } from './observed';

/** Requests that come later in their conversations are counted with this one. */
const MOST_DEPTH = 40;

function rankOf({ depth }: Observed): number {
  return Math.min(depth, MOST_DEPTH) - 1;
}

/** Empty if no request was. */
export function shortenedSharesOf(requests: readonly Observed[]): number[] {
  if (!requests.some(isShortened)) return [];
  const length = requests.reduce((most, one) => Math.max(most, rankOf(one) + 1), 0);
  return Array.from({ length }, (_, rank) => {
    const own = requests.filter((one) => rankOf(one) === rank);
    return Number((own.filter(isShortened).length / (own.length || 1)).toFixed(2));
  });
}

/** How many of these requests the baseline's application would have shortened. */
export function expectedShortenedOf(requests: readonly Observed[], { shortenedShares }: Profile): number {
  return requests.reduce((sum, one) => sum + (shortenedShares[rankOf(one)] ?? 0), 0);
}
