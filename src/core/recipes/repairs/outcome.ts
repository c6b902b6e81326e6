import type { Engine } from '../../engine';
import { groupBy } from '../../group-by';
import type { Arranged } from '../../policies/layers/arrange';
import type { Layout } from '../../providers/layout';
import type { Cache } from '../../providers/provider';
import { providerOf } from '../../providers/registry';
import { remembered } from '../../remembered';
import { costOf, termsOf } from '../../stepper/bill';
import { cachedTokens, type Call, type Usage } from '../../transcript';

/** A request as some steps leave it. */
export interface Laid extends Arranged {
  readonly call: Call;
  readonly layout: Layout;
  /** The cache that it goes to. */
  readonly cache: string;
  /** It warms the cache like any other, but its cost has no say in the choice. */
  readonly isHeldOut: boolean;
}

/** For each request, in tokens. */
export interface Outcome {
  readonly read: Float64Array;
  readonly cached: Float64Array;
}

/** What the requests cost with the markers that they have. */
export function usdAsLaid(laid: readonly Laid[], engine: Engine): number {
  let usd = 0;
  eachUsage(
    laid,
    ({ layout }) => layout,
    engine,
    (usage, { layout, call, isHeldOut }) => {
      if (!isHeldOut) usd += costOf(layout.model, usage, termsOf(call))?.input ?? 0;
    },
  );
  return usd;
}

function eachUsage(
  laid: readonly Laid[],
  layoutOf: (each: Laid, at: number) => Layout,
  { meter }: Engine,
  take: (usage: Usage, each: Laid, at: number) => void,
): void {
  const caches = new Map<string, Cache | undefined>();
  laid.forEach((each, at) => {
    if (!caches.has(each.cache)) caches.set(each.cache, providerOf(each.layout.model).createCache(meter.counter));
    const usage = caches.get(each.cache)?.send(layoutOf(each, at), each.call.timeMs).usage;
    if (usage) take(usage, each, at);
  });
}

export function outcomeOf(
  laid: readonly Laid[],
  layoutOf: (each: Laid, at: number) => Layout,
  engine: Engine,
): Outcome {
  const [read, cached] = [new Float64Array(laid.length), new Float64Array(laid.length)];
  eachUsage(laid, layoutOf, engine, (usage, _, at) => {
    read[at] = usage.cacheRead;
    cached[at] = cachedTokens(usage);
  });
  return { read, cached };
}

/** `long` are those of `all` that have the longer lifetime. */
export function usdOf(laid: readonly Laid[], long: readonly Outcome[], all: readonly Outcome[]): number {
  let usd = 0;
  for (const { indexes, usdOfMean } of priceGroupsOf(laid)) {
    let [total, cacheRead, cachedLong, cached] = [0, 0, 0, 0];
    for (const at of indexes) {
      let [read, end] = [0, 0];
      for (const outcome of all) {
        read = Math.max(read, outcome.read[at] as number);
        end = Math.max(end, outcome.cached[at] as number);
      }
      let longEnd = read;
      for (const outcome of long) longEnd = Math.max(longEnd, outcome.cached[at] as number);
      total += (laid[at] as Laid).layout.totalTokens;
      cacheRead += read;
      cachedLong += longEnd;
      cached += end;
    }
    const count = indexes.length;
    const [cacheWrite1h, cacheWrite5m] = [(cachedLong - cacheRead) / count, (cached - cachedLong) / count];
    usd +=
      count * usdOfMean({ input: (total - cached) / count, cacheWrite5m, cacheWrite1h, cacheRead: cacheRead / count });
  }
  return usd;
}

interface PriceGroup {
  readonly indexes: readonly number[];
  readonly usdOfMean: (usage: Usage) => number;
}

const priceGroups = new WeakMap<readonly Laid[], PriceGroup[]>();

/** Requests with the same prices cost what their mean does, so the bill is asked once for each group. */
function priceGroupsOf(laid: readonly Laid[]): PriceGroup[] {
  return remembered(priceGroups, laid, () => {
    const counted = [...laid.entries()].filter(([, { isHeldOut }]) => !isHeldOut);
    const byPrice = groupBy(counted, ([, { layout, call }]) =>
      JSON.stringify(providerOf(layout.model).priceOf(layout.model, layout.totalTokens, termsOf(call))),
    );
    return [...byPrice.values()].map((own) => {
      const [[, { layout, call }]] = own;
      const terms = termsOf(call);
      return { indexes: own.map(([at]) => at), usdOfMean: (usage) => costOf(layout.model, usage, terms)?.input ?? 0 };
    });
  });
}
