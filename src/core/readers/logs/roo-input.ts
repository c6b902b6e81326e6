// Under the anthropic protocol, later versions of Roo count the cache in `tokensIn`, and no entry names its version.
import { asNumber, type JsonObject } from '../../transcript';
import { sumOf } from '../dialects/counts';

export type InputMeaning = 'whole' | 'uncached';

/** Claude's prices, as multiples of its price for input. */
const [WRITE_RATIO, OUTPUT_RATIO, READ_RATIOS] = [1.25, 5, [0.1, 0.05, 0.025]];

/**
 * What `tokensIn` means, if this entry's figures show it. Each meaning is tried against the entry's `cost`: the right one
 * implies a price per million tokens that is a whole number of cents.
 */
export function inputMeaningOf(details: JsonObject): InputMeaning | undefined {
  const { tokensIn, tokensOut, cacheReads, cacheWrites, cost, apiProtocol } = details;
  const [input, cached] = [sumOf(tokensIn), sumOf(cacheReads, cacheWrites)];
  if (apiProtocol !== 'anthropic' || cached === 0) return undefined;
  if (input < cached) return 'uncached';
  const fitsCost = (uncached: number): boolean =>
    READ_RATIOS.some((readRatio) => {
      const weight =
        uncached + sumOf(cacheWrites) * WRITE_RATIO + sumOf(cacheReads) * readRatio + sumOf(tokensOut) * OUTPUT_RATIO;
      const centsPerMillion = ((asNumber(cost) ?? 0) * 1e8) / weight;
      return centsPerMillion >= 1 && Math.abs(centsPerMillion - Math.round(centsPerMillion)) < 1e-4;
    });
  if (fitsCost(input)) return 'uncached';
  return fitsCost(input - cached) ? 'whole' : undefined;
}
