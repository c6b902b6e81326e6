import { asObject, asString } from '../core';
import { messageOf } from '../service/errors';
import type { WritingCall } from '../service/ship/side-request';

export interface WriteRequest extends WritingCall {
  /** Aborts when the call has had its time. Its text is not used after that. */
  readonly signal: AbortSignal;
}

/** A reply of the Messages API. The SDK's types fit. */
interface WrittenReply {
  readonly content: readonly unknown[];
  readonly stop_reason: string | null;
}

/** Gives the model's reply, or the text of a reply that it knows to be whole. */
export type Writer = (request: WriteRequest) => Promise<string | WrittenReply>;

export interface RunningCall {
  readonly startMs: number;
  readonly done: Promise<void>;
}

/** A text is not there yet, and the request should go out without it. */
export class NotWrittenYet extends Error {}

export const CALL_DEADLINE_MS = 300_000;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 300_000;
/** After this many failures in a row the fault is hardly one conversation's, so all of them pause. */
const FAILURES_OF_AN_OUTAGE = 5;
const MOST_RUNNING_CALLS = 100;
const MOST_REMEMBERED_FAILURES = 1000;

interface Failures {
  readonly count: number;
  readonly lastMs: number;
  readonly reason: string;
}

/** Makes the calls that write summaries and state: each once, within a deadline, and not soon after a failure. */
export class SideCalls {
  readonly running = new Map<string, RunningCall>();
  private readonly failuresByKey = new Map<string, Failures>();
  private failuresInARow: Failures | undefined;

  constructor(private readonly save: (key: string, text: string) => void) {}

  /** Says why no call for this text may start now. */
  obstacleTo(key: string): string | undefined {
    if (this.running.size >= MOST_RUNNING_CALLS) return `${MOST_RUNNING_CALLS} summaries are being written already.`;
    return pauseAfter(this.failuresByKey.get(key), 1) ?? pauseAfter(this.failuresInARow, FAILURES_OF_AN_OUTAGE);
  }

  start(key: string, call: WritingCall, write: Writer, deadlineMs: number): RunningCall {
    const controller = new AbortController();
    const late = new Error(`The call for a summary had no answer after ${deadlineMs / 1000} seconds.`);
    const timer = setTimeout(() => controller.abort(late), deadlineMs);
    const ask = async (): Promise<string> => wholeTextOf(await write({ ...call, signal: controller.signal }));
    const done = unlessAborted(ask(), controller.signal)
      .then((text) => {
        this.save(key, text);
        this.failuresByKey.delete(key);
        this.failuresInARow = undefined;
      })
      .catch((error: unknown) => {
        this.noteFailure(key, messageOf(error));
        throw error;
      })
      .finally(() => {
        clearTimeout(timer);
        this.running.delete(key);
      });
    // Nobody may be waiting. The request that needs the text hears of the failure, from `obstacleTo`.
    done.catch(() => undefined);
    const running = { startMs: performance.now(), done };
    this.running.set(key, running);
    return running;
  }

  private noteFailure(key: string, reason: string): void {
    const next = (before?: Failures): Failures => ({
      count: (before?.count ?? 0) + 1,
      lastMs: performance.now(),
      reason,
    });
    this.failuresInARow = next(this.failuresInARow);
    setWithin(this.failuresByKey, key, next(this.failuresByKey.get(key)), MOST_REMEMBERED_FAILURES);
  }
}

/** The pause doubles with each failure from the `leastCount`th on. */
function pauseAfter(failures: Failures | undefined, leastCount: number): string | undefined {
  if (!failures || failures.count < leastCount) return undefined;
  const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures.count - leastCount));
  if (performance.now() >= failures.lastMs + pauseMs) return undefined;
  return `A summary could not be written, and is tried again later. ${failures.reason}`;
}

function wholeTextOf(reply: unknown): string {
  const { content, stop_reason: stopReason } = asObject(reply);
  if (Array.isArray(content) && stopReason !== 'end_turn')
    throw new Error(
      `The call for a summary ended with ${asString(stopReason) ?? 'no reason'}, so its text is not used.`,
    );
  const texts = Array.isArray(content) ? content.map((block) => asString(asObject(block).text) ?? '') : [];
  const text = asString(reply) ?? texts.join('');
  if (text.trim() === '')
    throw new Error("The writer returned no text for a summary or state block. It must return the model's reply.");
  return text;
}

/** Sets an entry, and drops the oldest if there are then too many. */
export function setWithin<Value>(map: Map<string, Value>, key: string, value: Value, mostEntries: number): void {
  map.set(key, value);
  if (map.size > mostEntries) map.delete(map.keys().next().value as string);
}

/** Stops waiting on an abort, whether or not the work heeds it. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
