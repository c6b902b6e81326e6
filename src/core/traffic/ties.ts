import { groupBy } from '../group-by';
import type { Hash } from '../transcript';

/** Whatever lets some logs bear on others, as hashes. Logs without a tie can be assembled apart, with the same result. */
export interface Ties {
  /** Of replies, sessions and the like. Two logs that hold the same one are tied. */
  readonly keys: Float64Array;
  /** Of their lines. A log that goes on from a line of another has that line among its keys. */
  readonly lines: Float64Array;
}

/** The key of all logs of applications: they may share a cache, and their templates are learnt together. */
export const APPLICATIONS: Hash = 1;

/** Puts together the items that are tied, directly or through others. */
export function tiedGroupsOf<Item extends { readonly ties: Ties }>(items: readonly Item[]): Item[][] {
  const leaders = items.map((_, index) => index);
  function leaderOf(index: number): number {
    let at = index;
    while (leaders[at] !== at) at = leaders[at] = leaders[leaders[at] as number] as number;
    return at;
  }
  const owners = new Owners(items.reduce((sum, { ties }) => sum + ties.keys.length, 0));
  function tie(index: number, hashes: Float64Array, claims: boolean): void {
    for (let at = 0; at < hashes.length; at++) {
      const owner = owners.find(hashes[at] as number, claims ? index : NOBODY);
      if (owner !== NOBODY && owner !== index) leaders[leaderOf(index)] = leaderOf(owner);
    }
  }
  if (items.length > 1) {
    for (const [index, { ties }] of items.entries()) tie(index, ties.keys, true);
    for (const [index, { ties }] of items.entries()) tie(index, ties.lines, false);
  }
  return [...groupBy(items.keys(), leaderOf).values()].map((indexes) => indexes.map((index) => items[index] as Item));
}

const NOBODY = -1;

/** Who first held each hash. With some hundred thousand, a `Map` would take as long as the rest of a daily report. */
class Owners {
  private readonly hashes: Float64Array;
  private readonly owners: Int32Array;

  constructor(count: number) {
    const size = 2 ** Math.ceil(Math.log2(2 * count + 1));
    this.hashes = new Float64Array(size);
    this.owners = new Int32Array(size).fill(NOBODY);
  }

  /** A hash that nobody holds goes to `claimant`. */
  find(hash: Hash, claimant: number): number {
    const { hashes, owners } = this;
    const mask = owners.length - 1;
    let slot = hash & mask;
    while (owners[slot] !== NOBODY && hashes[slot] !== hash) slot = (slot + 1) & mask;
    if (owners[slot] === NOBODY && claimant !== NOBODY) {
      hashes[slot] = hash;
      owners[slot] = claimant;
    }
    return owners[slot] as number;
  }
}
