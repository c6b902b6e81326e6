import { cachedTokens, startOrder, textOf } from '../transcript';
import { type Divergence, firstDivergence, textChange } from './divergence';
import { type Miss, missAfter } from './judge';
import type { MissCause } from './miss-cause';
import type { SimulatedRequest } from './step';

/** How many earlier requests one that continues none of them is compared with. */
const RECENT_REQUESTS = 32;
/** Below this share of what the earlier one cached, two requests belong to different work. */
const RELATED_SHARE = 0.7;
const LEAST_SHARED_TOKENS = 200;
const SIDE_CALL_CAUSES = new Set<MissCause>(['model-changed', 'tools-changed', 'system-changed']);

/** By request index. Logs interleave conversations, so each request is judged against its nearest relative. */
export function findMisses(requests: readonly SimulatedRequest[]): Map<number, Miss> {
  const misses = new Map<number, Miss>();
  const parentOf = ({ link }: SimulatedRequest): SimulatedRequest | undefined => requests[link?.previousIndex ?? -1];
  const recent: SimulatedRequest[] = [];
  const continued = new Set<number>();
  for (const index of startOrder(requests.map(({ layout }) => layout.request))) {
    const request = requests[index] as SimulatedRequest;
    let previous = parentOf(request);
    const earlier = previous && parentOf(previous);
    // The conversation goes on from before a detour with another head.
    if (previous && earlier && !sharesHead(previous, request) && sharesHead(earlier, request)) previous = earlier;
    const miss = previous ? missAfter(previous, request) : missAmong(recent, request);
    if (miss) misses.set(index, miss);
    if (previous && sharesHead(previous, request)) continued.add(previous.index);
    if (!request.layout.request.isPartial && request.usage && cachedTokens(request.usage) > 0) recent.unshift(request);
    recent.length = Math.min(recent.length, RECENT_REQUESTS);
  }
  for (const [index, miss] of misses) {
    // A conversation that goes on reads its own breakpoint, whatever its opening shares with another's.
    if (miss.cause === 'volatile-breakpoint' && continued.has(index) && requests[miss.previousIndex]?.link)
      misses.delete(index);
    const isSideCall =
      continued.has(miss.previousIndex) &&
      !continued.has(index) &&
      requests[index]?.link &&
      miss.divergence &&
      !requests[index].layout.request.isPartial;
    if (isSideCall && SIDE_CALL_CAUSES.has(miss.cause)) misses.set(index, { ...miss, cause: 'side-call' });
  }
  return misses;
}

function sharesHead({ layout: first }: SimulatedRequest, { layout: second }: SimulatedRequest): boolean {
  return first.request.isPartial === true || first.head.key === second.head.key;
}

interface Kinship {
  readonly previous: SimulatedRequest;
  readonly divergence: Divergence;
  /** Of what the earlier request cached from the divergence on. */
  readonly cachedTokens: number;
  readonly resentTokens: number;
}

function missAmong(recent: readonly SimulatedRequest[], request: SimulatedRequest): Miss | undefined {
  const { layout } = request;
  if (layout.request.isPartial || layout.breakpoints.length === 0) return undefined;
  const closeness = ({ divergence, resentTokens }: Kinship): number => divergence.sharedTokens + resentTokens;
  const [nearest] = recent
    .filter((previous) => previous.layout.model.id === layout.model.id)
    .flatMap((previous) => kinshipOf(previous, request) ?? [])
    .sort((a, b) => closeness(b) - closeness(a));
  if (!nearest) return undefined;
  const { previous, divergence, resentTokens } = nearest;
  const isInMessages = divergence.before[0]?.section === 'messages';
  const hasGrown = (layout.request.history?.length ?? 0) > (previous.layout.request.history?.length ?? 0);
  if (resentTokens >= nearest.cachedTokens * RELATED_SHARE && (hasGrown || !isInMessages)) {
    return missAfter(previous, request, closeness(nearest));
  }
  if (!isInMessages || divergence.setting || divergence.sharedTokens < (layout.model.minimumTokens ?? 0))
    return undefined;
  const miss = missAfter(previous, request, divergence.sharedTokens);
  if (!miss || miss.missedTokens < LEAST_SHARED_TOKENS) return undefined;
  return miss.cause === 'ttl-expired' ? miss : { ...miss, cause: 'volatile-breakpoint' };
}

function kinshipOf(previous: SimulatedRequest, request: SimulatedRequest): Kinship | undefined {
  const divergence = firstDivergence(previous.layout, request.layout);
  const cachedDepth = previous.layout.breakpoints.at(-1)?.slot.depth ?? 0;
  const cached = divergence?.before.filter((slot) => slot.depth <= cachedDepth) ?? [];
  const [old, current] = [cached[0], divergence?.after[0]];
  if (!divergence || !old || !current) return undefined;
  const resent = new Set(divergence.after.map((slot) => slot.block.hash));
  const { before, startIndex, sharedEndLength } = textChange(textOf(old.block), textOf(current.block));
  const similarTokens = resent.has(old.block.hash)
    ? 0
    : (old.tokens * (startIndex + sharedEndLength)) / (before.length || 1);
  return {
    previous,
    divergence,
    cachedTokens: cached.reduce((sum, slot) => sum + slot.tokens, 0),
    resentTokens: cached.reduce(
      (sum, slot) => sum + (resent.has(slot.block.hash) ? slot.tokens : 0),
      Math.round(similarTokens),
    ),
  };
}
