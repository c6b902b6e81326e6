import { isRejection } from '../core/readers/containers/exchange';
import { eventsOf, isEventStream, responseOfEvents } from '../core/readers/containers/stream';
import { readBetas, readMessage, withoutSecrets } from '../core/readers/dialects/messages-body';
import { append, asArray, asObject, asString, hashValue, type JsonObject } from '../core/transcript';

export interface SentCall {
  readonly timestamp: string;
  readonly status: number;
  /** Gives a header of the request. */
  readonly header: (name: string) => string | null | undefined;
  readonly requestText: string;
  /** JSON, or an event stream. */
  readonly responseText: string;
}

/** A line of a request log. */
export interface LogRecord {
  timestamp: string;
  betas?: string[];
  request: Record<string, unknown>;
  /** Of a rejected call. */
  status?: number;
  response?: unknown;
}

const KEY_HEADERS = ['x-api-key', 'authorization', 'api-key'];
/** A shorter key is a stand-in, such as "none", and may be an ordinary word of the prompt. */
const LEAST_KEY_CHARACTERS = 16;
const MOST_ERROR_CHARACTERS = 2000;

/** A rejected request is worth reading later. Other failures say nothing about it, and are retried. */
export function isWorthRecording(status: number): boolean {
  return (status >= 200 && status < 300) || isRejection(status);
}

/** A call as a line of a request log, without its secrets. */
export function logRecordOf({ timestamp, status, header, requestText, responseText }: SentCall): LogRecord {
  const betas = readBetas(header('anthropic-beta'));
  const request: Record<string, unknown> = {
    ...withoutSecrets(asObject(JSON.parse(withoutKeys(requestText, header)))),
  };
  let reply = withoutKeys(responseText, header);
  const withoutAddress = (entry: unknown, key: string): unknown => {
    const url = asString(asObject(entry)[key]);
    if (!url) return entry;
    // An error about the server may quote its address.
    reply = reply.replaceAll(JSON.stringify(url).slice(1, -1), originOf(url));
    return { ...asObject(entry), [key]: originOf(url) };
  };
  if (Array.isArray(request.mcp_servers))
    request.mcp_servers = request.mcp_servers.map((server) => withoutAddress(server, 'url'));
  // OpenAI lists MCP servers among the tools.
  if (Array.isArray(request.tools)) {
    request.tools = request.tools.map((tool: JsonObject) =>
      asObject(tool).type === 'mcp'
        ? withoutAddress({ ...tool, authorization: undefined, headers: undefined }, 'server_url')
        : tool,
    );
  }
  const sent = { timestamp, ...(betas.length > 0 && { betas }), request };
  // A gateway may reject in words of its own, which need not be JSON.
  return isRejection(status)
    ? { ...sent, status, response: responseOf(reply) ?? reply.slice(0, MOST_ERROR_CHARACTERS) }
    : { ...sent, response: responseOf(reply) };
}

/** An error may quote the call's own key, and so may a tool that printed the environment. */
function withoutKeys(text: string, header: SentCall['header']): string {
  return KEY_HEADERS.map((name) => header(name)?.replace(/^bearer +/i, '') ?? '')
    .filter((key) => key.length >= LEAST_KEY_CHARACTERS)
    .reduce((rest, key) => rest.replaceAll(key, '[key removed]'), text);
}

/** Hosted MCP servers put their token in the user name, the query or the path, so only the origin is safe to keep. */
function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : 'null';
}

function responseOf(text: string): unknown {
  if (isEventStream(text)) return responseOfEvents(eventsOf(text));
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same for every request of a conversation that keeps its first message, wherever its markers are. */
export function conversationKeyOf(request: JsonObject): number {
  return append(null, readMessage(asArray(request.messages)[0])).hash;
}

/** Whether a conversation is among the `share` that is recorded. Every process gives the same answer. */
export function isSampled(conversation: string | number, share: number): boolean {
  return hashValue(conversation) / 2 ** 53 < share;
}
