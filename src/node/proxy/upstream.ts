import { DEFAULT_BASE_URL } from '../../service/base-url';

/** The variable from which each vendor's own clients take their base URL, and the address that they use without it. */
export const VENDOR_APIS = [
  { name: 'Anthropic', variable: 'ANTHROPIC_BASE_URL', address: DEFAULT_BASE_URL },
  { name: 'OpenAI', variable: 'OPENAI_BASE_URL', address: 'https://api.openai.com/v1' },
  { name: 'Gemini', variable: 'GOOGLE_GEMINI_BASE_URL', address: 'https://generativelanguage.googleapis.com' },
] as const;

/** Where calls would go without us. One vendor's key must not reach another, so this throws rather than guess. */
export function upstreamIn(variables: readonly string[], env: NodeJS.ProcessEnv): string {
  const set = variables.map((name) => env[name]).find(Boolean);
  if (set) return set;
  const addressOf = (name: string): string | undefined =>
    name.startsWith('ANTHROPIC_') ? DEFAULT_BASE_URL : VENDOR_APIS.find(({ variable }) => variable === name)?.address;
  const [address, ...others] = new Set(variables.map(addressOf));
  if (address && others.length === 0) return address;
  throw new Error(`${variables.join(' or ')} is not set. Say with --upstream where the calls are to go.`);
}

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
