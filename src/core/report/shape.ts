import type { Group } from '../group-by';
import { percentileOfSorted } from '../percentile';
import { promptSizesOf, type Run } from './run';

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

export function trafficShapeOf(conversations: readonly Group<Run>[]): TrafficShape {
  const all = conversations.map((runs) => ({ first: runs[0], sizes: promptSizesOf(runs) }));
  // One-off calls, such as those for titles, can outnumber the conversations and would pass for the typical one.
  const ongoing = all.filter(({ sizes }) => sizes.length > 1);
  const typical = ongoing.length > 0 ? ongoing : all;
  // Even the smallest prompt of a resumed conversation holds history.
  const fresh = typical.filter(({ first }) => !first.conversation.inherits);
  const overheads = (fresh.length > 0 ? fresh : typical).map(
    ({ first, sizes }) => first.overheadTokens ?? sizes.reduce((a, b) => Math.min(a, b)),
  );
  return {
    turns: spreadOf(typical.map(({ sizes }) => sizes.length)),
    tokensPerExchange: spreadOf(exchangeSizesOf(typical.map(({ sizes }) => sizes))),
    overheadTokens: spreadOf(overheads)?.median ?? null,
    growthExponent: spreadOf(typical.flatMap(({ sizes }) => growthExponent(sizes) ?? []))?.median ?? null,
  };
}

/** What each request added to the one before. A trim or a rewind is no exchange. */
function exchangeSizesOf(conversations: readonly Float64Array[]): number[] {
  const exchanges: number[] = [];
  for (const sizes of conversations)
    for (let index = 1; index < sizes.length; index++) {
      const added = (sizes[index] as number) - (sizes[index - 1] as number);
      if (added > 0) exchanges.push(added);
    }
  return exchanges;
}

/** The k in "cumulative input grows as requests to the power k", between halfway and the end: 1 is linear. */
function growthExponent(sizes: Float64Array): number | null {
  if (sizes.length < LEAST_REQUESTS_FOR_GROWTH) return null;
  const half = sizes.length >> 1;
  const [early, all] = [sumOf(sizes.subarray(0, half)), sumOf(sizes)];
  return early > 0 ? Math.log(all / early) / Math.log(sizes.length / half) : null;
}

function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] as number;
  return sum;
}

function spreadOf(values: readonly number[]): Spread | null {
  if (values.length === 0) return null;
  const sorted = new Float64Array(values).sort();
  const mean = Math.round(sumOf(sorted) / values.length);
  return { median: percentileOfSorted(sorted, 0.5), p90: percentileOfSorted(sorted, 0.9), mean };
}
