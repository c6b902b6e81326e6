import { countOf, formatCount } from '../../wording';
import type { Miss, MissShare, MissSummary } from './miss';
import type { WasteCause } from './miss-cause';
import type { UncachedRepeat } from './uncached-repeat';

/** Why the log does not show whether a call wasted anything. */
const BLIND_SPOTS = {
  'no-messages': 'the log has usage but no messages',
  'no-cache-use': 'the log does not record all use of the cache',
  'unknown-cache': "the model's cache rules are not known",
  'no-promise': 'nothing was read, but the vendor promises no hit',
} as const;

export type BlindSpot = keyof typeof BLIND_SPOTS;

/** What one cause cost in one call. */
export interface WasteShare {
  readonly cause: WasteCause;
  readonly missedTokens: number;
  readonly costUsd: number | null;
}

/** What a call paid for again. It holds no text, and every total of waste is a sum of these. */
export interface Waste {
  /** A compaction is listed, but is meant to cost a miss, so the figures below leave it out. */
  readonly shares: readonly WasteShare[];
  readonly tokens: number;
  /** Null if there is waste and its price is not known. */
  readonly costUsd: number | null;
  /** Set if none was found because none could be. */
  readonly blindSpot?: BlindSpot;
}

/** What the judge says of a call. */
export interface Verdict {
  readonly miss: MissSummary | undefined;
  readonly uncachedRepeat: UncachedRepeat | undefined;
  readonly waste: Waste;
}

export const NO_WASTE: Waste = { shares: [], tokens: 0, costUsd: 0 };

export function isWaste({ cause }: Pick<WasteShare, 'cause'>): boolean {
  return cause !== 'compaction';
}

/** Of a pause and a change, one that costs nothing is only named beside the other, and is no miss of its own. */
export function countedCausesOf(miss: MissSummary | undefined): MissShare[] {
  const isCounted = ({ cause, missedTokens }: MissShare): boolean =>
    missedTokens > 0 || (cause !== 'ttl-expired' && miss?.cause !== 'ttl-expired');
  return miss?.causes.filter(isCounted) ?? [];
}

export function wasteFrom(
  miss: MissSummary | undefined,
  repeat: UncachedRepeat | undefined,
  blindSpot?: BlindSpot,
): Waste {
  if (!miss && !repeat) return blindSpot ? { ...NO_WASTE, blindSpot } : NO_WASTE;
  const shares = countedCausesOf(miss).map(({ cause, missedTokens, costUsd }): WasteShare => ({
    cause,
    missedTokens,
    costUsd,
  }));
  if (repeat) shares.push({ cause: 'not-cached', missedTokens: repeat.tokens, costUsd: repeat.costUsd });
  const wasted = shares.filter(isWaste);
  return { shares, tokens: missedTokensOf(wasted), costUsd: pricedUsdOf(wasted) };
}

export function missedTokensOf(shares: readonly WasteShare[]): number {
  return shares.reduce((sum, { missedTokens }) => sum + missedTokens, 0);
}

/** The sum of the costs that are known; null only if there are some and none is known. */
export function pricedUsdOf(parts: readonly { readonly costUsd?: number | null }[]): number | null {
  let usd = parts.length === 0 ? 0 : null;
  for (const { costUsd } of parts) if (typeof costUsd === 'number') usd = (usd ?? 0) + costUsd;
  return usd;
}

/** The miss as if this were its only cause, for showing what changed. Undefined for what was sent again with no caching. */
export function missOfShare(miss: Miss | undefined, rank: number): Miss | undefined {
  const share = countedCausesOf(miss)[rank];
  if (!miss || !share) return undefined;
  return { ...miss, ...share, divergence: share.divergence, lead: share === miss.causes[0] ? miss.lead : undefined };
}

/** The waste of many calls. */
export interface WasteTotal {
  /** Of the calls that have a price. Null if there is waste and none of it has one. */
  readonly costUsd: number | null;
  readonly wastefulRequests: number;
  readonly unjudgedRequests: number;
  /** How many could not be judged, and why, as a sentence. While it is set, no view may give an all-clear. */
  readonly unjudgedText: string | undefined;
}

/** With `requests`, the calls that have no waste may be left out. */
export function totalWasteOf(calls: readonly Pick<Verdict, 'waste'>[], requests = calls.length): WasteTotal {
  const wasteful = calls.flatMap(({ waste }) => (waste.tokens > 0 ? waste : []));
  const blindSpots = calls.flatMap(({ waste }) => waste.blindSpot ?? []);
  return {
    costUsd: pricedUsdOf(wasteful),
    wastefulRequests: wasteful.length,
    unjudgedRequests: blindSpots.length,
    unjudgedText: unjudgedTextOf(blindSpots, blindSpots.length, requests),
  };
}

export function unjudgedTextOf(blindSpots: readonly BlindSpot[], count: number, requests: number): string | undefined {
  if (count === 0) return undefined;
  const reasons = [...new Set(blindSpots)].map((spot) => BLIND_SPOTS[spot]).join('; ');
  return `Waste cannot be judged in ${formatCount(count)} of ${countOf(requests, 'request')}: ${reasons}.`;
}
