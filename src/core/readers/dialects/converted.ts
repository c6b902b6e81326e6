// The Messages API's shapes, built from the parts that other formats hold.
import {
  asString,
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
