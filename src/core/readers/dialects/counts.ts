import { asCount, asNumber, type Bill, type BilledCall, type Usage } from '../../transcript';
import { billOfCounts } from './converted';

/** Token counts as a file writes them. One that it does not record is left out. */
export interface Counts {
  readonly input: unknown;
  readonly read?: unknown;
  readonly written?: unknown;
  readonly written1h?: unknown;
  readonly output: unknown;
}

/**
 * `meaning` says what the format calls input: the `whole` prompt, or the `uncached` remainder. A figure that is smaller than
 * the cached tokens cannot be the whole. All zeros stand for a call that was never answered, so they give no bill.
 */
export function billOf(counts: Counts, meaning: 'whole' | 'uncached'): Bill | undefined {
  const [input, read, written] = [counts.input, counts.read, counts.written].map(asCount);
  const cached = sumOf(read, written);
  if (input === undefined || sumOf(input, cached, counts.output) === 0) return undefined;
  const bill = billOfCounts({ ...counts, prompt: meaning === 'whole' && input >= cached ? input : input + cached });
  return bill && written === undefined ? { ...bill, unrecorded: read === undefined ? 'cache' : 'writes' } : bill;
}

export function sumOf(...counts: unknown[]): number {
  return counts.reduce<number>((sum, count) => sum + (asCount(count) ?? 0), 0);
}

/** The sum of the costs that a file states. Subscriptions and unpriced models are written as zero, which says nothing. */
export function statedUsd(costs: readonly unknown[]): number | undefined {
  return costs.reduce<number>((sum, cost) => sum + Math.max(0, asNumber(cost) ?? 0), 0) || undefined;
}

/** Whole numbers in the proportions of `weights`, which add up to `total`. */
export function sharesOf(total: number, weights: readonly number[]): number[] {
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  let [reached, given] = [0, 0];
  return weights.map((weight) => {
    const before = given;
    given = Math.round(total * ((reached += weight) / whole));
    return given - before;
  });
}

/** A damaged file may claim any number of calls. */
const MOST_SHARES = 1000;

/** A total over several calls. It is billed in equal parts, or it would be priced as one very long prompt. */
export function spreadOver(callCount: number, bill: Bill): Bill {
  const weights = Array.from({ length: Math.min(MOST_SHARES, Math.max(1, Math.floor(callCount))) }, () => 1);
  const columns = Object.entries<number>({ ...bill.usage }).map(([key, sum]) => [key, sharesOf(sum, weights)] as const);
  const shareAt = (index: number): Usage => ({
    ...bill.usage,
    ...Object.fromEntries(columns.map(([key, shares]) => [key, shares[index]])),
  });
  return { ...bill, context: shareAt(0), calls: weights.map((_, index): BilledCall => ({ usage: shareAt(index) })) };
}
