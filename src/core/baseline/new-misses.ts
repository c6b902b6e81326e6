// Causes of misses that are new since the baseline, or more frequent.
import { groupBy } from '../group-by';
import { WASTE_CAUSES, type WasteCause } from '../stepper/judge/miss-cause';
import type { WasteShare } from '../stepper/judge/waste';
import { listOf } from '../wording';
import {
  type Added,
  addedText,
  beyondBaseline,
  followsPause,
  lostAfterPauses,
  mayHaveLostMore,
  savedByTrimming,
} from './added-cost';
import type { Stage } from './baseline-file';
import { CAUSES_OF_SHORTENING, type Observed } from './observed';
import { missesOf, opportunitiesIn } from './profiler';
import {
  type Regression,
  type Pair,
  cachesLastTurn,
  CHANCE_SHARE,
  LEAST_RISE,
  shareText,
  hasRisen,
  paidAgainText,
} from './pair';
import { isShortenedMore } from './shortening';

const LEAST_WASTED_SHARE = 0.01;
/** Pauses are the test's own, and lost breakpoints are found from the requests themselves. */
const UNCOMPARED_CAUSES = new Set<WasteCause>(['ttl-expired', 'not-cached']);
/** How a new conversation misses where its tenant's text differs from another's. */
const CAUSES_OF_TENANTS = new Set<WasteCause>(['system-changed', 'volatile-value']);
export const CAUSES_IN_HEAD = new Set<WasteCause>([...CAUSES_OF_TENANTS, 'tools-changed', 'tool-order-changed']);
const STAGE_NOUNS = { opening: 'new conversation', later: 'later request' } as const;

/** One cause that has become more frequent at one stage of a conversation. */
export interface NewMiss {
  readonly cause: WasteCause;
  readonly stage: Stage;
  readonly shares: readonly (WasteShare & { readonly request: Observed })[];
  /** The share of requests that have it, in this run and in the baseline. */
  readonly rate: number;
  readonly earlierRate: number;
  readonly countText: string;
  readonly earlierText: string | undefined;
}

export function newMissesOf(pair: Pair, stage: Stage): NewMiss[] {
  const { before, requests: all } = pair;
  // The baseline does not show what the application did in longer conversations than its own. Those only add to the price.
  const isComparable = ({ depth }: Observed): boolean => stage === 'opening' || depth <= before.longestConversation;
  const requests = all.filter(isComparable);
  const [now, earlier] = [missesOf(requests, stage), before.misses[stage]];
  // A repair may bring to light a smaller miss that the old one hid.
  if (earlier.opportunities === 0 || now.wastedShare <= earlier.wastedShare + LEAST_WASTED_SHARE) return [];
  const later = opportunitiesIn(requests, 'later');
  const isNarrower = stage === 'opening' || isShortenedMore(later, before, LEAST_RISE);
  const opportunities = opportunitiesIn(all, stage);
  const paid = opportunities.flatMap((request) =>
    request.waste.flatMap((share) => (share.missedTokens > 0 ? { ...share, request } : [])),
  );
  return [...groupBy(paid, ({ cause }) => cause)].flatMap(([cause, shares]) => {
    const payers = [...new Set(shares.map(({ request }) => request))];
    const [count, known] = [payers.filter(isComparable).length, earlier.causes[cause] ?? 0];
    // How often a new conversation meets a known miss depends on whom the tests play. `sharing` judges that.
    const isWorse =
      stage === 'opening' ? known === 0 : hasRisen(count, now.opportunities, known, earlier.opportunities);
    const isChance = cause === 'unexplained' && count <= requests.length * CHANCE_SHARE;
    const wasHidden = stage === 'opening' && pair.hasAddedTenants && CAUSES_OF_TENANTS.has(cause);
    const isKnownWindow =
      CAUSES_OF_SHORTENING.has(cause) && (known > 0 || count <= requests.length * CHANCE_SHARE) && !isNarrower;
    if (!isWorse || isChance || wasHidden || isKnownWindow || UNCOMPARED_CAUSES.has(cause)) return [];
    const countText = shareText(payers.length, opportunities.length, STAGE_NOUNS[stage]);
    const earlierText = known > 0 ? shareText(known, earlier.opportunities, STAGE_NOUNS[stage]) : undefined;
    const [rate, earlierRate] = [count / now.opportunities || 1, known / earlier.opportunities];
    return { cause, stage, shares, rate, earlierRate, countText, earlierText };
  });
}

/** Whether requests that come later in their conversations than any of the baseline's have waste. */
export function hasLaterWaste({ before, requests }: Pair): boolean {
  const later = requests.filter(({ depth }) => depth > before.longestConversation);
  return later.some(({ waste }) =>
    waste.some(({ cause, missedTokens }) => missedTokens > 0 && cause !== 'ttl-expired'),
  );
}

export function misses({ requests, now, before }: Pair, found: readonly NewMiss[]): Regression[] {
  // What keeps a new conversation from the shared text also keeps one from it that has paused.
  const missOf = (request: Observed): NewMiss | undefined => {
    const own = found.filter(({ cause }) => request.waste.some((share) => share.cause === cause));
    return own.find(({ stage }) => stage === request.stage) ?? own[0] ?? found.find(({ stage }) => stage === 'opening');
  };
  const byCause = groupBy(found, ({ cause }) => cause);
  const lost = lostAfterPauses(requests, now, before, [...byCause.keys()]);
  const afterPauses = groupBy(lost, ({ request }) => missOf(request));
  const [shortening] = found
    .filter(({ cause, stage }) => stage === 'later' && CAUSES_OF_SHORTENING.has(cause))
    .sort((a, b) => b.shares.length - a.shares.length);
  const addedBy = (miss: NewMiss): Added => {
    const inTime = miss.shares.filter(({ request }) => !followsPause(request));
    const saved = miss === shortening ? savedByTrimming(requests) : [];
    return beyondBaseline([...inTime, ...(afterPauses.get(miss) ?? []), ...saved], miss.rate, miss.earlierRate);
  };
  const beyond = requests.some(followsPause) ? ', beyond what its pauses would have cost anyway' : '';
  const rest = mayHaveLostMore(requests, before) ? `${beyond}, and perhaps more` : beyond;
  return [...byCause].map(([cause, own]) => {
    const shares = own.flatMap((each) => each.shares);
    const isPriced = cachesLastTurn(before) || !CAUSES_OF_SHORTENING.has(cause);
    const earlier = own.find(({ earlierText }) => earlierText)?.earlierText ?? 'none';
    const text = `${listOf(own.map(({ countText }) => countText))} ${paidAgainText(shares)}. The baseline had ${earlier}.${isPriced ? addedText(own.map(addedBy), rest) : ''}`;
    return { cause, text, remedy: WASTE_CAUSES[cause].remedy, example: shares[0]?.request };
  });
}
