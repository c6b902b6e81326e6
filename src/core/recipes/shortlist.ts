import type { Candidate, Recommendation } from './recommend';
import { LEAST_SAVING_SHARE } from './repairs/repairs';

/** Nobody would choose a row that costs more than this many times the best, which qualifies just as well. */
const MOST_TIMES_BEST = 2;

/**
 * The best, and the others that qualify and are a real choice beside it. Of rows that cost about the same, or are
 * sizes of one trim, a second is listed only if it keeps more. Cheapest first.
 */
export function shortlistOf({ best, baseline, candidates }: Recommendation): Candidate[] {
  if (!best) return [];
  const usdOf = ({ score }: Candidate): number => score.costUsd ?? score.leastCostUsd ?? Infinity;
  const keptOf = ({ score }: Candidate): number => score.recall?.kept ?? 0;
  const mostUsd = Math.min(usdOf(best) * MOST_TIMES_BEST, baseline.qualifies ? usdOf(baseline) : Infinity);
  const listed = [best];
  // Of rows that cost about the same, "change nothing" is the one to show.
  for (const row of [baseline, ...candidates]) {
    const isAlike = (other: Candidate): boolean =>
      Math.abs(usdOf(row) - usdOf(other)) <= usdOf(other) * LEAST_SAVING_SHARE ||
      (row.trims === other.trims && usdOf(other) < usdOf(row));
    const standsFor = (other: Candidate): boolean => isAlike(other) && keptOf(other) >= keptOf(row);
    if (row.qualifies && usdOf(row) <= mostUsd && !listed.some(standsFor)) listed.push(row);
  }
  return listed.sort((a, b) => usdOf(a) - usdOf(b));
}
