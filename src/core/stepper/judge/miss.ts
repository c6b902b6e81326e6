import type { ProviderId } from '../../providers/provider';
import { providerNamed } from '../../providers/registry';
import type { Client, Ttl } from '../../transcript';
import { countOf, excerptOf, formatDuration, formatUsd, inSentence, listOf } from '../../wording';
import { changedFieldOf } from './changed-field';
import type { Divergence } from './divergence';
import { type Lead, LEADS } from './lead';
import { MISS_CAUSES, type MissCause, WASTE_CAUSES, type WasteCause } from './miss-cause';

/** One cause of a miss, with what repairing it would win back once the causes before it are repaired. */
export interface MissShare {
  readonly cause: MissCause;
  readonly missedTokens: number;
  readonly costUsd: number | null;
  /** Absent if nothing changed, or if the log does not show what did. */
  readonly divergence?: Divergence;
}

/** A miss without anything that holds text. */
export interface MissSummary {
  /** The first of `causes`. */
  readonly cause: MissCause;
  /** Tokens that an earlier call had cached and this one paid for again. */
  readonly missedTokens: number;
  /** What they cost beyond a read. */
  readonly costUsd: number | null;
  /**
   * Every cause that applies, as the cache meets them. A pause comes last beside a compaction, or if a change lost as
   * much. Their shares add up to the miss.
   */
  readonly causes: readonly MissShare[];
  /** The call that had cached them. */
  readonly parentIndex: number;
  readonly gapSeconds: number | null;
  /** The lifetime that they had been cached for. */
  readonly ttl: Ttl | undefined;
  /** Of the first cause. */
  readonly lead?: Lead;
  /** The log holds both requests whole, and what was cached is the same in each. */
  readonly isUnchanged?: boolean;
  /** The cache had expired, but a change would have lost as much, so no lifetime would have helped. */
  readonly isChangedToo?: boolean;
  /** Whose cache it was, where that is not Claude's. */
  readonly provider?: ProviderId;
}

export interface Miss extends MissSummary {
  /** Of the first cause. */
  readonly divergence?: Divergence;
  /** Those of the missed tokens that were not even written again, so that the next call pays for them too. */
  readonly uncachedTokens: number;
  readonly serverReason?: string;
}

export function summaryOfMiss({
  cause,
  missedTokens,
  costUsd,
  causes,
  parentIndex,
  gapSeconds,
  ttl,
  lead,
  isUnchanged,
  isChangedToo,
  provider,
}: MissSummary): MissSummary {
  const shares = causes.map((share) => ({
    cause: share.cause,
    missedTokens: share.missedTokens,
    costUsd: share.costUsd,
  }));
  return {
    cause,
    missedTokens,
    costUsd,
    causes: shares,
    parentIndex,
    gapSeconds,
    ttl,
    ...(lead && { lead }),
    ...(isUnchanged && { isUnchanged }),
    ...(isChangedToo && { isChangedToo }),
    ...(provider && { provider }),
  };
}

/** Whether the cache had expired, whatever else changed. A compaction that keeps a share would have missed anyway. */
export function hasExpired({ causes }: Pick<MissSummary, 'causes'>): boolean {
  return causes[0]?.cause !== 'compaction' && causes.some(({ cause }) => cause === 'ttl-expired');
}

export type MissSize = Pick<MissShare, 'missedTokens' | 'costUsd'>;

/** So many of the missed tokens, with their part of the cost. */
export function partOf({ missedTokens, costUsd }: MissSize, tokens: number): MissSize {
  return { missedTokens: tokens, costUsd: costUsd === null ? null : costUsd * (tokens / missedTokens) };
}

/** The same miss with a single cause. */
export function withOnlyCause<Kind extends MissSummary>(miss: Kind, cause: MissCause): Kind {
  const { missedTokens, costUsd, causes } = miss;
  return {
    ...miss,
    cause,
    lead: cause === miss.cause ? miss.lead : undefined,
    causes: [{ ...causes[0], cause, missedTokens, costUsd }],
  };
}

/** For a miss whose first cause is a pause: the change after it takes `changedTokens`, and the pause only the rest. */
export function withChangeFirst(miss: Miss, changedTokens: number): Miss {
  const [pause, change, ...others] = miss.causes;
  if (!pause || !change) return miss;
  const tokens = Math.min(changedTokens, miss.missedTokens);
  const causes = [
    { ...change, ...partOf(miss, tokens) },
    ...others,
    { ...pause, ...partOf(miss, miss.missedTokens - tokens) },
  ];
  return { ...miss, cause: change.cause, divergence: change.divergence, causes };
}

/** The causes of a miss in a few words. */
export function causesText({ causes, gapSeconds, lead }: MissSummary): string {
  const titles = causes.map(({ cause }, index) => {
    const { title } = MISS_CAUSES[cause];
    const pause = cause === 'ttl-expired' && gapSeconds ? ` after ${formatDuration(gapSeconds)}` : '';
    return (index === 0 ? title : inSentence(title)) + pause;
  });
  return listOf(titles) + (lead ? ` (${LEADS[lead.kind].title})` : '');
}

/** A miss in one line. */
export function missText(miss: MissSummary): string {
  const { missedTokens, costUsd } = miss;
  const price = costUsd === null ? '' : ` (${formatUsd(costUsd)})`;
  return `${causesText(miss)}: ${missedText(missedTokens, miss)} paid for again${price}`;
}

/**
 * "1,200 tokens", with "at most" where the vendor had promised no hit. An unexplained miss there may be sized by what
 * an earlier call had read, which is no upper bound.
 */
export function missedText(tokens: number, { provider, cause }: Pick<MissSummary, 'provider' | 'cause'>): string {
  const bound = cause === 'unexplained' ? 'about ' : 'at most ';
  return `${providerNamed(provider).bestCaseOf ? bound : ''}${countOf(tokens, 'token')}`;
}

/** What to do about a cause in general. It is in a vendor's own terms if all these misses are that vendor's. */
export function generalRemedyOf(
  cause: MissCause,
  misses: readonly Pick<MissSummary, 'provider' | 'isChangedToo'>[],
): string {
  if (cause === 'ttl-expired' && misses.length > 0 && misses.every(({ isChangedToo }) => isChangedToo))
    return 'A longer lifetime will not help until the change is repaired.';
  const remedies = new Set(misses.map(({ provider }) => providerNamed(provider).remedies?.[cause]));
  const [own] = remedies.size === 1 ? remedies : [];
  return own ?? MISS_CAUSES[cause].remedy;
}

const CLIENTS_OWN_DOING = 'The agent builds its requests itself. A shorter conversation makes such a miss cheaper.';

/** The leads that are in the hands of someone who only runs a client. */
const USERS_DOINGS = new Set<Lead['kind']>(['client-changed', 'instructions-edited', 'new-cache-key']);

/** What someone who only runs this client can do about a cause. */
export function clientRemedyOf(
  cause: WasteCause,
  client: Client | undefined,
  miss?: Partial<Pick<MissSummary, 'cause' | 'lead'>>,
): string | undefined {
  if (!client) return undefined;
  if (miss?.lead && miss.cause === cause && USERS_DOINGS.has(miss.lead.kind)) return LEADS[miss.lead.kind].remedy;
  const isNobodysDoing = cause === 'compaction' || cause === 'unexplained';
  return client.remedies[cause] ?? (isNobodysDoing ? MISS_CAUSES[cause].remedy : CLIENTS_OWN_DOING);
}

export function remedyOfWaste(cause: WasteCause, miss: MissSummary | undefined, client: Client | undefined): string {
  if (cause !== 'not-cached' && miss) return remedyOf(cause, miss, client);
  return clientRemedyOf(cause, client) ?? WASTE_CAUSES[cause].remedy;
}

/**
 * What to do about one cause of a miss. It never advises what would not help, has already
 * been done, or is not in the reader's hands.
 */
export function remedyOf(
  cause: MissCause,
  miss: Pick<MissSummary, 'gapSeconds' | 'ttl' | 'lead' | 'isUnchanged' | 'isChangedToo' | 'provider'> &
    Partial<Pick<Miss, 'cause' | 'divergence'>>,
  client?: Client,
): string {
  const { gapSeconds, ttl } = miss;
  const lead = cause === miss.cause ? miss.lead : undefined;
  const { markers, lifetimeSeconds, bestCaseOf } = providerNamed(miss.provider);
  const usual = generalRemedyOf(cause, [miss]);
  if (bestCaseOf && cause === 'unexplained') return usual;
  if (miss.isUnchanged && cause === 'unexplained' && (!lead || lead.kind === 'same-floor'))
    return 'What was cached is the same in both requests. If this repeats, look for a gateway that rewrites them, or that spreads them over several accounts or regions.';
  const forAgentUser = clientRemedyOf(cause, client, miss);
  if (lead && (!forAgentUser || cause === 'unexplained')) return LEADS[lead.kind].remedy;
  const field = cause === 'history-rewritten' && cause === miss.cause ? changedFieldOf(miss.divergence) : undefined;
  if (field && !forAgentUser)
    return `Keep the block's ${excerptOf(field, 40)} the same in every request: it is cached with the content.`;
  if (cause !== 'ttl-expired' || gapSeconds === null) return forAgentUser ?? usual;
  if (ttl === '1h' || gapSeconds > lifetimeSeconds['1h'])
    return `The pause was longer than any cache lasts. ${forAgentUser ?? 'Compact or trim the history before such a pause.'}`;
  if (miss.isChangedToo || !markers) return forAgentUser ?? usual;
  return (
    forAgentUser ??
    `The ${markers.longLifetimeText} would have outlasted this pause. Its writes cost more, so compare the two lifetimes first.`
  );
}
