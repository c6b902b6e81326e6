import { rangeOfPlace } from '../../core/rules/lint';
import { describeChange } from '../../core/rules/describe-change';
import { placeOfMiss } from '../../core/rules/miss-report';
import { type Miss, type MissSummary, remedyOf } from '../../core/stepper/judge/miss';
import { WASTE_CAUSES, type WasteCause } from '../../core/stepper/judge/miss-cause';
import type { Step } from '../../core/stepper/step';
import type { UncachedRepeat } from '../../core/stepper/judge/uncached-repeat';
import { wasteSharesOf } from '../../core/stepper/judge/waste-shares';
import { toPointer } from '../../core/transcript';

/** Tokens that one request paid for again, for one cause. */
export interface Waste {
  readonly cause: WasteCause;
  readonly title: string;
  readonly tokens: number;
  readonly costUsd: number | null;
  /** What changed, where the requests show more than the title says. */
  readonly change?: string;
  /** A JSON pointer to the block in that request's body. */
  readonly pointer: string;
  readonly line: number;
  readonly remedy: string;
}

interface Verdict {
  readonly miss: MissSummary | undefined;
  readonly uncachedRepeat: UncachedRepeat | undefined;
}

/** The waste of a step, or of the same request in a replay. A compaction is meant to cost a miss, so it is none. */
export function wasteOf(step: Step, format = '', { miss, uncachedRepeat }: Verdict = step): Waste[] {
  const describe = (cause: WasteCause, tokens: number, costUsd: number | null, seen?: Miss): Waste => {
    const place = seen ? placeOfMiss(step, seen) : { request: step, path: ['messages'] };
    return {
      cause,
      title: WASTE_CAUSES[cause].title,
      tokens,
      costUsd,
      change: seen && describeChange(seen),
      pointer: toPointer(place.path),
      line: rangeOfPlace(place).start.line,
      remedy: cause === 'not-cached' || !miss ? WASTE_CAUSES[cause].remedy : remedyOf(cause, miss, format),
    };
  };
  const shares = miss?.cause === 'compaction' ? [] : (miss?.causes ?? []);
  const ownShares = wasteSharesOf(step);
  const missed = shares.map(({ cause, missedTokens, costUsd }) => {
    const own = ownShares.find((share) => share.cause === cause);
    return describe(cause, missedTokens, costUsd, own?.miss);
  });
  return uncachedRepeat ? [...missed, describe('not-cached', uncachedRepeat.tokens, uncachedRepeat.costUsd)] : missed;
}

/** "System prompt changed at /system/0. In the system prompt, "a" became "b"." The title is left out if the change repeats it. */
export function wasteText({ title, pointer, change }: Pick<Waste, 'title' | 'pointer' | 'change'>): string {
  const place = pointer && ` at ${pointer}`;
  if (change?.toLowerCase().includes(title.toLowerCase())) return `${change}${place && `,${place}`}.`;
  return `${title}${place}.${change ? ` ${change}.` : ''}`;
}
