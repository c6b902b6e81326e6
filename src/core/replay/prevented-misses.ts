import { keepModel, keepTools, sendAhead } from '../policies/habits';
import type { PolicyDefinition } from '../policies/policy';
import type { Policy } from '../policies/spec';
import type { AdjustRead } from '../providers/provider';
import type { MissSummary } from '../stepper/judge/miss';
import type { Step } from '../stepper/step';
import { cachedTokens } from '../transcript';
import type { UnloggedEvent } from '../traffic/unlogged-events';
import type { ReplayStep } from './replay';

/** The call wrote what another, begun a moment before, was still writing. */
export function startedTogether(miss: MissSummary | undefined): boolean {
  return miss?.lead?.kind === 'in-flight';
}

/** A tool that the client loads by itself is not the user's doing. */
function followsToolChange({ cause, lead }: MissSummary): boolean {
  return cause === 'tools-changed' ? lead?.kind !== 'tool-loaded' : lead?.kind === 'tool-list-changed';
}

const PREVENTED_BY = new Map<PolicyDefinition, (miss: MissSummary) => boolean>([
  // With a second cause, the call would have missed anyway.
  [keepTools, (miss) => miss.causes.length === 1 && followsToolChange(miss)],
  [keepModel, (miss) => miss.causes.length === 1 && miss.cause === 'model-changed'],
]);

export function prevents(habit: PolicyDefinition, miss: MissSummary): boolean {
  return PREVENTED_BY.get(habit)?.(miss) ?? false;
}

/** Whether it is a habit that does nothing but prevent misses, and these calls have none of its kind. */
export function hasNothingToPrevent(habit: PolicyDefinition, steps: readonly Step[]): boolean {
  return PREVENTED_BY.has(habit) && !steps.some(({ miss }) => miss && prevents(habit, miss));
}

/** How a call's read differs from the simulation under a policy: by what happened outside the log, unless a habit prevents it. */
export function adjustReadUnder(
  { steps: habits }: Policy,
  { miss, usage, call }: Step,
  unlogged: UnloggedEvent | undefined,
  replayed: readonly ReplayStep[],
): AdjustRead | undefined {
  for (const { definition } of habits) {
    if (definition === sendAhead && startedTogether(miss)) return undefined;
    const earlier = miss && prevents(definition, miss) && replayed[miss.parentIndex];
    if (!earlier || (call.timeMs ?? 0) > (earlier.expiresAtMs ?? Infinity)) continue;
    const readableTokens = Math.min(cachedTokens(earlier.usage), (usage?.cacheRead ?? 0) + miss.missedTokens);
    return (readTokens) => Math.max(readTokens, readableTokens);
  }
  return unlogged?.adjustRead;
}
