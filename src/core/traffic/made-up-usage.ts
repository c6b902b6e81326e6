import type { Analysis } from './analyze';
import { isBodyStep } from './step';
import { type Call, promptTokens } from '../transcript';

/** A mock answers with any usage, and mostly with a tiny one. Our count of a whole request is never this far off. */
const MOST_PLAUSIBLE_RATIO = 3;

export function hasMadeUpUsage({ steps }: Analysis): boolean {
  const ratios = steps
    .filter(isBodyStep)
    .flatMap(({ recorded, predicted }) =>
      recorded && predicted ? promptTokens(predicted) / promptTokens(recorded) : [],
    );
  return ratios.filter((ratio) => ratio > MOST_PLAUSIBLE_RATIO).length * 2 > ratios.length;
}

export function withoutUsage(call: Call): Call {
  return call.reply?.bill && call.known === 'body' ? { ...call, reply: { ...call.reply, bill: undefined } } : call;
}
