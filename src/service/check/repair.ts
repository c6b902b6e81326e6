import { recommend, type Sample } from '../../core/recipes/recommend';
import { replayInSteps } from '../../core/replay/replay';
import { GrowingAnalysis } from '../../core/stepper/analyze';
import { withoutUsage } from '../../core/stepper/made-up-usage';
import { prepareTrafficInSteps } from '../../core/traffic/traffic';
import type { Work } from '../../core/work';
import type { LoadedTraffic } from './load-traffic';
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

export function* repairOf(
  { parts }: LoadedTraffic,
  { policy, ignoresUsage, ...options }: MeasureOptions,
): Work<Repair | undefined> {
  const samples: Sample[] = [];
  let replayedRequests = 0;
  for (const { transcript, engine } of parts) {
    const calls = transcript.calls.slice(0, MOST_REQUESTS - replayedRequests);
    if (calls.length === 0) break;
    replayedRequests += calls.length;
    const part = { ...transcript, calls: ignoresUsage ? calls.map(withoutUsage) : calls };
    samples.push({ traffic: yield* prepareTrafficInSteps(part, new GrowingAnalysis(engine)) });
  }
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
