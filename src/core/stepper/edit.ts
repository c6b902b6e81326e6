import { diffArrays } from 'diff';
import { groupBy } from '../group-by';
import { type Breakpoint, meetsMinimum } from '../providers/layout';
import { type Call, type Hash, hashValue, type Usage, unsentCall } from '../transcript';
import type { Analysis } from './analyze';
import { costOf, termsOf } from './bill';
import type { Miss } from './judge/miss';
import { type BodyStep, isBodyStep, type Step } from './step';
import { Stepper } from './stepper';

/** What an edit does to a cache that the baseline has warmed. */
export interface EditImpact {
  readonly step: BodyStep;
  /** The baseline's version of it. */
  readonly original: BodyStep;
  readonly miss: Miss;
  /** The baseline's breakpoints that are no longer read, numbered from 1. */
  readonly lostBreakpoints: readonly number[];
  /** Of the tokens that were read and are still sent: those that are written again, and those that no longer are. */
  readonly rewrittenTokens: number;
  readonly uncachedTokens: number;
  /** What the edited request costs beyond a warm one of the baseline when it is first sent. Below zero, it is cheaper. */
  readonly onceUsd: number | null;
  /** The same each time after that. */
  readonly thereafterUsd: number | null;
}

/** Holds each edited request against the baseline's version of it. Adding or removing requests edits no other. */
export function judgeEdit(baseline: Analysis, current: Analysis): EditImpact[] {
  // An edit that mends a log's misses replaces entries that were not being read. Any miss that it leaves is a finding.
  if (current.steps.length === baseline.steps.length && changeMissCount(current) < changeMissCount(baseline)) return [];
  // One cache for all, so that a prefix that many requests share is written again only once.
  const stepper = new Stepper(current.engine, { isWhatIf: true });
  return editedPairs(baseline.steps.filter(isBodyStep), current.steps.filter(isBodyStep)).flatMap(
    ([original, step], position) => impactOf(stepper, 2 * position, original, step) ?? [],
  );
}

/** Sends each version twice, the baseline first. All go out now, so only the edit can cost anything. */
function impactOf(stepper: Stepper, index: number, original: BodyStep, step: BodyStep): EditImpact | undefined {
  const send = ({ call }: BodyStep): Call => ({ ...unsentCall(call.request), isBatch: step.call.isBatch });
  const before = stepper.step(send(original), index, { link: null, comparedIndex: undefined, layout: original.layout });
  const warm = stepper.simulate(before.call, before.layout);
  const link = { parentIndex: index, inheritedLength: 0 };
  const after = stepper.step(send(step), index + 1, { link, comparedIndex: index, layout: step.layout });
  stepper.forget(index);
  stepper.forget(index + 1);
  const { miss, predicted: first } = after;
  const settled = miss && stepper.simulate(after.call, after.layout);
  if (!miss || !warm || !first || !settled) return undefined;

  const usdOf = ({ model, call }: Step, usage: Usage): number | undefined => costOf(model, usage, termsOf(call))?.input;
  const warmUsd = usdOf(before, warm);
  const extraUsd = (usage: Usage): number | null => {
    const usd = usdOf(after, usage);
    return usd === undefined || warmUsd === undefined ? null : usd - warmUsd;
  };
  // The miss counts what was cached, some of which the edit may have deleted.
  const rewrittenTokens = Math.min(miss.missedTokens, Math.max(0, settled.cacheRead - first.cacheRead));
  const uncachedTokens = Math.min(miss.missedTokens - rewrittenTokens, Math.max(0, settled.input - warm.input));
  const isLost = (breakpoint: Breakpoint): boolean =>
    meetsMinimum(breakpoint, before.layout) &&
    breakpoint.slot.depth >= (miss.divergence?.before[0]?.depth ?? 0) &&
    (miss.divergence !== undefined || breakpoint.slot.endTokens > first.cacheRead);
  return {
    step,
    original,
    miss,
    lostBreakpoints: before.layout.breakpoints.flatMap((breakpoint, at) => (isLost(breakpoint) ? at + 1 : [])),
    rewrittenTokens,
    uncachedTokens,
    onceUsd: extraUsd(first),
    thereafterUsd: extraUsd(settled),
  };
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
