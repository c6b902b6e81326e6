import type { Model, Price } from '../model';
import type { PriceTerms } from '../provider';

const BATCH_FACTOR = 0.5;
const RESIDENCY_FACTOR = 1.1;

export function claudePriceOf(model: Model, promptSize: number, terms: PriceTerms): Price | null {
  const { timeMs } = terms;
  const dated = model.earlierPrices.find(({ until }) => typeof timeMs === 'number' && timeMs < Date.parse(until));
  const { price: base, priceTiers } = dated ?? model;
  const price = priceTiers.findLast((tier) => promptSize > tier.abovePromptTokens)?.price ?? base;
  const fast = terms.isFast || model.isFast ? model.fastPrice : price;
  if (!price || !fast) return null;
  const isResident = terms.isUsOnly || (model.isRegional && model.generation >= 4.5);
  const factor = (terms.isBatch ? BATCH_FACTOR : 1) * (isResident ? RESIDENCY_FACTOR : 1);
  const cacheFactor = fast === price ? factor : (factor * fast.input) / price.input;
  return {
    input: fast.input * factor,
    output: fast.output * factor,
    cacheWrite5m: price.cacheWrite5m * cacheFactor,
    cacheWrite1h: price.cacheWrite1h * cacheFactor,
    cacheRead: price.cacheRead * cacheFactor,
  };
}
