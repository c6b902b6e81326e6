import type { Model, Price } from '../model';
import { isBefore, listPricesOf, scaledPrice } from '../list-price';
import type { PriceTerms } from '../provider';

const BATCH_FACTOR = 0.5;
const RESIDENCY_FACTOR = 1.1;
const FIRST_GENERATION_WITH_REGIONAL_PRICES = 4.5;
/** The last day on which every refusal before output is known to have been free. When that changed is not known. */
const ALL_REFUSALS_FREE_UNTIL = '2026-08-22T23:59:59Z';
const FREE: Price = { input: 0, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };

export function claudePriceOf(model: Model, promptSize: number, terms: PriceTerms): Price | null {
  if (terms.refusal === 'free' || (terms.refusal && isBefore(ALL_REFUSALS_FREE_UNTIL, terms, model))) return FREE;
  const { base, price } = listPricesOf(model, promptSize, terms);
  const atSpeed = runsFast(model, terms) ? model.fastPrice : base;
  if (!base || !price || !atSpeed) return null;
  const isRegional =
    (model.isRegional || terms.isRegional) && model.generation >= FIRST_GENERATION_WITH_REGIONAL_PRICES;
  const factor = (terms.isBatch ? BATCH_FACTOR : 1) * (terms.isUsOnly || isRegional ? RESIDENCY_FACTOR : 1);
  if (factor === 1 && atSpeed === base) return price;
  // Fast mode multiplies the cache prices and a long prompt's tier as it does the base price.
  const factorOf = (side: 'input' | 'output'): number =>
    atSpeed === base || base[side] === 0 ? factor : (factor * atSpeed[side]) / base[side];
  return scaledPrice(price, factorOf('input'), factorOf('output'));
}

function runsFast(model: Model, terms: PriceTerms): boolean {
  const { isFast, fastModeIgnoredSince } = model;
  const isIgnored = terms.isSpeedUnconfirmed && fastModeIgnoredSince && !isBefore(fastModeIgnoredSince, terms, model);
  return isFast || (terms.isFast === true && !isIgnored);
}
