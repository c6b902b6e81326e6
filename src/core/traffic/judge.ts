import { isSimulated } from '../providers/model';
import { cachedTokens, promptTokens, TTL_SECONDS, type Usage } from '../transcript';
import { rereadCostUsd, termsOf } from './bill';
import { type Divergence, firstDivergence } from './divergence';
import { causeOfDivergence, causeOfServerReason, type MissCause } from './miss-cause';
import type { SimulatedRequest } from './step';

export interface Miss {
  readonly cause: MissCause;
  /** Tokens that an earlier request had cached and this one paid for again. */
  readonly missedTokens: number;
  /** What they cost beyond a read. */
  readonly costUsd: number | null;
  /** The request that had cached them. */
  readonly previousIndex: number;
  readonly gapSeconds: number | null;
  /** Absent if nothing changed, or if the log does not show what did. */
  readonly divergence?: Divergence;
  readonly serverReason?: string;
}

/** A partial log hides side calls that move reads by up to about this much. */
export const PARTIAL_LOG_NOISE_TOKENS = 2000;
const RECORDED_NOISE_TOKENS = 30;

/** The prompt that the conversation goes on from, as billed if that is known. */
function contextUsage({ provenance, layout, predicted }: SimulatedRequest): Usage | null {
  return provenance === 'recorded' ? (layout.request.reply?.bill?.context ?? null) : predicted;
}

/** Judges a request that continues `previous`, and so ought to read what it re-sends of what `previous` cached. */
export function missAfter(
  previous: SimulatedRequest,
  current: SimulatedRequest,
  resentTokens = Infinity,
): Miss | undefined {
  const { request, model } = current.layout;
  // A recorded figure and a simulated one are not comparable.
  const isRecorded = previous.provenance === 'recorded' && current.provenance === 'recorded';
  const [before, usage] = isRecorded ? [previous, current].map(contextUsage) : [previous.predicted, current.predicted];
  if (!before || !usage || !isSimulated(model)) return undefined;
  const droppedTokens = Math.min(cachedTokens(before), resentTokens) - usage.cacheRead;
  const noiseTokens = !isRecorded ? 0 : request.isPartial ? PARTIAL_LOG_NOISE_TOKENS : RECORDED_NOISE_TOKENS;
  const missedTokens = Math.min(droppedTokens, (cachedTokens(usage) || promptTokens(usage)) - usage.cacheRead);
  if (droppedTokens <= noiseTokens || missedTokens <= 0) return undefined;

  const [startMs, endMs] = [previous.layout.request.timeMs, request.timeMs];
  const gapSeconds = startMs === null || endMs === null ? null : (endMs - startMs) / 1000;
  const found = firstDivergence(previous.layout, current.layout);
  const cachedDepth = previous.layout.breakpoints.at(-1)?.slot.depth ?? 0;
  const isLogged = found && (!request.isPartial || found.setting || found.after[0]?.block.type !== 'opaque');
  const divergence = isLogged && (found.before[0]?.depth ?? 0) <= cachedDepth ? found : undefined;
  return {
    cause: causeOf(previous, current, divergence, gapSeconds),
    missedTokens,
    costUsd: rereadCostUsd(model, usage, missedTokens, termsOf(request)),
    previousIndex: previous.index,
    gapSeconds,
    divergence,
    serverReason: request.reply?.missReason,
  };
}

function causeOf(
  previous: SimulatedRequest,
  { layout, outcome }: SimulatedRequest,
  divergence: Divergence | undefined,
  gapSeconds: number | null,
): MissCause {
  if (layout.request.followsCompaction) return 'compaction';
  const lastStored = previous.layout.breakpoints.at(-1);
  const hasLapsed = lastStored && gapSeconds !== null && gapSeconds > TTL_SECONDS[lastStored.ttl];
  // Once the entry has lapsed, a change costs nothing more.
  if (hasLapsed) return 'ttl-expired';
  if (divergence) return causeOfDivergence(divergence);
  const wasPredicted = outcome.usage.cacheRead < cachedTokens(previous.outcome.usage);
  if (layout.request.isPartial && layout.request.followsRewrite) return 'history-rewritten';
  if (!wasPredicted || layout.request.isPartial) return causeOfServerReason(layout.request.reply?.missReason);
  if (outcome.expiredTokens > 0) return 'ttl-expired';
  const reachesThatFar = (layout.breakpoints.at(-1)?.slot.depth ?? 0) >= (lastStored?.slot.depth ?? 0);
  if (!reachesThatFar) return 'breakpoint-removed';
  const isLengthened = lastStored?.ttl === '5m' && layout.breakpoints.at(-1)?.ttl === '1h';
  return isLengthened ? 'parameter-changed' : 'lookback-exceeded';
}
