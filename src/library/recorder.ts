import { LogWriter, type Rotation } from '../node/log-writer';
import { messageOf } from '../service/errors';
import { conversationKeyOf, isSampled, isWorthRecording, type LogRecord, logRecordOf } from '../service/record';
import { messagesBodyOf, type Middleware } from './middleware';

export type { LogRecord };

/** Middleware for `@anthropic-ai/sdk`. */
export interface Recorder extends Middleware {
  /** Resolves once every finished call is in the file. Needed only before `process.exit`, or to read the log. */
  flush(): Promise<void>;
}

export interface RecorderOptions extends Rotation {
  /** The share of conversations to record, from 0 to 1. Each is recorded whole or not at all. */
  readonly sample?: number;
  /** Names the conversation of a request, for `sample`. By default, its first message does. */
  readonly conversationId?: (request: LogRecord['request']) => string;
  /** Returns the record to write, or null to write none. If it throws, nothing is written. */
  readonly redact?: (record: LogRecord) => LogRecord | null | Promise<LogRecord | null>;
}

/** Appends each Messages API call to a request log: `new Anthropic({ middleware: [recorder('log.jsonl')] })`. */
export function recorder(file: string, options: RecorderOptions = {}): Recorder {
  checkOptions(options);
  const warn = (error: unknown): void =>
    process.emitWarning(`prefix-lens could not record to ${file}: ${messageOf(error)}`);
  const writer = new LogWriter(file, warn, options);
  const middleware: Middleware = async (request, next) => {
    const timestamp = new Date().toISOString();
    const response = await next(request);
    const requestText = messagesBodyOf(request);
    if (requestText === undefined || !isWorthRecording(response.status)) return response;
    const sent = {
      timestamp,
      requestText,
      status: response.status,
      header: (name: string) => request.headers.get(name),
    };
    return tapped(response, (chunks) =>
      writer.append(() => screened(logRecordOf({ ...sent, responseText: Buffer.concat(chunks).toString() }), options)),
    );
  };
  return Object.assign(middleware, { flush: () => writer.flush() });
}

function checkOptions({ sample = 1, maxBytes = 1, keepFiles = 0 }: RecorderOptions): void {
  if (!(sample >= 0 && sample <= 1)) throw new RangeError('recorder: sample must be a share from 0 to 1, such as 0.1.');
  if (!(maxBytes > 0)) throw new RangeError('recorder: maxBytes must be a number above 0.');
  if (!(keepFiles >= 0)) throw new RangeError('recorder: keepFiles must be a number from 0 up.');
}

async function screened(
  record: LogRecord,
  { sample, conversationId, redact }: RecorderOptions,
): Promise<LogRecord | null> {
  if (sample !== undefined && !isSampled((conversationId ?? conversationKeyOf)(record.request), sample)) return null;
  const redacted = redact ? await redact(record) : record;
  // Writing the record as it was could leak what the hook meant to remove.
  if (typeof redacted !== 'object') throw new Error('redact must return the record to write, or null.');
  return redacted;
}

/**
 * The same response, which hands a copy of its body to `onEnd`. With `clone()`, cancelling one copy of a stream would
 * wait for the other, and hold the application up.
 */
function tapped(response: Response, onEnd: (chunks: readonly Uint8Array[]) => void): Response {
  const reader = response.body?.getReader();
  if (!reader) return response;
  const chunks: Uint8Array[] = [];
  let isEnded = false;
  const end = (): void => {
    if (!isEnded) onEnd(chunks);
    isEnded = true;
  };
  // This also catches a stream that is broken off or aborted. The delay lets the last chunk be kept first.
  reader.closed.then(() => setImmediate(end), end);
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = (await reader.read()) as { done: boolean; value: Uint8Array };
      if (done) {
        end();
        return controller.close();
      }
      chunks.push(value);
      controller.enqueue(value);
    },
    cancel(reason) {
      end();
      return reader.cancel(reason);
    },
  });
  return Object.defineProperty(new Response(stream, response), 'url', { value: response.url });
}
