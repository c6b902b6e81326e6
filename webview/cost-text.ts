import { costText, formatUsd } from '../src/core';
import type { Score } from '../src/service/preview/views';

/** A cost, or its lower bound where only some calls have a price. */
export function boundedCostText(score: Pick<Score, 'costUsd' | 'stepwiseCostUsd' | 'leastCostUsd'>): string {
  return score.leastCostUsd === undefined ? costText(score) : `over ${formatUsd(score.leastCostUsd)}`;
}
