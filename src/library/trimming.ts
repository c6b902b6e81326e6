import { counter } from './counter';
import { type Api, type AppliedPolicy, type ApplyPolicy, createPolicyApplier } from '../service/ship/apply-policy';
import {
  CALL_DEADLINE_MS,
  NotWrittenYet,
  type RunningCall,
  setWithin,
  SideCalls,
  unlessAborted,
  type Writer,
} from './side-calls';

export interface PolicyOptions {
  /** The content of each file that the spec names. */
  readonly files?: Readonly<Record<string, string>>;
  /** Summaries and state by key. Store it with the conversation, or they are written again. */
  readonly written?: Map<string, string>;
}

/** What limits one request, beyond the limits that hold for all. */
export interface RequestLimits {
  /** The API that it is addressed to, where that is known. */
  readonly api?: Api;
  readonly waitMs?: number;
  readonly callDeadlineMs?: number;
  /** Ends the wait. A call that has started goes on, so that a retry finds its text written. */
  readonly signal?: AbortSignal;
}

const NO_WRITER =
  "This recipe needs a summary, which the middleware cannot write through OpenAI's APIs. Give it a write function.";
const LONGEST_WAIT_MS = 60_000;
const MOST_CALLS_PER_REQUEST = 4;
/** Bounds the texts that are kept when the caller gives no `written` of its own. */
const MOST_OWN_TEXTS = 10_000;

let applier: ReturnType<typeof createPolicyApplier> | undefined;

/** Throws if the spec is not valid. */
export function readyPolicy(
  spec: string,
  { files = {}, written = new Map() }: PolicyOptions,
  isBeingWritten: (key: string) => boolean = () => false,
): ApplyPolicy {
  applier ??= createPolicyApplier(counter());
  return applier(spec, { files: new Map(Object.entries(files)), written, isBeingWritten });
}

/**
 * Applies a policy to the text of a body, and calls `write` once for each summary or state block that it needs.
 * If a text cannot be had within the request's limits, the result is untrimmed and has a `failure`.
 */
export function createTrimming(
  spec: string,
  options: PolicyOptions,
): (
  bodyText: string,
  write: Writer | undefined,
  limits?: RequestLimits,
) => Promise<AppliedPolicy & { hasWriterFailed?: boolean }> {
  const { files, written = new Map<string, string>() } = options;
  const calls = new SideCalls((key, text) =>
    setWithin(written, key, text, options.written ? Infinity : MOST_OWN_TEXTS),
  );
  const apply = readyPolicy(spec, { files, written }, (key) => calls.running.has(key));

  return async (bodyText, write, { api, waitMs = Infinity, callDeadlineMs = Infinity, signal } = {}) => {
    const startMs = performance.now();
    for (let callCount = 0; ; callCount++) {
      signal?.throwIfAborted();
      const applied = apply(bodyText, api);
      if (!applied.unwritten) return applied;
      const { key, holdsUp, request, giveUp } = applied.unwritten;
      if (!write) return holdsUp ? giveUp(new Error(NO_WRITER)) : applied;
      const running = calls.running.get(key);
      const obstacle =
        callCount >= MOST_CALLS_PER_REQUEST
          ? `This request needs more than ${MOST_CALLS_PER_REQUEST} summaries or state blocks. Later requests write the rest.`
          : !running && calls.obstacleTo(key);
      if (obstacle) return holdsUp ? giveUp(new NotWrittenYet(obstacle)) : applied;
      const call = running ?? calls.start(key, request(), write, Math.min(callDeadlineMs, CALL_DEADLINE_MS));
      if (!holdsUp) return applied;
      try {
        // Counted from the call's start if that is earlier, so that one that hangs does not delay request after request.
        await waitFor(call, Math.min(startMs, call.startMs) + Math.min(waitMs, LONGEST_WAIT_MS), signal);
      } catch (error) {
        return { ...giveUp(error), hasWriterFailed: !(error instanceof NotWrittenYet) };
      }
    }
  };
}

async function waitFor({ done }: RunningCall, untilMs: number, signal: AbortSignal | undefined): Promise<void> {
  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(new NotWrittenYet('A summary is still being written, and this request cannot wait any longer.')),
    Math.max(0, untilMs - performance.now()),
  );
  const inTime = unlessAborted(done, late.signal);
  await (signal ? unlessAborted(inTime, signal) : inTime).finally(() => clearTimeout(timer));
}
