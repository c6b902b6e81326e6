import { rangeOfPlace } from '../../core/rules/lint';
import { describeChange } from '../../core/rules/describe-change';
import { placeOfMiss } from '../../core/rules/miss-report';
import { remedyOfWaste } from '../../core/stepper/judge/miss';
import { WASTE_CAUSES, type WasteCause } from '../../core/stepper/judge/miss-cause';
import type { Step } from '../../core/stepper/step';
import { isWaste, missOfShare, type Verdict } from '../../core/stepper/judge/waste';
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

/** Places and describes the waste of a step, or of the same request in a replay. */
export function wasteOf(step: Step, { miss, waste }: Verdict = step): Waste[] {
  return waste.shares.filter(isWaste).map(({ cause, missedTokens, costUsd }) => {
    const seen = missOfShare(
      step.miss,
      step.waste.shares.findIndex((own) => own.cause === cause),
    );
    const place = seen ? placeOfMiss(step, seen) : { request: step, path: ['messages'] };
    return {
      cause,
      title: WASTE_CAUSES[cause].title,
      tokens: missedTokens,
      costUsd,
      change: seen && describeChange(seen),
      pointer: toPointer(place.path),
      line: rangeOfPlace(place).start.line,
      remedy: remedyOfWaste(cause, miss, step.call.client),
    };
  });
}

/** "System prompt changed at /system/0. In the system prompt, "a" became "b"." The title is left out if the change repeats it. */
export function wasteText({ title, pointer, change }: Pick<Waste, 'title' | 'pointer' | 'change'>): string {
  const place = pointer && ` at ${pointer}`;
  if (change?.toLowerCase().includes(title.toLowerCase())) return `${change}${place && `,${place}`}.`;
  return `${title}${place}.${change ? ` ${change}.` : ''}`;
}
