import type { Layout } from '../../providers/layout';
import { markersOfBlock } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import {
  type Block,
  cacheControlOf,
  canCarryMarker,
  isToolResult,
  type Source,
  TEXT_PART_TYPES,
  type Ttl,
  within,
} from '../../transcript';
import { allOf, type Edits, inline, insertValue, removeValues, replaceValue, writtenText } from './json-edits';

export function markerText(ttl: Ttl): string {
  return inline(cacheControlOf(ttl));
}

/** A marker as a property of this block, in the format that the block is written in. */
export function markerProperty(block: Block, ttl: Ttl): string {
  const { field, valueFor } = markersOfBlock(block);
  return `"${field}": ${inline(valueFor(ttl))}`;
}

/** A text part, in the format that `beside` is written in. `rest` holds any further properties. */
export function textPart({ native }: Block, textJson: string, rest = ''): string {
  return `{ "type": "${TEXT_PART_TYPES[native?.api ?? ''] ?? 'text'}", "text": ${textJson}${rest && `, ${rest}`} }`;
}

/** Writes a list of parts in place of a plain string. Where that string is the whole input, it becomes a message. */
export function replaceWithParts({ native }: Block, source: Source | undefined, parts: readonly string[]): Edits {
  const list = `[${parts.join(', ')}]`;
  return replaceValue(source, native && !native.message ? `[{ "role": "user", "content": ${list} }]` : list);
}

/** In OpenAI's formats a result is a message, and its marker goes on its last part. */
function markerHolderOf(block: Block): Source | undefined {
  const message = block.native?.message;
  if (!message || !isToolResult(block)) return block.source;
  const key = 'output' in message ? 'output' : 'content';
  const content = message[key];
  return within(block.source, key, ...(Array.isArray(content) ? [content.length - 1] : []));
}

export function addMarker(block: Block, ttl: Ttl): Edits {
  const [source, property] = [markerHolderOf(block), markerProperty(block, ttl)];
  const written = writtenText(source);
  // A plain string has nowhere to put it.
  if (written?.startsWith('"')) return replaceWithParts(block, source, [textPart(block, written, property)]);
  const nullMarker = within(source, 'cache_control');
  return writtenText(nullMarker) === 'null' ? replaceValue(nullMarker, markerText(ttl)) : insertValue(source, property);
}

export function removeMarker({ marker }: Block): Edits {
  return removeValues([marker?.source]);
}

export function moveMarker(from: Block, to: Block): Edits {
  return allOf([removeMarker(from), to.marker ? [] : addMarker(to, from.marker?.ttl ?? '5m')]);
}

export function setTtl({ marker, native }: Block, ttl: Ttl): Edits {
  return replaceValue(marker?.source, inline(markersOfBlock({ native }).valueFor(ttl, true)));
}

/** Leaves the block with a marker of this lifetime, or with none. */
export function remark(block: Block, ttl: Ttl | undefined): Edits {
  if (block.marker?.ttl === ttl) return [];
  if (!ttl) return removeMarker(block);
  return block.marker ? setTtl(block, ttl) : addMarker(block, ttl);
}

export function isMarkable({ isKeyed, block, takesNoMarker }: Slot): boolean {
  return isKeyed && !takesNoMarker && block.source !== undefined && canCarryMarker(block);
}

/** The nearest slot at or before `slot` that can carry a marker. */
export function markableAtOrBefore(slot: Slot | null | undefined): Slot | undefined {
  let found = slot;
  while (found && !isMarkable(found)) found = found.previous;
  return found ?? undefined;
}

/** For blocks that are being removed: each one's marker goes to the nearest earlier block that stays. */
export function handBackMarkers(removed: readonly Block[], layout: Layout): Edits {
  const ttlByHeir = new Map<Block, Ttl>();
  for (const { slot, ttl, isAutomatic } of layout.breakpoints) {
    if (isAutomatic || !removed.includes(slot.block)) continue;
    let heir = markableAtOrBefore(slot.previous);
    while (heir && removed.includes(heir.block)) heir = markableAtOrBefore(heir.previous);
    if (heir && !heir.block.marker && !ttlByHeir.has(heir.block)) ttlByHeir.set(heir.block, ttl);
  }
  return allOf([...ttlByHeir].map(([heir, ttl]) => addMarker(heir, ttl)));
}
