import type { Engine } from '../engine';
import { createLayOut } from '../providers/registry';
import { remembered } from '../remembered';
import { type Call, hasBody, promptTokens, type Transcript } from '../transcript';

/** Mock servers mostly report a tiny usage. Our count of a whole request is never this many times a real one. */
const MOST_PLAUSIBLE_RATIO = 3;
/** A log is judged by its opening, so that one of any size can be streamed, and one that grows keeps its verdict. */
export const OPENING_CALLS = 20;

const MADE_UP_TEXT = 'The recorded usage is far too small for these requests, as from a mock, so it was ignored.';

export function hasMadeUpUsage(calls: readonly Call[], engine: Engine): boolean {
  const layOut = createLayOut(engine);
  const ratios = calls
    .slice(0, OPENING_CALLS)
    .flatMap((call) =>
      hasBody(call) && call.reply?.bill ? layOut(call).totalTokens / promptTokens(call.reply.bill.usage) : [],
    );
  return ratios.filter((ratio) => ratio > MOST_PLAUSIBLE_RATIO).length * 2 > ratios.length;
}

/** A growing log's calls must stay the same objects, or they would be stepped again. */
const unbilled = new WeakMap<Call, Call>();

export function withoutUsage(call: Call): Call {
  const { reply } = call;
  if (!reply?.bill || !hasBody(call)) return call;
  return remembered(unbilled, call, () => ({ ...call, reply: { ...reply, bill: undefined } }));
}

/** Takes out usage that a mock made up, and says so. */
export function withRealUsage(transcript: Transcript, engine: Engine): Transcript {
  const { calls } = transcript;
  return hasMadeUpUsage(calls, engine) ? withMadeUpNote({ ...transcript, calls: calls.map(withoutUsage) }) : transcript;
}

export function withMadeUpNote(transcript: Transcript): Transcript {
  return { ...transcript, caveat: transcript.caveat ? `${transcript.caveat} ${MADE_UP_TEXT}` : MADE_UP_TEXT };
}
