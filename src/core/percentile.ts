/** By nearest rank, so it is a value that occurred; 0 for an empty list. `share` is from 0 to 1. */
export function percentileOf(values: readonly number[], share: number): number {
  return percentileOfSorted(new Float64Array(values).sort(), share);
}

export function percentileOfSorted(sorted: Float64Array, share: number): number {
  return sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
}
