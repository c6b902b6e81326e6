// The Messages API's shapes, built from the parts that other formats hold.
import {
  asCount,
  asObject,
  asString,
  type Bill,
  type Block,
  createBlock,
  FILE_START,
  isObject,
  type JsonObject,
  type Source,
  textBlock,
  ttlOf,
  withMarker,
} from '../../transcript';
import { parseStrictly } from '../json/parse-json';

/** Other APIs take empty text; this one does not. */
export function textIfAny(text: unknown, source: Source): Block[] {
  return typeof text === 'string' && text !== '' ? [textBlock(text, { source })] : [];
}

/** `input` may be an object, JSON in a string, or free text. */
export function toolCall(id: unknown, name: unknown, input: unknown, source: Source): Block {
  const parsed = typeof input === 'string' ? (parseStrictly(input || '{}', FILE_START)?.value ?? input) : (input ?? {});
  return createBlock({ type: 'tool_use', id, name, input: isObject(parsed) ? parsed : { input: parsed } }, { source });
}

export function toolResult(id: unknown, output: readonly Block[] | string, source: Source, isError = false): Block {
  const content = typeof output === 'string' ? output : output.map(({ data }) => data);
  const marker = typeof output === 'string' ? undefined : output.findLast((part) => part.marker)?.marker;
  return createBlock(
    { type: 'tool_result', tool_use_id: id, content, ...(isError && { is_error: true }) },
    { source, marker },
  );
}

export function toolDefinition({ name, description }: JsonObject, schema: unknown, source: Source): Block {
  const data = { name, ...(Boolean(description) && { description }), input_schema: schema ?? { type: 'object' } };
  return createBlock(data, { source, type: 'tool' });
}

/** From a URL, a data URL, or base64 with its media type. */
export function mediaBlock(location: unknown, mediaType: unknown, source: Source): Block {
  const text = asString(location) ?? '';
  const dataUrl = /^data:([^;,]*);base64,/.exec(text);
  const type = dataUrl?.[1] ?? asString(mediaType) ?? 'image/png';
  const origin = /^(https?|gs|s3):/.test(text)
    ? { type: 'url', url: text }
    : { type: 'base64', media_type: type, data: text.slice(dataUrl?.[0].length) };
  return createBlock({ type: type.startsWith('image') ? 'image' : 'document', source: origin }, { source });
}

/** Kept as it is written. The meter counts it as JSON and marks the figure approximate. */
export function unknownBlock(part: JsonObject, source: Source): Block {
  return createBlock({ type: Object.keys(part)[0] ?? 'unknown', ...part }, { source });
}

/** Puts the marker that `cacheControl` describes, if there is one, on the last block. */
export function markLast(blocks: readonly Block[], cacheControl: unknown, source: Source): readonly Block[] {
  const last = blocks.at(-1);
  return last && isObject(cacheControl)
    ? blocks.with(-1, withMarker(last, { ttl: ttlOf(cacheControl), source, data: cacheControl }))
    : blocks;
}

export function jsonText(value: unknown): string {
  return asString(value) ?? JSON.stringify(value ?? '');
}

interface Counts {
  /** Cached tokens included. */
  readonly prompt: unknown;
  readonly read?: unknown;
  readonly written?: unknown;
  readonly written1h?: unknown;
  readonly output: unknown;
}

/** For formats whose "input tokens" is the whole prompt. */
export function billOfCounts(counts: Counts): Bill | undefined {
  const [prompt, cacheRead = 0, written = 0, written1h = 0, output] = [
    counts.prompt,
    counts.read,
    counts.written,
    counts.written1h,
    counts.output,
  ].map(asCount);
  if (prompt === undefined) return undefined;
  const cacheWrite5m = Math.max(0, written - written1h);
  const input = Math.max(0, prompt - cacheRead - cacheWrite5m - written1h);
  const usage = { input, cacheWrite5m, cacheWrite1h: written1h, cacheRead, ...(output !== undefined && { output }) };
  return { usage, calls: [{ usage }], context: usage, ...(counts.written1h === undefined && { lacksLifetimes: true }) };
}

/** Chat Completions, Responses, Codex and LiteLLM all count cached tokens as input. */
export function readOpenAiBill(value: unknown): Bill | undefined {
  const usage = asObject(value);
  const details = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  return billOfCounts({
    prompt: usage.prompt_tokens ?? usage.input_tokens,
    read: usage.cache_read_input_tokens || details.cached_tokens || usage.cached_input_tokens,
    written:
      usage.cache_creation_input_tokens ||
      details.cache_creation_tokens ||
      details.cache_write_tokens ||
      usage.cache_write_input_tokens,
    written1h:
      asObject(details.cache_creation_token_details).ephemeral_1h_input_tokens ??
      asObject(details.cache_write_tokens_details).ttl_12h_tokens,
    output: usage.completion_tokens ?? usage.output_tokens,
  });
}

/** The same, with the service tier that the response says it ran on. */
export function readOpenAiResponseBill({ usage, service_tier: tier }: JsonObject): Bill | undefined {
  const bill = readOpenAiBill(usage);
  return bill && { ...bill, ...(tier === 'priority' && { isFast: true }), ...(tier === 'flex' && { isBatch: true }) };
}
