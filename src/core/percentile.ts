/** By nearest rank, so it is a value that occurred; 0 for an empty list. `share` is from 0 to 1. */
export function percentileOf(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? 0;
}
