import {
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as httpRequest,
  type ServerResponse,
} from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';

/** These belong to one connection, so a proxy does not pass them on. */
export const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/i;
const READABLE_ENCODING = /^\s*(gzip|deflate|br|identity)\b/i;

/** Sends a request on to `upstream` and its reply back, piece by piece. `onReply` may listen to the reply as it passes. */
export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { upstream, path }: { readonly upstream: URL; readonly path: string },
  onReply: (reply: IncomingMessage) => void,
): ClientRequest {
  const onward = sendOnward(upstream, { method: request.method, path, headers: request.headers }, (reply) => {
    // Names and values alternate in this list, and each value goes with its name.
    const headers = reply.rawHeaders.filter((_, at, all) => !HOP_BY_HOP.test(all[at - (at % 2)] ?? ''));
    response.sendDate = false;
    response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headers).flushHeaders();
    onReply(reply);
    // A reply that breaks off breaks the client's connection too, as it would without us.
    pipeline(reply, response, () => undefined);
  });
  onward.on('error', (error: NodeJS.ErrnoException) => {
    if (response.headersSent) return;
    refuse(response, 502, 'api_error', `could not reach ${upstream.origin}: ${error.message || error.code}`);
  });
  response.on('close', () => response.writableFinished || onward.destroy());
  return request.pipe(onward);
}

/** Tells whether all of a request has gone out. Once it is destroyed, its own state no longer shows that. */
export function deliveryOf(onward: ClientRequest): () => boolean {
  let isDelivered = false;
  onward.once('finish', () => (isDelivered = !onward.destroyed));
  return () => isDelivered;
}

export function sendOnward(
  upstream: URL,
  options: { method?: string; path: string; headers: IncomingHttpHeaders; signal?: AbortSignal },
  onReply: (reply: IncomingMessage) => void,
): ClientRequest {
  const send = upstream.protocol === 'https:' ? httpsRequest : httpRequest;
  return send(upstream, { ...options, headers: onwardHeadersOf(options.headers) }, onReply);
}

/** In the shape of the API's errors, which clients know how to show. */
export function refuse(response: ServerResponse, status: number, type: string, reason: string): void {
  const error = { type, message: `prefix-lens record ${reason}` };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
}

function onwardHeadersOf({ host: _host, ...headers }: IncomingHttpHeaders): IncomingHttpHeaders {
  const onward = Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
  // Node frames a body of unknown length by itself only for some methods.
  if (headers['transfer-encoding']) onward['transfer-encoding'] = 'chunked';
  // A reply in an encoding that Node cannot unpack could not be recorded.
  const encodings = headers['accept-encoding']?.toString().split(',');
  if (encodings)
    onward['accept-encoding'] = encodings.filter((name) => READABLE_ENCODING.test(name)).join(',') || 'identity';
  return onward;
}
