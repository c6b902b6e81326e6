import { modelPathOf } from '../service/model-call';
import type { Api } from '../service/ship/apply-policy';

/** The part of the SDK's request that our middleware reads. */
export interface RecordedRequest {
  readonly url: string;
  readonly headers: Headers;
  readonly body?: unknown;
}

/** Fits the `middleware` option of `@anthropic-ai/sdk`, and `wrapFetch`. */
export type Middleware = <Sent extends RecordedRequest>(
  request: Sent,
  next: (request: Sent) => Promise<Response>,
) => Promise<Response>;

/** Undefined for a call that no recipe changes, such as one that counts tokens. */
export function apiOf(url: string): Api | undefined {
  const path = modelPathOf(url);
  if (path?.endsWith('/chat/completions')) return 'openai-chat';
  return path === '/responses' ? 'openai-responses' : path === '/messages' ? 'messages' : undefined;
}

export function signalOf(request: RecordedRequest): AbortSignal | undefined {
  return 'signal' in request && request.signal instanceof AbortSignal ? request.signal : undefined;
}

export function withBody<Sent extends RecordedRequest>(request: Sent, body: object, betas: readonly string[]): Sent {
  const headers = new Headers(request.headers);
  headers.delete('content-length');
  const own = headers.get('anthropic-beta')?.split(/\s*,\s*/) ?? [];
  if (betas.length > 0) headers.set('anthropic-beta', [...new Set([...own, ...betas])].join(','));
  return { ...request, headers, body: JSON.stringify(body) };
}

/** A `fetch` that runs middleware, for any client that takes one: `createAnthropic({ fetch: wrapFetch([...]) })`. */
export function wrapFetch(middleware: readonly Middleware[], inner?: typeof fetch): typeof fetch {
  type Sent = RequestInit & RecordedRequest;
  const send = ({ url, ...init }: Sent): Promise<Response> => (inner ?? fetch)(url, init);
  const chain = middleware.reduceRight((next, each) => (request: Sent) => each(request, next), send);
  return async (input, init) => {
    if (!(input instanceof Request)) return chain({ ...init, url: String(input), headers: new Headers(init?.headers) });
    const request = new Request(input, init);
    const { url, method, headers, signal, redirect } = request;
    if (!request.body || !modelPathOf(url)) return (inner ?? fetch)(request);
    // A body that is never rewritten may be signed or packed, so it keeps its bytes.
    const isText = apiOf(url) !== undefined && !headers.has('content-encoding');
    const body = isText ? await request.text() : new Uint8Array(await request.arrayBuffer());
    return chain({ ...init, url, method, headers, signal, redirect, body });
  };
}
