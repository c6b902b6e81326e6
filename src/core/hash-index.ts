import type { Hash } from './transcript';

export const ABSENT = -1;

/**
 * Numbers hashes in the order in which they are added. It is plain data. With a hash for each line of a log, a `Map`
 * would take several times the time and memory.
 */
export interface HashIndex {
  count: number;
  /** By number, with room for more. */
  hashes: Float64Array;
  /** The numbers, each at or just after the slot that its hash picks. */
  slots: Int32Array;
}

export function createHashIndex(expectedCount = 64): HashIndex {
  const room = 2 ** Math.ceil(Math.log2(expectedCount + 1));
  return { count: 0, hashes: new Float64Array(room), slots: new Int32Array(2 * room).fill(ABSENT) };
}

export function numberOf(index: HashIndex, hash: Hash): number {
  return index.slots[slotOf(index, hash)] as number;
}

/** Returns its number, which is the earlier one if it was there already. */
export function addHash(index: HashIndex, hash: Hash): number {
  if (index.count === index.hashes.length) grow(index);
  const slot = slotOf(index, hash);
  if (index.slots[slot] === ABSENT) index.hashes[(index.slots[slot] = index.count++)] = hash;
  return index.slots[slot] as number;
}

export function hashesIn({ hashes, count }: HashIndex): Float64Array {
  return hashes.slice(0, count);
}

function slotOf({ hashes, slots }: HashIndex, hash: Hash): number {
  const mask = slots.length - 1;
  let slot = hash & mask;
  while (slots[slot] !== ABSENT && hashes[slots[slot] as number] !== hash) slot = (slot + 1) & mask;
  return slot;
}

function grow(index: HashIndex): void {
  const { hashes } = index;
  Object.assign(index, createHashIndex(2 * hashes.length));
  for (let at = 0; at < hashes.length; at++) addHash(index, hashes[at] as Hash);
}
