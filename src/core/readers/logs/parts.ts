import { asObject, type Block, createBlock, isObject, type JsonPath, type Source, textOf } from '../../transcript';
import { jsonText, mediaBlock, textIfAny } from '../dialects/converted';
import { fieldOf, listIn } from '../json/items';
import type { Item } from '../json/embedded-json';

export function textIn(item: Item, ...path: JsonPath): Block[] {
  const { value, source } = fieldOf(item, ...path);
  return textIfAny(value, source);
}

/** Text, or a list of text and image parts. */
export function contentOf(item: Item): Block[] {
  if (!Array.isArray(item.value)) return textIn(item);
  return listIn(item).flatMap((part, index) => {
    const { type, data, url, mimeType, media_type: mediaType, source: origin } = part.value;
    if (type !== 'image') return [...textIn(item, index), ...textIn(part, 'text')];
    return mediaBlock(data ?? url ?? asObject(origin).data, mimeType ?? mediaType, part.source);
  });
}

/** What a tool gave back: parts as they are, and any other value as text. */
export function outputOf(item: Item): Block[] | string {
  const isParts = Array.isArray(item.value) && item.value.every((part) => isObject(part) && 'type' in part);
  const parts = isParts ? contentOf(item) : [];
  return parts.length > 0 ? parts : jsonText(item.value);
}

/** The note on a tool result that is shown as text, because the log lacks its call. */
export const ORPHAN_NOTE = 'result of a call not in the log';

/** False for blank text, which agents log but do not send. */
export function hasContent(block: Block): boolean {
  return block.type !== 'text' || textOf(block).trim() !== '';
}

/** Only thinking with a signature is sent back. */
export function signedThinking(thinking: unknown, signature: unknown, source: Source): Block[] {
  return signature && typeof thinking === 'string'
    ? [createBlock({ type: 'thinking', thinking, signature }, { source })]
    : [];
}
