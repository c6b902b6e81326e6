import { formatUsd, type Spend } from '../core';

/** The waste of one row. $0.00 is an all-clear, so it needs a price for the row and a verdict on every request. */
export function wasteCellOf({ wasteUsd, costUsd, requests, unjudgedRequests }: Spend): string {
  if (wasteUsd > 0) return formatUsd(wasteUsd);
  if (unjudgedRequests >= requests && requests > 0) return 'not judged';
  if (costUsd === null) return formatUsd(null);
  return unjudgedRequests > 0 ? 'none seen' : formatUsd(0);
}
