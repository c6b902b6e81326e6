import {
  asArray,
  asObject,
  asString,
  type Block,
  createBlock,
  EMPTY_REQUEST,
  type History,
  historyOf,
  isObject,
  type JsonObject,
  type Marker,
  type Message,
  type Request,
  type Source,
  textBlock,
  ttlOf,
  within,
  without,
} from '../../transcript';
import { retypedHistory } from './retyped-history';

/** Reads a Messages API body, valid or not: finding its faults is left to the rules. */
export function readBody(written: JsonObject, source?: Source): Request {
  const body = withExtraBody(written);
  const hasList = Array.isArray(body.messages);
  return {
    ...EMPTY_REQUEST,
    model: asString(body.model) ?? null,
    tools: asArray(body.tools).map((tool, index) => ({
      ...readBlock(tool, within(source, 'tools', index)),
      type: 'tool',
    })),
    system: body.system === '' ? [] : readContent(body.system, within(source, 'system')),
    history: readHistory(asArray(body.messages), within(source, 'messages')),
    params: withoutSecrets(without(body, 'model', 'tools', 'system', 'betas', ...(hasList ? ['messages'] : []))),
    betas: readBetas(body.betas ?? body.anthropic_beta),
    source,
    ...(typeof body.system === 'string' && { isSystemShorthand: true }),
  };
}

/** The Python clients of Anthropic and OpenAI send the fields of `extra_body` as part of the body. */
export function withExtraBody(body: JsonObject): JsonObject {
  return isObject(body.extra_body) ? { ...without(body, 'extra_body'), ...body.extra_body } : body;
}

/** Saved SDK arguments may hold a key, and so may an MCP server's entry. Neither may reach an export or a log. */
export function withoutSecrets(body: JsonObject): JsonObject {
  const kept = without(body, 'api_key', 'apiKey', 'headers', 'extra_headers');
  if (!Array.isArray(kept.mcp_servers)) return kept;
  return { ...kept, mcp_servers: kept.mcp_servers.map((server) => without(asObject(server), 'authorization_token')) };
}

/** Takes a list, or the comma-separated value of the `anthropic-beta` header. */
export function readBetas(betas: unknown): string[] {
  const items = typeof betas === 'string' ? betas.split(',') : asArray(betas);
  return items.flatMap((item) => asString(item)?.trim() || []);
}

function readHistory(values: readonly unknown[], source?: Source): History {
  const read = (value: unknown, index: number): Message => readMessage(value, within(source, index));
  const isRetypedBody = source?.record.retyping && source.path.length === 1;
  return isRetypedBody ? retypedHistory(source.record, values, read) : historyOf(values.map(read));
}

export function readMessage(value: unknown, source?: Source): Message {
  const message = asObject(value);
  const hasExtra = Object.keys(message).some((key) => key !== 'role' && key !== 'content');
  return {
    role: asString(message.role)?.toLowerCase() ?? '',
    blocks: readContent(message.content, within(source, 'content')),
    source,
    ...(hasExtra && { extra: without(message, 'role', 'content') }),
    ...(typeof message.content === 'string' && { isShorthand: true }),
  };
}

export function readContent(content: unknown, source?: Source): Block[] {
  if (Array.isArray(content)) return content.map((block, index) => readBlock(block, within(source, index)));
  return typeof content === 'string' || isObject(content) ? [readBlock(content, source)] : [];
}

export function readBlock(value: unknown, source?: Source): Block {
  if (typeof value === 'string') return textBlock(value, { source });
  let data = asObject(value);
  let marker = readMarker(data, source);
  // Any other value is no marker. It stays in the block, for the rules to find.
  if (marker || data.cache_control === null) data = without(data, 'cache_control');
  const parts = asArray(data.content);
  const markedIndex = parts.findLastIndex((part) => isObject(asObject(part).cache_control));
  if (markedIndex >= 0) {
    // The cache works in top-level blocks, so a marker inside a tool result stands for one on the result.
    marker ??= readMarker(asObject(parts[markedIndex]), within(source, 'content', markedIndex));
    data = { ...data, content: parts.map((part) => (isObject(part) ? without(part, 'cache_control') : part)) };
  }
  return createBlock(data, { marker, source });
}

function readMarker({ cache_control: data }: JsonObject, source?: Source): Marker | undefined {
  return isObject(data) ? { ttl: ttlOf(data), data, source: within(source, 'cache_control') } : undefined;
}
