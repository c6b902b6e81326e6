import { type Hash, Hasher, sortKeys } from './hash';
import { asArray, asObject, asString, isObject, type JsonObject, without } from './json';
import type { NativeBlock } from './native';
import type { Source } from './source';

/** `old` is Claude 3 to 4.6, `new` is Opus 4.7 and later. No single multiplier converts between them. */
export type ClaudeFamily = 'old' | 'new';

/** `o200k` is OpenAI's `o200k_base`. It also stands in for Gemini's tokenizer. */
export type TokenizerFamily = ClaudeFamily | 'o200k';

/** A vendor's shorter and longer lifetime, named after Claude's. For OpenAI they are 30 minutes and 12 hours. */
export type Ttl = '5m' | '1h';

/** A `cache_control` or `prompt_cache_breakpoint` marker. One without a source was placed by us, not written in the file. */
export interface Marker {
  readonly ttl: Ttl;
  readonly source?: Source;
  /** The `cache_control` value as written. */
  readonly data?: JsonObject;
  /** In a Converse body, the `cachePoint` value as written. */
  readonly cachePoint?: JsonObject;
  /** The log shows no markers. This one is where its usage suggests that the client put one. */
  readonly isInferred?: true;
}

/** Tokens that were billed but that the log does not show, worked out from recorded usage. */
export interface HiddenSize {
  readonly tokens: number;
  readonly family: TokenizerFamily;
}

/** A tool definition, a system block or a content block, in the Messages API's shape whatever the file's format. */
export interface Block {
  /** The API's block type, `tool` for a tool definition, or `opaque` for a part that the log lacks. */
  readonly type: string;
  /** Without `cache_control`. */
  readonly data: JsonObject;
  /** Equal for blocks that the cache cannot tell apart. */
  readonly hash: Hash;
  readonly marker?: Marker;
  readonly source?: Source;
  readonly hidden?: HiddenSize;
  readonly native?: NativeBlock;
  /** What a policy or the server did to it, in the user's terms. */
  readonly note?: string;
  /** Sent, but the model does not read it: it costs nothing and is in no cache key. */
  readonly isUnread?: true;
}

export function createBlock(data: JsonObject, extras: Partial<Omit<Block, 'data' | 'hash'>> = {}): Block {
  const hasher = new Hasher(extras.source?.record.retyping?.hashedTexts);
  hashEnvelope(hasher, data);
  return changedBlock({ type: asString(data.type) ?? 'unknown', data, hash: hasher.finish() }, extras);
}

/**
 * Does what `{ ...block, ...changes }` does, but gives every block the same fields in the same order. JavaScript
 * reads objects of one shape several times faster than a mixture, and a replay does little else than read blocks.
 */
export function changedBlock(block: Block, changes: Partial<Block>): Block {
  const { type, data, hash, marker, source, hidden, native, note, isUnread } = block;
  const copy = { type, data, hash, marker, source, hidden, native, note, isUnread } satisfies Record<
    keyof Block,
    unknown
  >;
  return Object.assign(copy, changes);
}

/** The same block with other content. It keeps its place in the file, its marker and its hidden size. */
export function withData(block: Block, data: JsonObject): Block {
  const { type, hash } = createBlock(data);
  return changedBlock(block, { type, data, hash });
}

export function textBlock(text: string, extras?: Partial<Omit<Block, 'data' | 'hash'>>): Block {
  return createBlock({ type: 'text', text }, extras);
}

/** Like `withData`, for a change that the user is told of. */
export function reviseBlock(block: Block, data: JsonObject, note: string): Block {
  const { native } = block;
  // A tool keeps its part, which holds settings such as `strict`. Its text and schema are written from `data`.
  const revised = native && block.type !== 'tool' ? { ...native, part: undefined } : native;
  return changedBlock(withData(block, data), { note, native: revised });
}

export function withMarker(block: Block, marker: Marker | undefined): Block {
  return block.marker === marker ? block : changedBlock(block, { marker });
}

// The ids of tool calls cost no tokens, and recorded traffic shows that they are not in the cache key.
const UNKEYED_FIELDS = new Set(['id', 'tool_use_id', 'caller']);

export function withoutIds(data: JsonObject): JsonObject {
  return without(data, ...UNKEYED_FIELDS);
}

/** In these, the cache sees the order of the keys. */
export const ORDERED_FIELDS: ReadonlySet<string> = new Set(['input', 'input_schema']);

/** The fields that tell one block from another. Spelling out a default is the same as leaving it out. */
export function keyedFields(data: JsonObject): string[] {
  const keys = Object.keys(data).filter((key) => {
    const value = data[key];
    return (
      value !== null &&
      value !== undefined &&
      value !== false &&
      !UNKEYED_FIELDS.has(key) &&
      (key !== 'type' || value !== 'custom')
    );
  });
  return sortKeys(keys);
}

function hashEnvelope(hasher: Hasher, data: JsonObject): void {
  for (const key of keyedFields(data)) {
    hasher.text(key);
    if (key === 'content' && data.type === 'tool_result') {
      for (const part of partsOf(data)) hashEnvelope(hasher, part);
    } else {
      hasher.json(data[key], ORDERED_FIELDS.has(key) ? 'as-written' : 'sorted');
    }
  }
}

/** The nested blocks of a tool result or similar, with string content spelled as one text block. */
export function partsOf(data: JsonObject): JsonObject[] {
  if (typeof data.content === 'string') return [{ type: 'text', text: data.content }];
  return asArray(data.content).filter(isObject);
}

export function isThinking(block: Block): boolean {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}

export function isToolCall(block: Block): boolean {
  return block.type === 'tool_use';
}

export function isToolResult(block: Block): boolean {
  return block.type === 'tool_result';
}

/** The id that ties a call, the client's or a server's, to its results. */
export function callIdOf(block: Block): string | undefined {
  return asString(block.type.endsWith('tool_use') ? block.data.id : block.data.tool_use_id);
}

const UNMARKABLE_TYPES = new Set(['thinking', 'redacted_thinking', 'fallback', 'mcp_tool_listing']);

export function canCarryMarker(block: Block): boolean {
  if (UNMARKABLE_TYPES.has(block.type) || block.data.defer_loading === true) return false;
  return block.type !== 'text' || block.data.text !== '';
}

/** Claude Code opens its system prompt with this. It changes with every request, but is free and in no cache key. */
export function isBillingHeader(block: Block): boolean {
  return block.type === 'text' && textOf(block).startsWith('x-anthropic-billing-header');
}

/** What a person would read in the block. */
export function textOf(block: Block): string {
  return block.type === 'tool' ? JSON.stringify(block.data) : textOfData(block.data);
}

function textOfData(data: JsonObject): string {
  const own = asString(data.text) ?? asString(data.thinking);
  if (own !== undefined) return own;
  if (data.input !== undefined) return JSON.stringify(data.input);
  const source = asObject(data.source);
  if (source.type === 'text') return asString(source.data) ?? '';
  if (data.type === 'image' || data.type === 'document' || data.type === 'redacted_thinking') return `[${data.type}]`;
  const parts = partsOf(data);
  if (parts.length > 0 || data.type === 'tool_result') return parts.map(textOfData).join('\n');
  return JSON.stringify(data);
}

export function unreadBlock(block: Block, note: string): Block {
  return changedBlock(block, { isUnread: true, note });
}

/** OpenAI's developer and system messages are held as the user's, where they follow the opening. */
export function isOperatorText({ native }: Block): boolean {
  return native?.message?.role === 'developer' || native?.message?.role === 'system';
}
