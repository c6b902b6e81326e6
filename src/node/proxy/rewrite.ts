import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../service/errors';
import { deliveryOf, HOP_BY_HOP, refuse, sendOnward } from './forward';

export interface Outgoing {
  readonly url: string;
  readonly headers: Headers;
  readonly body: string;
  readonly signal?: AbortSignal;
}

/** The library's middleware fits. It may call `next` more than once, to send a request again or to get a summary. */
export type Rewriter = (request: Outgoing, next: (request: Outgoing) => Promise<Response>) => Promise<Response>;

interface Route {
  readonly upstream: URL;
  readonly path: string;
  readonly rewriter: Rewriter;
  /** Ends even the calls that outlive their client's. */
  readonly closing: AbortSignal;
  /** Is told of each call as it goes out, and listens to its reply. That fails if none comes. */
  readonly watch: (sent: Outgoing, reply: Promise<IncomingMessage>, isDelivered: () => boolean) => void;
}

const BODILESS_STATUSES = [204, 205, 304];

/** Like `forward`, but the request goes through a rewriter. The reply still passes piece by piece. */
export async function forwardRewritten(
  request: IncomingMessage,
  response: ServerResponse,
  route: Route,
): Promise<void> {
  const hangUp = new AbortController();
  response.on('close', () => response.writableFinished || hangUp.abort());
  try {
    const body = String(await buffer(request));
    const given = { url: route.upstream.origin + route.path, headers: headersOf(request), body, signal: hangUp.signal };
    const reply = await route.rewriter(given, (sent) => send(sent, route));
    response.sendDate = false;
    response.writeHead(reply.status, reply.statusText, [...reply.headers].flat()).flushHeaders();
    await pipeline(reply.body ?? [], response);
  } catch (error) {
    if (response.headersSent) response.destroy();
    else refuse(response, 502, 'api_error', `could not reach ${route.upstream.origin}: ${messageOf(error)}`);
  }
}

function send(sent: Outgoing, { upstream, path, closing, watch }: Route): Promise<Response> {
  const headers = {
    ...Object.fromEntries(sent.headers),
    'content-length': String(Buffer.byteLength(sent.body)),
    // The rewriter reads rejections and summaries.
    'accept-encoding': 'identity',
  };
  const signal = sent.signal ? AbortSignal.any([sent.signal, closing]) : closing;
  const onward = sendOnward(upstream, { method: 'POST', path, headers, signal }, (reply) => reply.pause());
  const replied = new Promise<IncomingMessage>((resolve, reject) => onward.on('response', resolve).on('error', reject));
  watch(sent, replied, deliveryOf(onward));
  onward.end(sent.body);
  return replied.then((reply) => {
    const status = reply.statusCode ?? 502;
    const body = BODILESS_STATUSES.includes(status) ? void reply.resume() : ReadableStream.from<Uint8Array>(reply);
    return new Response(body, { status, statusText: reply.statusMessage, headers: headersOf(reply) });
  });
}

function headersOf({ headersDistinct }: IncomingMessage): Headers {
  const passed = Object.entries(headersDistinct).filter(([name]) => !HOP_BY_HOP.test(name));
  return new Headers(passed.flatMap(([name, values = []]) => values.map((value): [string, string] => [name, value])));
}
