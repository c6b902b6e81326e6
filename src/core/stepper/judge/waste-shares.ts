import { type Miss, remedyOf } from './miss';
import { WASTE_CAUSES, type WasteCause } from './miss-cause';
import type { Step } from '../step';

/** What one cause cost in one call. */
export interface WasteShare {
  readonly cause: WasteCause;
  readonly missedTokens: number;
  readonly costUsd: number | null;
  /** The miss as if this were its only cause. Absent for what was sent again with no caching. */
  readonly miss?: Miss;
}

/** A miss is booked under each of its causes by that cause's share, as the report books it. */
export function wasteSharesOf({ miss, uncachedRepeat }: Pick<Step, 'miss' | 'uncachedRepeat'>): WasteShare[] {
  const shares: WasteShare[] = miss
    ? miss.causes.map(({ cause, missedTokens, costUsd, divergence }, rank) => ({
        cause,
        missedTokens,
        costUsd,
        miss: { ...miss, cause, missedTokens, costUsd, divergence, lead: rank === 0 ? miss.lead : undefined },
      }))
    : [];
  if (uncachedRepeat)
    shares.push({ cause: 'not-cached', missedTokens: uncachedRepeat.tokens, costUsd: uncachedRepeat.costUsd });
  return shares;
}

export function remedyOfShare({ cause, miss }: WasteShare, format: string): string {
  return miss ? remedyOf(miss.cause, miss, format) : WASTE_CAUSES[cause].remedy;
}
