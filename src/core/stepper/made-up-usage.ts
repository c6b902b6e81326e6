import type { Engine } from '../engine';
import { createLayOut } from '../providers/registry';
import { remembered } from '../remembered';
import { type Call, EMPTY_REQUEST, hasBody, messagesOf, promptTokens, type Transcript } from '../transcript';

/** Our count of a whole request and a real one never differ by this factor. */
const MOST_PLAUSIBLE_RATIO = 3;
/** A vendor or a gateway may add about this much to any request. */
const MOST_ADDED_TOKENS = 1000;
/** A log is judged by its opening, so that one of any size can be streamed, and one that grows keeps its verdict. */
export const OPENING_CALLS = 20;

/** The part of a log that cannot be true: usage that a mock made up, or bodies whose text was stripped or redacted. */
export type Untrue = 'usage' | 'bodies';

const NOTES: Readonly<Record<Untrue, string>> = {
  usage: 'The recorded usage is far too small for these requests, as from a mock, so it was ignored.',
  bodies:
    'The recorded usage is far more than these requests hold, as when text is stripped or redacted, so only the usage was read.',
};

export function untruePartOf(calls: readonly Call[], engine: Engine): Untrue | undefined {
  const layOut = createLayOut(engine);
  const sizes = calls.slice(0, OPENING_CALLS).flatMap((call) => {
    const bill = call.reply?.bill;
    return hasBody(call) && bill ? { call, bill, counted: layOut(call).totalTokens } : [];
  });
  const tooSmall = sizes.filter(({ bill, counted }) => counted > promptTokens(bill.usage) * MOST_PLAUSIBLE_RATIO);
  if (tooSmall.length * 2 > sizes.length) return 'usage';
  const tooLarge = sizes.filter(
    ({ bill, counted }) =>
      promptTokens(bill.context) > Math.max(counted * MOST_PLAUSIBLE_RATIO, counted + MOST_ADDED_TOKENS),
  );
  const unexplained = tooLarge.filter(({ call }) => !mayGrowOnServer(call));
  const judgedCount = sizes.length - tooLarge.length + unexplained.length;
  return unexplained.length > 1 && unexplained.length * 2 > judgedCount ? 'bodies' : undefined;
}

const SHOWN_BLOCK_TYPES = new Set<unknown>(['text', 'tool_use', 'tool_result']);
const SERVER_PARAMS = ['mcp_servers', 'container', 'prompt', 'cachedContent'];

/** Files, hidden thinking and the server's own tools are billed for far more than a body shows of them. */
function mayGrowOnServer({ request: { tools, history, params, native } }: Call): boolean {
  const isShown = (part: unknown): boolean => SHOWN_BLOCK_TYPES.has((part as { type?: unknown } | null)?.type);
  return (
    SERVER_PARAMS.some((name) => params[name] ?? native?.params[name]) ||
    tools.some(({ data: { type = 'custom' } }) => type !== 'custom' && type !== 'function') ||
    messagesOf(history).some(({ blocks }) =>
      blocks.some(
        (block) => !isShown(block) || (Array.isArray(block.data.content) && !block.data.content.every(isShown)),
      ),
    )
  );
}

/** A growing log's calls must stay the same objects, or they would be stepped again. */
const [unbilled, bodiless] = [new WeakMap<Call, Call>(), new WeakMap<Call, Call>()];

export function withoutUsage(call: Call): Call {
  const { reply } = call;
  if (!reply?.bill || !hasBody(call)) return call;
  return remembered(unbilled, call, () => ({ ...call, reply: { ...reply, bill: undefined, isUsageIgnored: true } }));
}

function withoutBody(call: Call): Call {
  if (!hasBody(call)) return call;
  const { model, profile, source } = call.request;
  return remembered(bodiless, call, (): Call => ({
    ...call,
    known: 'usage',
    request: { ...EMPTY_REQUEST, model, profile, source },
    reply: call.reply && { ...call.reply, message: undefined },
  }));
}

export function withoutUntrue(call: Call, untrue: Untrue | undefined): Call {
  if (!untrue) return call;
  return untrue === 'usage' ? withoutUsage(call) : withoutBody(call);
}

/** Takes out the part that cannot be true, and says so. */
export function believed(transcript: Transcript, engine: Engine): Transcript {
  const untrue = untruePartOf(transcript.calls, engine);
  if (!untrue) return transcript;
  return withNoteOn(untrue, { ...transcript, calls: transcript.calls.map((call) => withoutUntrue(call, untrue)) });
}

export function withNoteOn(untrue: Untrue, transcript: Transcript): Transcript {
  return { ...transcript, caveat: transcript.caveat ? `${transcript.caveat} ${NOTES[untrue]}` : NOTES[untrue] };
}
