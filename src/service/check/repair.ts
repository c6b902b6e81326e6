import { recommend, type Sample } from '../../core/recipes/recommend';
import { replayInSteps } from '../../core/replay/replay';
import { GrowingAnalysis } from '../../core/stepper/analyze';
import { withoutUsage } from '../../core/stepper/made-up-usage';
import { asLog } from '../../core/traffic/assembly';
import { prepareTrafficInSteps, requestCountOf } from '../../core/traffic/traffic';
import { isUsageOnly } from '../../core/transcript/known';
import type { Work } from '../../core/work';
import { drive } from '../drive';
import type { Host } from '../host';
import { piecesOf } from '../traffic/collect';
import type { TrafficSource } from '../traffic/traffic-source';
import type { Watch } from '../watch';
import type { MeasureOptions } from './measure';

/** The search replays its traffic some twenty times, so it gets no more than this. */
const MOST_REQUESTS = 2000;

/** What changes that drop nothing would save, by a replay. */
export interface Repair {
  /** Of the input cost of the requests that were replayed. */
  readonly savingShare: number;
  readonly replayedRequests: number;
  readonly titles: readonly string[];
}

export async function repairOf(
  host: Host,
  source: TrafficSource,
  { ignoresUsage, ...options }: MeasureOptions,
  watch: Watch,
): Promise<Repair | undefined> {
  const samples: Sample[] = [];
  let replayedRequests = 0;
  for await (const feed of source.read({ signal: watch.signal })) {
    if (feed.whole?.kind === 'prompt') continue;
    for await (const piece of piecesOf(feed)) {
      const log = asLog(piece);
      const calls = log.calls.slice(0, MOST_REQUESTS - replayedRequests);
      if (isUsageOnly(calls)) break;
      const opening = { ...log, calls: ignoresUsage ? calls.map(withoutUsage) : calls };
      const traffic = await drive(prepareTrafficInSteps(opening, new GrowingAnalysis(feed.engine)), host, watch);
      replayedRequests += requestCountOf(traffic);
      if (requestCountOf(traffic) > 0) samples.push({ traffic });
      // One piece is as much of a cache as fits in memory.
      break;
    }
    if (replayedRequests >= MOST_REQUESTS) break;
  }
  return drive(searchRepair(samples, replayedRequests, options), host, watch);
}

function* searchRepair(
  samples: readonly Sample[],
  replayedRequests: number,
  { policy, ...options }: MeasureOptions,
): Work<Repair | undefined> {
  const [first, ...rest] = samples;
  if (!first) return undefined;
  const requirements = { isLossless: true };
  const { recipe } = yield* recommend([first, ...rest], requirements, { ...options, skipsTrims: true });
  if (recipe.verdict !== 'change' || recipe.costBeforeUsd === null || recipe.costAfterUsd === null) return undefined;
  // Under a recipe, only what that leaves unrepaired counts.
  let beforeUsd = policy ? 0 : recipe.costBeforeUsd;
  if (policy)
    for (const { traffic } of samples) beforeUsd += (yield* replayInSteps(traffic, policy, options)).costUsd ?? 0;
  const savingShare = 1 - recipe.costAfterUsd / beforeUsd;
  return savingShare > 0
    ? { savingShare, replayedRequests, titles: recipe.steps.map(({ title }) => title) }
    : undefined;
}
