import type { Layout } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import { type Block, canCarryMarker, type Ttl, within } from '../../transcript';
import { allOf, type Edits, inline, insertValue, removeValues, replaceValue, writtenText } from './json-edits';

export function markerText(ttl: Ttl): string {
  return inline({ type: 'ephemeral', ...(ttl === '1h' && { ttl }) });
}

export function addMarker({ source }: Block, ttl: Ttl): Edits {
  const property = `"cache_control": ${markerText(ttl)}`;
  const written = writtenText(source);
  // A plain string has nowhere to put it.
  if (written?.startsWith('"')) return replaceValue(source, `[{ "type": "text", "text": ${written}, ${property} }]`);
  const nullMarker = within(source, 'cache_control');
  return writtenText(nullMarker) === 'null' ? replaceValue(nullMarker, markerText(ttl)) : insertValue(source, property);
}

export function removeMarker({ marker }: Block): Edits {
  return removeValues([marker?.source]);
}

export function moveMarker(from: Block, to: Block): Edits {
  return allOf([removeMarker(from), to.marker ? [] : addMarker(to, from.marker?.ttl ?? '5m')]);
}

export function setTtl({ marker }: Block, ttl: Ttl): Edits {
  return replaceValue(marker?.source, markerText(ttl));
}

export function isMarkable({ isKeyed, block }: Slot): boolean {
  return isKeyed && block.source !== undefined && canCarryMarker(block);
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
