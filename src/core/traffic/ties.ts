import { groupBy } from '../group-by';
import { type Hash, HashMap } from '../transcript';

/** Whatever lets some logs bear on others, as hashes. Logs without a tie can be assembled apart, with the same result. */
export interface Ties {
  /** Of replies, sessions and the like. Two logs that hold the same one are tied. */
  readonly keys: Float64Array;
  /** Of the lines of each log, and of the lines that they go on from but do not hold. */
  readonly lines: readonly Float64Array[];
  readonly missingLines: Float64Array;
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
  function tieBy(claimsOf: (ties: Ties) => Float64Array, othersOf?: (ties: Ties) => readonly Float64Array[]): void {
    /** The first item that claimed each hash. */
    const owners = new HashMap<number>(items.reduce((sum, { ties }) => sum + claimsOf(ties).length, 0));
    function tie(index: number, hashes: Float64Array, claims: boolean): void {
      for (let at = 0; at < hashes.length; at++) {
        const owner = owners.get(hashes[at] as Hash);
        if (owner !== undefined) leaders[leaderOf(index)] = leaderOf(owner);
        else if (claims) owners.set(hashes[at] as Hash, index);
      }
    }
    for (const [index, { ties }] of items.entries()) tie(index, claimsOf(ties), true);
    if (!othersOf || owners.size === 0) return;
    for (const [index, { ties }] of items.entries()) for (const hashes of othersOf(ties)) tie(index, hashes, false);
  }
  if (items.length > 1) {
    tieBy(({ keys }) => keys);
    tieBy(
      ({ missingLines }) => missingLines,
      ({ lines }) => lines,
    );
  }
  return [...groupBy(items.keys(), leaderOf).values()].map((indexes) => indexes.map((index) => items[index] as Item));
}
