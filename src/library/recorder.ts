import { appendFile, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { logRecordOf } from '../service/record';

/** The part of the SDK's request that the recorder reads. */
export interface RecordedRequest {
  readonly url: string;
  readonly headers: Headers;
  readonly body?: unknown;
}

/** Middleware for `@anthropic-ai/sdk`. */
export interface Recorder {
  <Sent extends RecordedRequest>(request: Sent, next: (request: Sent) => Promise<Response>): Promise<Response>;
  /** Resolves once every finished call is in the file. Needed only before `process.exit`. */
  flush(): Promise<void>;
}

const MESSAGES_URL = /\/v1\/messages(\?|$)/;

/** Appends each Messages API call to a request log: `new Anthropic({ middleware: [recorder('log.jsonl')] })`. */
export function recorder(file: string): Recorder {
  let writing = Promise.resolve();
  let hasWarned = false;
  const warn = (error: unknown): void => {
    if (!hasWarned) process.emitWarning(`prefix-lens could not record to ${file}: ${String(error)}`);
    hasWarned = true;
  };
  const append = async (line: () => object): Promise<void> => {
    // After the application has had its response.
    await mkdir(path.dirname(file), { recursive: true });
    await appendFile(file, `${JSON.stringify(line())}\n`, { mode: 0o600 });
  };
  const middleware = async <Sent extends RecordedRequest>(
    request: Sent,
    next: (request: Sent) => Promise<Response>,
  ): Promise<Response> => {
    const timestamp = new Date().toISOString();
    const response = await next(request);
    const { url, body, headers } = request;
    // A rejected request is worth reading later. Other failures say nothing about it, and are retried.
    if (!MESSAGES_URL.test(url) || typeof body !== 'string' || !(response.ok || response.status === 400))
      return response;
    const betaHeader = headers.get('anthropic-beta');
    return tapped(response, (chunks) => {
      const line = (): object =>
        logRecordOf({ timestamp, betaHeader, requestText: body, responseText: Buffer.concat(chunks).toString() });
      writing = writing.then(() => append(line)).catch(warn);
    });
  };
  return Object.assign(middleware, { flush: () => writing });
}

/** Not `clone()`: cancelling one copy of a stream waits for the other, which would hold the application up. */
function tapped(response: Response, onEnd: (chunks: readonly Uint8Array[]) => void): Response {
  const reader = response.body?.getReader();
  if (!reader) return response;
  const chunks: Uint8Array[] = [];
  let isEnded = false;
  const end = (): void => {
    if (!isEnded) onEnd(chunks);
    isEnded = true;
  };
  // However the stream ends: read to its end, broken off or aborted.
  reader.closed.then(() => setImmediate(end), end);
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = (await reader.read()) as { done: boolean; value: Uint8Array };
      if (done) end();
      if (done) return controller.close();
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
