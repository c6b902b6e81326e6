import { type Call, promptTokens } from '../transcript';
import type { Analysis } from '../stepper/analyze';
import { isBodyStep } from '../stepper/step';

/** Mock servers mostly report a tiny usage. Our count of a whole request is never this many times a real one. */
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
