import { eventsOfBedrockStream, isBedrockStream } from '../core/readers/containers/bedrock-stream';
import { isRejection } from '../core/readers/containers/exchange';
import { eventsOf, responseOfEvents } from '../core/readers/containers/stream';
import { readBetas, readMessage, withoutSecrets } from '../core/readers/dialects/messages-body';
import { dialectOf } from '../core/readers/dialects/registry';
import { append, asArray, asObject, asString, isObject, type JsonObject, without } from '../core/transcript';
import { modelPathOf } from './model-call';

export interface SentCall {
  readonly timestamp: string;
  readonly url: string;
  /** Undefined if the client gave up before the reply began. */
  readonly status: number | undefined;
  /** Gives a header of the request. */
  readonly header: (name: string) => string | null | undefined;
  readonly requestText: string;
  /** JSON, or a stream of events. */
  readonly responseBytes: Uint8Array;
}

/** A line of a request log. */
export interface LogRecord {
  timestamp: string;
  betas?: string[];
  request: Record<string, unknown>;
  /** Of a call to another API than the Messages API: the host, and the part of the path that names API and model. */
  url?: string;
  /** Of a rejected call. */
  status?: number;
  response?: unknown;
  /** Tells apart the runs of `record` that added to one log. */
  recordingId?: string;
}

const KEY_HEADERS = ['x-api-key', 'authorization', 'api-key', 'x-goog-api-key', 'x-amz-security-token'];
const KEY_PARAMETER = /key|token|signature|credential/i;
/** How a line that was cut off begins. */
const LINE_OPENINGS = ['{"timestamp":"', '{"request":{'];
/** A shorter key is a stand-in, such as "none", and may be an ordinary word of the prompt. */
const LEAST_KEY_CHARACTERS = 16;
const MOST_ERROR_CHARACTERS = 2000;

/** A rejected request is worth reading later. Other errors say nothing about it, and are retried. */
export function isWorthRecording(status: number): boolean {
  return (status >= 200 && status < 300) || isRejection(status);
}

/** A call as a line of a request log, without its secrets. Null if it holds no conversation, as with an embedding. */
export function logRecordOf(call: SentCall): LogRecord | null {
  const { timestamp, url, status, header, requestText, responseBytes } = call;
  const [betas, keys, path = ''] = [readBetas(header('anthropic-beta')), keysOf(call), modelPathOf(url)];
  const request: Record<string, unknown> = { ...withoutSecrets(asObject(jsonIn(withoutKeys(requestText, keys)))) };
  const isMessages = path === '/messages';
  if (isMessages && Object.keys(request).length === 0) throw new Error('The body of the request is no JSON object.');
  if (!isMessages && !dialectOf(request)) return null;
  // A gateway may reject in words of its own, which need not be JSON.
  const answer = responseOf(responseBytes) ?? (isRejection(status) ? new TextDecoder().decode(responseBytes) : null);
  // Only once a stream is put together does a key in it stand in one piece.
  let reply = withoutKeys(JSON.stringify(answer), keys);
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
  // Azure takes the keys of a search index in the body.
  if (Array.isArray(request.data_sources))
    request.data_sources = request.data_sources.map((source) => ({ type: asObject(source).type }));
  const response = jsonIn(reply) ?? undefined;
  return {
    timestamp,
    ...(betas.length > 0 && { betas }),
    request,
    ...(!isMessages && { url: (URL.canParse(url) ? originOf(url) : '') + path }),
    ...(isRejection(status) && { status }),
    response: asString(response)?.slice(0, MOST_ERROR_CHARACTERS) ?? response,
  };
}

function keysOf({ url, header }: SentCall): string[] {
  const inHeaders = KEY_HEADERS.map((name) => header(name)?.replace(/^bearer +/i, '') ?? '');
  const inSignature = header('authorization')?.match(/(?<=Credential=|Signature=)\w+/g) ?? [];
  const inQuery = [...new URLSearchParams(url.split('?')[1])].filter(([name]) => KEY_PARAMETER.test(name));
  return [...inHeaders, ...inSignature, ...inQuery.map(([, value]) => value)].filter(
    (key) => key.length >= LEAST_KEY_CHARACTERS,
  );
}

/** An error may quote the call's own key, and so may a tool that printed the environment. */
function withoutKeys(text: string, keys: readonly string[]): string {
  return keys.reduce((rest, key) => rest.replaceAll(key, '[key removed]'), text);
}

/** Hosted MCP servers put their token in the user name, the query or the path, so only the origin is safe to keep. */
function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : 'null';
}

function responseOf(bytes: Uint8Array): unknown {
  if (isBedrockStream(bytes)) return responseOfEvents(eventsOfBedrockStream(bytes));
  const text = new TextDecoder().decode(bytes);
  const whole = jsonIn(text);
  if (whole !== undefined) return whole;
  const events = eventsOf(text);
  // A stream of OpenAI's that gives no usage still names its reply and its model.
  const { id, model } = events.map((event) => asObject(event.response ?? event)).find((event) => event.id) ?? {};
  return responseOfEvents(events) ?? (id ? { id, model } : undefined);
}

export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What a line says about its file. A blank line, or a record that was cut off, leaves that open. */
export function kindOfLogLine(written: string): 'record' | 'open' | 'other' {
  const line = written.trim();
  const value = jsonIn(line);
  if (value === undefined)
    return LINE_OPENINGS.some((opening) => line.startsWith(opening) || opening.startsWith(line)) ? 'open' : 'other';
  const { request } = asObject(value);
  return isObject(request) && ('model' in request || 'messages' in request || dialectOf(request)) ? 'record' : 'other';
}

/** The same for every request of a conversation that keeps its first message, wherever its markers are. */
export function conversationKeyOf({ messages, input }: JsonObject): number {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : asArray(messages ?? input);
  // OpenAI's instructions come first among the messages, and all conversations share them.
  const { role, content } =
    items.map(asObject).find((item) => item.role !== 'system' && item.role !== 'developer') ?? {};
  return append(null, readMessage({ role, content: Array.isArray(content) ? content.flatMap(plainPartsOf) : content }))
    .hash;
}

/** Takes out the markers of Converse and OpenAI, and spells text in one way. */
function plainPartsOf(part: unknown): unknown[] {
  if (!isObject(part)) return [part];
  if ('cachePoint' in part) return [];
  return [{ ...without(part, 'prompt_cache_breakpoint'), ...(part.type === 'input_text' && { type: 'text' }) }];
}
