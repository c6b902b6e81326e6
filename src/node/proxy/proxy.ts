import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { modelPathOf } from '../../service/model-call';
import { isWorthRecording, type SentCall } from '../../service/record';
import { BodyCopy } from '../body-copy';
import { forward, refuse } from './forward';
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

/** Listens on a free loopback port, and forwards every request to `upstream` alone. */
export async function startProxy(upstream: URL, listener: ProxyListener): Promise<Proxy> {
  const open = new Set<Promise<unknown>>();
  const server = createServer((request, response) => {
    const objection = objectionTo(request);
    if (objection) return refuse(response, 403, 'permission_error', objection);
    const path = upstreamPathOf(request.url ?? '/', upstream);
    if (request.method !== 'POST' || !modelPathOf(path))
      return forward(request, response, { upstream, path }, () => undefined);
    const { headers } = request;
    const call = {
      timestamp: new Date().toISOString(),
      url: upstream.origin + path,
      header: (name: string) => headers[name]?.toString(),
    };
    const sent = copyOf(request);
    let answered: BodyCopy | undefined;
    forward(request, response, { upstream, path }, (reply) => (answered = copyOf(reply)));
    const ended = new Promise((resolve) => response.on('close', resolve)).then(() => {
      open.delete(ended);
      const [reply, status] = [answered, response.statusCode];
      if (!isWorthRecording(status)) listener.onFailure(status);
      else if (reply)
        listener.onCall(
          async () => ({ ...call, status, requestText: String(await sent.read()), responseBytes: await reply.read() }),
          sent.heldBytes + reply.heldBytes,
        );
    });
    open.add(ended);
  });
  // A client that reuses a connection just as we close it would see a failed call.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    baseUrl: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}${upstream.pathname.replace(/\/+$/, '')}`,
    async close() {
      server.close().closeAllConnections();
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
