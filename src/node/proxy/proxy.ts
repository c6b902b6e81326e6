import { once, setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { modelPathOf } from '../../service/model-call';
import { isWorthRecording, type SentCall } from '../../service/record';
import { BodyCopy } from '../body-copy';
import { deliveryOf, forward, refuse } from './forward';
import { forwardRewritten, type Outgoing, type Rewriter } from './rewrite';
import { upstreamPathOf } from './upstream';

export interface Proxy {
  /** What a client is given in place of the upstream's address. */
  readonly baseUrl: string;
  /** Breaks off the calls that are still open, and resolves once each has been handed over. */
  close(): Promise<void>;
}

export interface ProxyListener {
  /** A model call has ended. `read` gives it, and may throw. It holds `heldBytes` of memory. */
  onCall(read: () => Promise<SentCall>, heldBytes: number): void;
  /** A model call has failed in a way that says nothing about the request. */
  onFailure(status: number): void;
}

const LOOPBACK = '127.0.0.1';
/** The status of a call that did not reach the upstream, or that the upstream dropped. */
const UNREACHED = 502;

/** Listens on a loopback port, by default a free one, and forwards every request to `upstream` alone. */
export async function startProxy(
  upstream: URL,
  listener: ProxyListener,
  rewriter?: Rewriter,
  port = 0,
): Promise<Proxy> {
  const open = new Set<Promise<unknown>>();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const keepOpen = (call: Promise<unknown>): void => {
    const ended: Promise<unknown> = call.then(() => open.delete(ended));
    open.add(ended);
  };
  const handOver = (
    call: Omit<SentCall, 'requestText' | 'responseBytes'>,
    sent: BodyCopy,
    reply = new BodyCopy(),
  ): void => {
    if (call.status !== undefined && !isWorthRecording(call.status)) listener.onFailure(call.status);
    else
      listener.onCall(
        async () => ({ ...call, requestText: String(await sent.read()), responseBytes: await reply.read() }),
        sent.heldBytes + reply.heldBytes,
      );
  };
  const watch = (
    { url, headers, body }: Outgoing,
    replied: Promise<IncomingMessage>,
    isDelivered: () => boolean,
  ): void => {
    const call = { timestamp: new Date().toISOString(), url, header: (name: string) => headers.get(name) };
    const sent = new BodyCopy().add(Buffer.from(body));
    const onReply = async (reply: IncomingMessage): Promise<void> => {
      const copy = copyOf(reply);
      await new Promise((resolve) => reply.on('close', resolve));
      handOver({ ...call, status: reply.statusCode ?? UNREACHED }, sent, copy);
    };
    const onNoReply = ({ name }: Error): void =>
      handOver({ ...call, status: name === 'AbortError' && isDelivered() ? undefined : UNREACHED }, sent);
    keepOpen(replied.then(onReply, onNoReply));
  };
  const server = createServer((request, response) => {
    const objection = objectionTo(request);
    if (objection) return refuse(response, 403, 'permission_error', objection);
    const path = upstreamPathOf(request.url ?? '/', upstream);
    if (request.method !== 'POST' || !modelPathOf(path))
      return void forward(request, response, { upstream, path }, () => undefined);
    const { headers } = request;
    // A packed body keeps its bytes, as it does in the library.
    if (rewriter && !headers['content-encoding'])
      return void forwardRewritten(request, response, { upstream, path, rewriter, closing: closing.signal, watch });
    const call = {
      timestamp: new Date().toISOString(),
      url: upstream.origin + path,
      header: (name: string) => headers[name]?.toString(),
    };
    const sent = copyOf(request);
    let answered: BodyCopy | undefined;
    const isDelivered = deliveryOf(
      forward(request, response, { upstream, path }, (reply) => (answered = copyOf(reply))),
    );
    // The API may bill and cache a call that its client no longer waits for.
    const statusOf = (): number | undefined =>
      response.headersSent ? response.statusCode : isDelivered() ? undefined : UNREACHED;
    const ended = new Promise<number | undefined>((resolve) => response.on('close', () => resolve(statusOf())));
    keepOpen(ended.then((status) => handOver({ ...call, status }, sent, answered)));
  });
  // A client that reuses a connection just as we close it would see a failed call.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    baseUrl: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${upstream.pathname.replace(/\/+$/, '')}`,
    async close() {
      server.close().closeAllConnections();
      closing.abort();
      await Promise.all(open);
    },
  };
}

function copyOf(message: IncomingMessage): BodyCopy {
  const copy = new BodyCopy(message.headers['content-encoding']);
  message.on('data', (chunk: Buffer) => copy.add(chunk));
  return copy;
}

/** Any web page can send a request to a loopback port, by its address or by a name that it points there. */
function objectionTo({ headers, url, socket }: IncomingMessage): string | undefined {
  if (headers.origin !== undefined || headers['sec-fetch-site'] !== undefined)
    return 'takes no request from a web page.';
  const isForUs = [LOOPBACK, 'localhost'].some((name) => headers.host?.toLowerCase() === `${name}:${socket.localPort}`);
  return isForUs && url?.startsWith('/') ? undefined : 'takes no request for another host.';
}
