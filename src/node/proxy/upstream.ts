import { DEFAULT_BASE_URL } from '../../service/online';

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

/** The AI SDK leaves `/v1` out of its paths unless its base URL is Anthropic's own, which behind us it is not. */
export function upstreamPathOf(path: string, upstream: URL): string {
  return upstream.href === `${DEFAULT_BASE_URL}/` && /^\/messages\b/.test(path) ? `/v1${path}` : path;
}
