// The only code that multiplies tokens by prices.
import type { Catalogue } from '../providers/catalogue';
import type { Breakpoint, Layout } from '../providers/layout';
import type { Model } from '../providers/model';
import type { PriceTerms } from '../providers/provider';
import { providerOf } from '../providers/registry';
import { type Call, NO_USAGE, promptTokens, type Usage } from '../transcript';
import { termsOfTier } from '../providers/service-tier';

/** In US dollars. */
export interface Cost {
  readonly read: number;
  readonly write: number;
  readonly uncached: number;
  /** The three above together. */
  readonly input: number;
  readonly output: number;
}

export function termsOf({ timeMs, request: { params, native }, reply, isBatch, endpoint }: Call): PriceTerms {
  const bill = reply?.bill;
  const tier = bill ?? termsOfTier(native?.params.service_tier);
  return {
    timeMs,
    isBatch: isBatch ?? tier.isBatch,
    isFast: tier.isFast ?? (bill ? undefined : params.speed === 'fast'),
    isUltrafast: tier.isUltrafast,
    isSpeedUnconfirmed: !bill,
    isRegional: endpoint?.startsWith('regional'),
    refusal: bill?.calls.at(-1)?.refusal,
    isUsOnly: bill?.isUsOnly ?? params.inference_geo === 'us',
  };
}

/** The terms of a call, for pricing others like it. That it was refused says nothing of them. */
function usualTerms(terms: PriceTerms): PriceTerms {
  return { ...terms, refusal: undefined };
}

export function costOf(model: Model, usage: Usage, terms: PriceTerms = {}): Cost | null {
  return costWithin(promptTokens(usage), model, usage, terms);
}

/** Prices a part of a prompt. The size of the whole decides the price. */
function costWithin(wholeTokens: number, model: Model, usage: Usage, terms: PriceTerms): Cost | null {
  const price = providerOf(model).priceOf(model, wholeTokens, terms);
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

export function sumKnown(amounts: readonly (number | null)[]): number | null {
  return amounts.reduce<number | null>((sum, amount) => (sum === null || amount === null ? null : sum + amount), 0);
}

/** What one model was paid for its part in a call. */
export interface Charge {
  readonly model: Model;
  readonly usage: Usage;
  readonly cost: Cost | null;
}

/** What the API billed for a call. An advisor or a fallback is a charge of its own; web searches count as output. */
export function chargesOf(call: Call, catalogue: Catalogue): Charge[] {
  const bill = call.reply?.bill;
  const terms = termsOf(call);
  const { model: asked, profile } = call.request;
  return (bill?.calls ?? []).map(({ model: written = asked, usage, refusal }, index, all) => {
    const model = catalogue.resolve(written, written === asked ? profile : undefined);
    const cost = costOf(model, usage, { ...terms, refusal });
    const searchUsd = index === all.length - 1 ? (bill?.webSearches ?? 0) * providerOf(model).webSearchUsd : 0;
    return { model, usage, cost: cost && searchUsd > 0 ? { ...cost, output: cost.output + searchUsd } : cost };
  });
}

/** What a call paid beyond the read price for `tokens` that it could have read from the cache. */
export function missCostUsd(model: Model, usage: Usage, tokens: number, terms: PriceTerms): number | null {
  // In a prompt, one-hour writes come first, then five-minute writes, then the uncached rest.
  const cacheWrite1h = Math.min(tokens, usage.cacheWrite1h);
  const cacheWrite5m = Math.min(tokens - cacheWrite1h, usage.cacheWrite5m);
  const paid = { input: tokens - cacheWrite1h - cacheWrite5m, cacheWrite5m, cacheWrite1h, cacheRead: 0 };
  return extraUsd(promptTokens(usage), model, paid, { ...NO_USAGE, cacheRead: tokens }, terms);
}

/** How much more a part of a prompt of `wholeTokens` costs when it is billed as `usage` than as `other`. */
export function extraUsd(
  wholeTokens: number,
  model: Model,
  usage: Usage,
  other: Usage,
  terms: PriceTerms,
): number | null {
  const [own, others] = [costWithin(wholeTokens, model, usage, terms), costWithin(wholeTokens, model, other, terms)];
  return own && others && own.input - others.input;
}

/** What it costs to send the prefix that ends at a breakpoint, in each state that the cache can be in. */
export interface PrefixCost {
  /** To a cold cache: each part is written for the lifetime of its own breakpoint. */
  readonly writeUsd: number;
  readonly readUsd: number;
  readonly uncachedUsd: number;
}

export function prefixCostOf(layout: Layout, breakpoint: Breakpoint, terms: PriceTerms): PrefixCost | null {
  const { model, breakpoints, totalTokens } = layout;
  const tokens = breakpoint.slot.endTokens;
  const upToHere = {
    ...layout,
    breakpoints: breakpoints.slice(0, breakpoints.indexOf(breakpoint) + 1),
    totalTokens: tokens,
  };
  const cold = providerOf(model).createCache()?.send(upToHere, null).usage;
  const [write, read, uncached] = [cold, { ...NO_USAGE, cacheRead: tokens }, { ...NO_USAGE, input: tokens }].map(
    (usage) => usage && costWithin(totalTokens, model, usage, usualTerms(terms)),
  );
  return write && read && uncached ? { writeUsd: write.input, readUsd: read.input, uncachedUsd: uncached.input } : null;
}

/** After how many requests reading `freedTokens` fewer makes up for a miss. Null without a price. */
export function paybackRequests(
  { model, totalTokens }: Layout,
  terms: PriceTerms,
  missUsd: number | null,
  freedTokens: number,
): number | null {
  const saved = costWithin(totalTokens, model, { ...NO_USAGE, cacheRead: freedTokens }, usualTerms(terms));
  if (!saved || missUsd === null) return null;
  return freedTokens > 0 ? Math.ceil(missUsd / saved.input) : Infinity;
}
