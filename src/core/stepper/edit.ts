import { diffArrays } from 'diff';
import { groupBy } from '../group-by';
import { type Breakpoint, meetsMinimum } from '../providers/layout';
import { type Hash, hashValue, unsentCall } from '../transcript';
import type { Analysis } from './analyze';
import type { Miss } from './judge/miss';
import { type BodyStep, isBodyStep } from './step';
import { Stepper } from './stepper';

/** What an edit does to a cache that the baseline has warmed. */
export interface EditImpact {
  readonly step: BodyStep;
  /** The baseline's version of it. */
  readonly original: BodyStep;
  readonly miss: Miss;
  /** The baseline's breakpoints that are no longer read, numbered from 1. */
  readonly lostBreakpoints: readonly number[];
}

/** Holds each edited request against the baseline's version of it. Adding or removing requests edits no other. */
export function judgeEdit(baseline: Analysis, current: Analysis): EditImpact[] {
  // An edit that mends a log's misses replaces entries that were not being read. Any miss that it leaves is a finding.
  if (current.steps.length === baseline.steps.length && changeMissCount(current) < changeMissCount(baseline)) return [];
  return editedPairs(baseline.steps.filter(isBodyStep), current.steps.filter(isBodyStep)).flatMap(
    ([original, step]): EditImpact[] => {
      // Both are sent now, whenever they were first sent, so only the edit can cost anything.
      const stepper = new Stepper(current.engine, { isWhatIf: true });
      const warm = stepper.step(unsentCall(original.call.request), 0);
      const link = { parentIndex: 0, inheritedLength: 0 };
      const sent = { ...unsentCall(step.call.request), isBatch: step.call.isBatch };
      const { miss, predicted } = stepper.step(sent, 1, { link, comparedIndex: 0 });
      if (!miss || !predicted) return [];
      const isLost = (breakpoint: Breakpoint): boolean =>
        meetsMinimum(breakpoint, warm.layout) &&
        breakpoint.slot.depth >= (miss.divergence?.before[0]?.depth ?? 0) &&
        (miss.divergence !== undefined || breakpoint.slot.endTokens > predicted.cacheRead);
      const lostBreakpoints = warm.layout.breakpoints.flatMap((breakpoint, index) =>
        isLost(breakpoint) ? index + 1 : [],
      );
      return [{ step, original, miss, lostBreakpoints }];
    },
  );
}

function changeMissCount({ steps }: Analysis): number {
  return steps.filter(({ miss }) => miss?.divergence).length;
}

/** Lines up the two logs as a diff does, and pairs the requests that took the place of others. */
function editedPairs(before: readonly BodyStep[], after: readonly BodyStep[]): [BodyStep, BodyStep][] {
  const keyOf = ({ layout: { last, breakpoints } }: BodyStep): Hash =>
    hashValue([last.key, breakpoints.map(({ slot, ttl }) => [slot.depth, ttl])]);
  const pairs: [BodyStep, BodyStep][] = [];
  let [beforeIndex, afterIndex] = [0, 0];
  let removed: BodyStep[] = [];
  for (const part of diffArrays(before.map(keyOf), after.map(keyOf))) {
    if (part.added) pairs.push(...pairUp(removed, after.slice(afterIndex, afterIndex + part.count)));
    removed = part.removed ? before.slice(beforeIndex, beforeIndex + part.count) : [];
    beforeIndex += part.added ? 0 : part.count;
    afterIndex += part.removed ? 0 : part.count;
  }
  return pairs;
}

/** Where requests were also added or removed, an edited one is known by its time, or else by its last message. */
function pairUp(removed: readonly BodyStep[], added: readonly BodyStep[]): [BodyStep, BodyStep][] {
  if (removed.length === added.length) return added.map((step, index) => [removed[index] as BodyStep, step]);
  const identityOf = ({ call }: BodyStep): number | undefined => call.timeMs ?? call.request.history?.messageHash;
  const candidates = groupBy(removed, identityOf);
  return added.flatMap((step): [BodyStep, BodyStep][] => {
    const original = candidates.get(identityOf(step))?.shift();
    return original ? [[original, step]] : [];
  });
}
