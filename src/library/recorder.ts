import { asObject } from '../core';
import { BodyCopy } from '../node/body-copy';
import { LogWriter, type Rotation } from '../node/log-writer';
import { messageOf } from '../service/errors';
import { modelPathOf } from '../service/model-call';
import { isWorthRecording, type LogRecord, logRecordOf } from '../service/record';
import { Sampler } from '../service/sampling';
import { type Middleware, type RecordedRequest, signalOf } from './middleware';
import { tapped } from './tapped';

export type { LogRecord };

/** Middleware for `@anthropic-ai/sdk`. */
export interface Recorder extends Middleware {
  /** Resolves once every finished call is in the file. Needed only before `process.exit`, or to read the log. */
  flush(): Promise<void>;
  /** How many calls should be in the log, and are not. */
  readonly dropped: number;
}

export interface RecorderOptions extends Rotation {
  /** The share of conversations to record, from 0 to 1. Each is recorded whole or not at all. */
  readonly sample?: number;
  /** Names the conversation of a request, for `sample`. By default, its first message does. */
  readonly conversationId?: (request: LogRecord['request']) => string;
  /** Returns the record to write, or null to write none. If it throws, nothing is written. */
  readonly redact?: (record: LogRecord) => LogRecord | null | Promise<LogRecord | null>;
}

const UNSEEN_START =
  'prefix-lens leaves out of its sample the calls that continue a reply which this recorder did not see. To keep such conversations whole, set conversationId.';

/** Appends each model call to a request log: `new Anthropic({ middleware: [recorder('log.jsonl')] })`. */
export function recorder(file: string, options: RecorderOptions = {}): Recorder {
  checkOptions(options);
  const warn = (error: unknown, dropped: number): void =>
    process.emitWarning(
      `prefix-lens could not record to ${file}: ${messageOf(error)} Calls dropped so far: ${dropped}.`,
    );
  const writer = new LogWriter(file, warn, options);
  const screened = createScreen(options);
  /** Gives the function that writes the call once its reply has ended, unless the call is not one to record. */
  const writingOf = (
    request: RecordedRequest,
    timestamp: string,
    status?: number,
  ): ((reply: BodyCopy) => void) | undefined => {
    const { url, headers, body } = request;
    if (!body || !modelPathOf(url) || (status !== undefined && !isWorthRecording(status))) return undefined;
    const sent = copyOf(request);
    const call = { timestamp, url, status, header: (name: string) => headers.get(name) };
    const recordOf = async (reply: BodyCopy): Promise<LogRecord | null> => {
      const record = logRecordOf({ ...call, requestText: await sent.text(), responseBytes: await reply.read() });
      return record && screened(record);
    };
    return (reply) => writer.append(() => recordOf(reply), sent.size + reply.heldBytes);
  };
  const harmlessly = <Result>(recording: () => Result): Result | undefined => {
    try {
      return recording();
    } catch (error) {
      writer.drop(error);
      return undefined;
    }
  };
  const middleware: Middleware = async (request, next) => {
    const timestamp = new Date().toISOString();
    const goesOut = !signalOf(request)?.aborted;
    let response: Response;
    try {
      response = await next(request);
    } catch (error) {
      // The API may bill and cache a call that nobody waits for any longer.
      if (goesOut && isGivenUp(request, error)) harmlessly(() => writingOf(request, timestamp)?.(new BodyCopy()));
      throw error;
    }
    const recorded = harmlessly(() => {
      const [write, reply] = [writingOf(request, timestamp, response.status), new BodyCopy()];
      return (
        write &&
        tapped(
          response,
          (chunk) => reply.add(chunk),
          () => write(reply),
        )
      );
    });
    return recorded ?? response;
  };
  return Object.defineProperty(Object.assign(middleware, { flush: () => writer.flush(), dropped: 0 }), 'dropped', {
    get: () => writer.dropped,
  });
}

/** Whether the call timed out or was cancelled. The SDK and Node's `fetch` each have a timer that the signal does not show. */
function isGivenUp(request: RecordedRequest, error: unknown): boolean {
  const { name, cause } = asObject(error);
  return (
    signalOf(request)?.aborted === true ||
    name === 'AbortError' ||
    name === 'TimeoutError' ||
    asObject(cause).code === 'UND_ERR_HEADERS_TIMEOUT'
  );
}

function copyOf({ body, headers }: RecordedRequest): Pick<Blob, 'size' | 'text'> {
  if (typeof body === 'string') return { size: Buffer.byteLength(body), text: () => Promise.resolve(body) };
  if (body instanceof Blob) return body;
  const view = body instanceof ArrayBuffer ? new Uint8Array(body) : body;
  if (!ArrayBuffer.isView(view)) throw new Error('The body of the request is neither text nor bytes.');
  // The application may use its bytes again before they are written.
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  const copy = new BodyCopy(headers.get('content-encoding')).add(bytes);
  return { size: copy.heldBytes, text: () => copy.read().then(String) };
}

function checkOptions({ sample = 1, maxBytes = 1, keepFiles = 0 }: RecorderOptions): void {
  if (!(sample >= 0 && sample <= 1)) throw new RangeError('recorder: sample must be a share from 0 to 1, such as 0.1.');
  if (!(maxBytes > 0)) throw new RangeError('recorder: maxBytes must be a number above 0.');
  if (!(keepFiles >= 0)) throw new RangeError('recorder: keepFiles must be a number from 0 up.');
}

function createScreen({
  sample = 1,
  conversationId,
  redact,
}: RecorderOptions): (record: LogRecord) => Promise<LogRecord | null> {
  const sampler = new Sampler(sample, conversationId);
  let hasWarned = false;
  return async (record) => {
    const isKept = sampler.keeps(record);
    if (isKept === undefined && !hasWarned) {
      hasWarned = true;
      process.emitWarning(UNSEEN_START);
    }
    if (!isKept) return null;
    const redacted = redact ? await redact(record) : record;
    // Writing the record as it was could leak what the hook meant to remove.
    if (typeof redacted !== 'object') throw new Error('redact must return the record to write, or null.');
    return redacted;
  };
}
