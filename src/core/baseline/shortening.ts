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

/** Whether more of these requests are shortened than the baseline's application would have, by more than chance. */
export function isShortenedMore(
  requests: readonly Observed[],
  { shortenedShares }: Profile,
  leastRise: number,
): boolean {
  const shares = requests.map((one) => shortenedShares[rankOf(one)] ?? 0);
  const expected = shares.reduce((sum, share) => sum + share, 0);
  // Tool calls and long messages move the request at which a window fills. Both runs have that spread.
  const spread = Math.sqrt(2 * shares.reduce((sum, share) => sum + share * (1 - share), 0));
  return requests.filter(isShortened).length > Math.max(expected * leastRise, expected + 2 * spread);
}
