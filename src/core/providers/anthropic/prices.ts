import type { Model, Price } from '../model';
import type { PriceTerms } from '../provider';

const BATCH_FACTOR = 0.5;
const RESIDENCY_FACTOR = 1.1;
const FIRST_GENERATION_WITH_REGIONAL_PRICES = 4.5;
/** The last day on which every refusal before output is known to have been free. When that changed is not known. */
const ALL_REFUSALS_FREE_UNTIL = '2026-08-22T23:59:59Z';
const FREE: Price = { input: 0, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };

export function claudePriceOf(model: Model, promptSize: number, terms: PriceTerms): Price | null {
  if (terms.refusal === 'free' || (terms.refusal && isBefore(ALL_REFUSALS_FREE_UNTIL, terms))) return FREE;
  const { price: base, priceTiers } = model.earlierPrices.find(({ until }) => isBefore(until, terms)) ?? model;
  const price = priceTiers.findLast((tier) => promptSize > tier.abovePromptTokens)?.price ?? base;
  const atSpeed = runsFast(model, terms) ? model.fastPrice : base;
  if (!base || !price || !atSpeed) return null;
  const isRegional =
    (model.isRegional || terms.isRegional) && model.generation >= FIRST_GENERATION_WITH_REGIONAL_PRICES;
  const factor = (terms.isBatch ? BATCH_FACTOR : 1) * (terms.isUsOnly || isRegional ? RESIDENCY_FACTOR : 1);
  // Fast mode multiplies the cache prices and a long prompt's tier as it does the base price.
  const factorOf = (side: 'input' | 'output'): number =>
    atSpeed === base || base[side] === 0 ? factor : (factor * atSpeed[side]) / base[side];
  const inputFactor = factorOf('input');
  return {
    input: price.input * inputFactor,
    output: price.output * factorOf('output'),
    cacheWrite5m: price.cacheWrite5m * inputFactor,
    cacheWrite1h: price.cacheWrite1h * inputFactor,
    cacheRead: price.cacheRead * inputFactor,
  };
}

function runsFast({ isFast, fastModeIgnoredSince }: Model, terms: PriceTerms): boolean {
  const isIgnored = terms.isSpeedUnconfirmed && fastModeIgnoredSince && !isBefore(fastModeIgnoredSince, terms);
  return isFast || (terms.isFast === true && !isIgnored);
}

/** A call without a time is taken to be today's. */
function isBefore(date: string, { timeMs }: PriceTerms): boolean {
  return typeof timeMs === 'number' && timeMs < Date.parse(date);
}
