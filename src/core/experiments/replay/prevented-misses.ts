import { keepModel, keepTools, sendAhead } from '../../policies/habits';
import type { PolicyDefinition } from '../../policies/policy';
import type { Policy } from '../../policies/spec';
import type { AdjustRead } from '../../providers/provider';
import type { MissCause } from '../../traffic/miss-cause';
import type { Step } from '../../traffic/step';
import { cachedTokens, lengthOf, writtenTokens } from '../../transcript';
import type { Recording } from './recording';
import type { ReplayStep } from './replay';

/** About how long a reply takes to begin. Until then, the entry that it writes cannot be read. */
const TOGETHER_MS = 10_000;

const CAUSES_BY_HABIT = new Map<PolicyDefinition, readonly MissCause[]>([
  [keepTools, ['tools-changed', 'tool-order-changed']],
  [keepModel, ['model-changed']],
]);

/** How a call's read differs from the simulation under a policy: by what happened outside the log, unless a habit prevents it. */
export function adjustReadUnder(
  { steps: habits }: Policy,
  recording: Recording,
  index: number,
  replayed: readonly ReplayStep[],
): AdjustRead | undefined {
  const { miss, usage, call } = recording.analysis.steps[index] as Step;
  for (const { definition } of habits) {
    if (definition === sendAhead && startedTogether(recording, index)) return undefined;
    const earlier = miss && CAUSES_BY_HABIT.get(definition)?.includes(miss.cause) && replayed[miss.parentIndex];
    if (!earlier || (call.timeMs ?? 0) > (earlier.expiresAtMs ?? Infinity)) continue;
    const readableTokens = Math.min(cachedTokens(earlier.usage), (usage?.cacheRead ?? 0) + miss.missedTokens);
    return (readTokens) => Math.max(readTokens, readableTokens);
  }
  return recording.unlogged[index]?.adjustRead;
}

/** The bill shows that the call wrote what another, begun a moment before, was still writing. */
export function startedTogether({ analysis: { steps }, unlogged, order }: Recording, index: number): boolean {
  const { call, layout, link } = steps[index] as Step;
  if (unlogged[index]?.kind !== 'invalidation' || call.timeMs === null) return false;
  for (let position = order.indexOf(index) - 1; position >= 0; position--) {
    const other = steps[order[position] as number] as Step;
    if (call.timeMs - (other.call.timeMs ?? -Infinity) > TOGETHER_MS) break;
    // A call that continues another has waited for its reply.
    const isContinued = link?.parentIndex === other.index && link.inheritedLength < lengthOf(call.request.history);
    const isWriter = other.recorded !== null && writtenTokens(other.recorded) > 0;
    if (isWriter && !isContinued && other.layout.head.key === layout.head.key) return true;
  }
  return false;
}
