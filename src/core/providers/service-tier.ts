import type { Bill } from '../transcript';

export type TierTerms = Pick<Bill, 'isFast' | 'isUltrafast' | 'isBatch'>;

/** What a service tier of OpenAI's or Google's means for the price. Vertex writes `ON_DEMAND_FLEX` for `flex`. */
export function termsOfTier(tier: unknown): TierTerms {
  const name = typeof tier === 'string' ? tier.toLowerCase().replace(/^(on_demand|service_tier)_/, '') : '';
  if (name === 'ultrafast') return { isFast: true, isUltrafast: true };
  if (name === 'priority' || name === 'fast') return { isFast: true };
  return name === 'flex' ? { isBatch: true } : {};
}

/** One name for each tier, however it was asked for. */
export function tierNameOf(tier: unknown): string {
  const { isUltrafast, isFast, isBatch } = termsOfTier(tier);
  return isUltrafast ? 'ultrafast' : isFast ? 'priority' : isBatch ? 'flex' : 'default';
}
