// Bills, built from the token counts that other formats record.
import { asCount, asNumber, asObject, type Bill, type BilledCall, type JsonObject, type Usage } from '../../transcript';
import { termsOfTier } from '../../providers/service-tier';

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

/** `prompt` is the whole prompt, cached tokens included. Unlike `billOf`, it takes the counts as they stand. */
export function billOfCounts(counts: Omit<Counts, 'input'> & { readonly prompt: unknown }): Bill | undefined {
  const [prompt, cacheRead = 0, written = 0, written1h = 0, output] = [
    counts.prompt,
    counts.read,
    counts.written,
    counts.written1h,
    counts.output,
  ].map(asCount);
  if (prompt === undefined) return undefined;
  const cacheWrite5m = Math.max(0, written - written1h);
  const input = Math.max(0, prompt - cacheRead - cacheWrite5m - written1h);
  const usage = { input, cacheWrite5m, cacheWrite1h: written1h, cacheRead, ...(output !== undefined && { output }) };
  return { usage, calls: [{ usage }], context: usage, ...(counts.written1h === undefined && { lacksLifetimes: true }) };
}

/** Chat Completions, Responses, Codex and LiteLLM all count cached tokens as input. */
export function readOpenAiBill(value: unknown): Bill | undefined {
  const usage = asObject(value);
  const details = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  return billOfCounts({
    prompt: usage.prompt_tokens ?? usage.input_tokens,
    read: usage.cache_read_input_tokens || details.cached_tokens || usage.cached_input_tokens,
    written:
      usage.cache_creation_input_tokens ||
      details.cache_creation_tokens ||
      details.cache_write_tokens ||
      usage.cache_write_input_tokens,
    written1h:
      asObject(details.cache_creation_token_details).ephemeral_1h_input_tokens ??
      asObject(details.cache_write_tokens_details).ttl_12h_tokens,
    output: usage.completion_tokens ?? usage.output_tokens,
  });
}

/** The same, with the service tier that the response says it ran on. */
export function readOpenAiResponseBill({ usage, service_tier: tier }: JsonObject): Bill | undefined {
  const bill = readOpenAiBill(usage);
  return bill && { ...bill, ...termsOfTier(tier) };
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
