import { DEFAULT_BASE_URL } from '../../service/base-url';

/** Throws unless this is an address to which requests can be forwarded. */
export function parseUpstream(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new Error(
      `The upstream must be an http or https address without a user name or a query, such as ${DEFAULT_BASE_URL}.`,
    );
  }
  return url;
}

/** The AI SDK adds `/v1` to its paths only for Anthropic's own address. It is given the proxy's, so the proxy adds it. */
export function upstreamPathOf(path: string, upstream: URL): string {
  return upstream.href === `${DEFAULT_BASE_URL}/` && /^\/messages\b/.test(path) ? `/v1${path}` : path;
}
