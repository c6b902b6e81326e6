import data from './anthropic/models.json';
import type { Model, ModelFacts, Price } from './model';
import type { PriceTerms } from './provider';

export const CATALOGUE_DATE: string = data.asOf;

/** A call without a time is taken to be of today. */
export function isBefore(date: string, { timeMs }: PriceTerms, { todayMs }: Model): boolean {
  return (timeMs ?? todayMs) < Date.parse(date);
}

/** On the day of the call: the `base` price, and the `price` for a prompt of this size. */
export function listPricesOf(
  model: Model,
  promptTokens: number,
  terms: PriceTerms,
): { base: Price | null; price: Price | null } {
  const { price: base, priceTiers } = model.earlierPrices.find(({ until }) => isBefore(until, terms, model)) ?? model;
  return { base, price: priceTiers.findLast((tier) => promptTokens > tier.abovePromptTokens)?.price ?? base };
}

export function scaledPrice(price: Price, inputFactor: number, outputFactor = inputFactor): Price {
  return {
    input: price.input * inputFactor,
    output: price.output * outputFactor,
    cacheWrite5m: price.cacheWrite5m * inputFactor,
    cacheWrite1h: price.cacheWrite1h * inputFactor,
    cacheRead: price.cacheRead * inputFactor,
  };
}

/** US dollars per million tokens. */
export type Rates = readonly [input: number, read: number, output: number];

/** `writeFactors` multiply the input price. Past `longPromptTokens`, OpenAI and Google double the input side and add half to the output. */
export function pricesOf(
  [input, cacheRead, output]: Rates,
  longPromptTokens: number | undefined,
  [shortFactor, longFactor]: readonly [number, number] = [1, 1],
): Pick<ModelFacts, 'priceTiers'> & { readonly price: Price } {
  const price = { input, output, cacheWrite5m: input * shortFactor, cacheWrite1h: input * longFactor, cacheRead };
  const priceTiers = longPromptTokens
    ? [{ abovePromptTokens: longPromptTokens, price: scaledPrice(price, 2, 1.5) }]
    : [];
  return { price, priceTiers };
}
