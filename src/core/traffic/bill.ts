import type { Catalogue } from '../providers/catalogue';
import type { Model, Price } from '../providers/model';
import { promptTokens, type Request, type Usage } from '../transcript';

const BATCH_FACTOR = 0.5;
const RESIDENCY_FACTOR = 1.1;
const WEB_SEARCH_USD = 0.01;

/** What moves a request off today's list price. */
export interface PriceTerms {
  readonly timeMs?: number | null;
  readonly isBatch?: boolean;
  readonly isFast?: boolean;
  readonly isUsOnly?: boolean;
}

/** In US dollars. */
export interface Cost {
  readonly read: number;
  readonly write: number;
  readonly uncached: number;
  /** The three above together. */
  readonly input: number;
  readonly output: number;
}

type Priced = Pick<Request, 'model' | 'timeMs' | 'params' | 'reply' | 'isBatch'>;

export function termsOf({ timeMs, params, reply, isBatch }: Priced): PriceTerms {
  const bill = reply?.bill;
  return {
    timeMs,
    isBatch: isBatch ?? bill?.isBatch,
    isFast: bill ? bill.isFast : params.speed === 'fast',
    isUsOnly: bill?.isUsOnly ?? params.inference_geo === 'us',
  };
}

/** The price that applies to a prompt of this size; null where none is known. */
export function priceOf(model: Model, promptSize: number, terms: PriceTerms = {}): Price | null {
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

export function costOf(model: Model, usage: Usage, terms?: PriceTerms): Cost | null {
  const price = priceOf(model, promptTokens(usage), terms);
  if (!price) return null;
  const read = (usage.cacheRead * price.cacheRead) / 1e6;
  const write = (usage.cacheWrite5m * price.cacheWrite5m + usage.cacheWrite1h * price.cacheWrite1h) / 1e6;
  const uncached = (usage.input * price.input) / 1e6;
  return { read, write, uncached, input: read + write + uncached, output: ((usage.output ?? 0) * price.output) / 1e6 };
}

/** Null if any part is unknown: a total that leaves something out would be wrong. */
export function sumCosts(costs: readonly (Cost | null)[]): Cost | null {
  const total = { read: 0, write: 0, uncached: 0, input: 0, output: 0 };
  for (const cost of costs) {
    if (!cost) return null;
    total.read += cost.read;
    total.write += cost.write;
    total.uncached += cost.uncached;
    total.input += cost.input;
    total.output += cost.output;
  }
  return total;
}

export function totalUsd(cost: Cost | null): number | null {
  return cost && cost.input + cost.output;
}

/** What the API billed for a request, each call at its own model. Web searches count as output. */
export function billedCost(request: Priced, catalogue: Catalogue): Cost | null {
  const bill = request.reply?.bill;
  if (!bill) return null;
  const terms = termsOf(request);
  const cost = sumCosts(
    bill.calls.map(({ model, usage }) => costOf(catalogue.resolve(model ?? request.model), usage, terms)),
  );
  return cost && { ...cost, output: cost.output + (bill.webSearches ?? 0) * WEB_SEARCH_USD };
}

/** What a request paid beyond the read price for `tokens` that it could have read from the cache. */
export function rereadCostUsd(model: Model, usage: Usage, tokens: number, terms?: PriceTerms): number | null {
  const price = priceOf(model, promptTokens(usage), terms);
  if (!price) return null;
  // In a prompt, one-hour writes come first, then five-minute writes, then the uncached rest.
  const at1h = Math.min(tokens, usage.cacheWrite1h);
  const at5m = Math.min(tokens - at1h, usage.cacheWrite5m);
  const paid = at1h * price.cacheWrite1h + at5m * price.cacheWrite5m + (tokens - at1h - at5m) * price.input;
  return (paid - tokens * price.cacheRead) / 1e6;
}
