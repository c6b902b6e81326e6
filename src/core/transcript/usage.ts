import type { Ttl } from './block';

export interface Usage {
  /** The uncached remainder, whatever the source format calls input. */
  readonly input: number;
  readonly cacheWrite5m: number;
  readonly cacheWrite1h: number;
  readonly cacheRead: number;
  /** Absent where it is not known. */
  readonly output?: number;
}

export const NO_USAGE: Usage = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };

export function writtenTokens(usage: Usage): number {
  return usage.cacheWrite5m + usage.cacheWrite1h;
}

/** What is in the cache once the request is done. */
export function cachedTokens(usage: Usage): number {
  return usage.cacheRead + writtenTokens(usage);
}

export function promptTokens(usage: Usage): number {
  return usage.input + cachedTokens(usage);
}

/** The share of prompt tokens that were read from the cache; null without any. */
export function hitRate(usage: Usage): number | null {
  return promptTokens(usage) === 0 ? null : usage.cacheRead / promptTokens(usage);
}

/** Spelt out, since a spread that adds a field is slow, and a replay does this for every call. */
export function withOutput({ input, cacheWrite5m, cacheWrite1h, cacheRead }: Usage, output: number | undefined): Usage {
  return { input, cacheWrite5m, cacheWrite1h, cacheRead, output };
}

export function addUsage(first: Usage, second: Usage): Usage {
  const sum = {
    input: first.input + second.input,
    cacheWrite5m: first.cacheWrite5m + second.cacheWrite5m,
    cacheWrite1h: first.cacheWrite1h + second.cacheWrite1h,
    cacheRead: first.cacheRead + second.cacheRead,
    output: (first.output ?? 0) + (second.output ?? 0),
  };
  if (first.output !== undefined || second.output !== undefined) return sum;
  return { input: sum.input, cacheWrite5m: sum.cacheWrite5m, cacheWrite1h: sum.cacheWrite1h, cacheRead: sum.cacheRead };
}

export function sumUsage(usages: readonly Usage[]): Usage {
  return usages.reduce(addUsage, NO_USAGE);
}

/** The lifetime of the last entry that this usage wrote. In a prompt, the shorter lifetime comes last. */
export function lastWrittenTtl(usage: Usage | null | undefined): Ttl | undefined {
  return usage?.cacheWrite5m ? '5m' : usage?.cacheWrite1h ? '1h' : undefined;
}
