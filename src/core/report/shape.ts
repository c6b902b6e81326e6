import type { Group } from '../group-by';
import { promptTokens } from '../transcript';
import { percentileOf } from '../percentile';
import type { Booking } from './ledger';

const LEAST_REQUESTS_FOR_GROWTH = 10;

export interface Spread {
  readonly median: number;
  readonly p90: number;
  readonly mean: number;
}

export interface TrafficShape {
  /** Requests in a conversation. Here and below, one-off calls count only if there is nothing else. */
  readonly turns: Spread | null;
  readonly tokensPerExchange: Spread | null;
  /** The median conversation's tools and system; where a log lacks them, its smallest prompt. */
  readonly overheadTokens: number | null;
  /** Of the median conversation of ten requests or more: 1 is linear growth of cumulative input, 2 quadratic. */
  readonly growthExponent: number | null;
}

export function trafficShapeOf(conversations: readonly Group<Booking>[]): TrafficShape {
  // One-off calls, such as those for titles, can outnumber the conversations and would pass for the typical one.
  const ongoing = conversations.filter(({ length }) => length > 1);
  const typical = ongoing.length > 0 ? ongoing : conversations;
  const sizes = typical.map((conversation) => conversation.map(({ bill }) => promptTokens(bill.context)));
  // Even the smallest prompt of a resumed conversation holds history.
  const hasFresh = typical.some(([first]) => !first.conversation.inherits);
  const overheads = typical.flatMap(([first], index) =>
    hasFresh && first.conversation.inherits
      ? []
      : (first.overheadTokens ?? (sizes[index] ?? []).reduce((a, b) => Math.min(a, b))),
  );
  return {
    turns: spreadOf(sizes.map(({ length }) => length)),
    tokensPerExchange: spreadOf(sizes.flatMap(exchangeSizes)),
    overheadTokens: spreadOf(overheads)?.median ?? null,
    growthExponent: spreadOf(sizes.flatMap((own) => growthExponent(own) ?? []))?.median ?? null,
  };
}

/** What each request added to the one before. A trim or a rewind is no exchange. */
function exchangeSizes(sizes: readonly number[]): number[] {
  return sizes.map((size, index) => size - (sizes[index - 1] ?? size)).filter((added) => added > 0);
}

/** The k in "cumulative input grows as requests to the power k", between halfway and the end: 1 is linear. */
function growthExponent(sizes: readonly number[]): number | null {
  if (sizes.length < LEAST_REQUESTS_FOR_GROWTH) return null;
  const half = sizes.length >> 1;
  const [early, all] = [sumOf(sizes.slice(0, half)), sumOf(sizes)];
  return early > 0 ? Math.log(all / early) / Math.log(sizes.length / half) : null;
}

function sumOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

function spreadOf(values: readonly number[]): Spread | null {
  return values.length === 0
    ? null
    : {
        median: percentileOf(values, 0.5),
        p90: percentileOf(values, 0.9),
        mean: Math.round(sumOf(values) / values.length),
      };
}
