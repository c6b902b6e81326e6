import type { IndexStore } from '../host';

/** Past this share of changed entries, all are stored afresh. */
const MOST_CHANGED_SHARE = 0.1;

/** The entries of one folder. Few change from day to day, so those are stored apart, and the rest is left as it is. */
export class Shelf<Entry> {
  private readonly settled: readonly Entry[];
  private readonly recent: readonly Entry[];

  constructor(
    private readonly index: IndexStore,
    private readonly folder: string,
  ) {
    this.settled = (index.read(`settled ${folder}`) as Entry[] | undefined) ?? [];
    this.recent = (index.read(`recent ${folder}`) as Entry[] | undefined) ?? [];
  }

  /** The latest first. Some may have been replaced by later ones. */
  get entries(): Entry[] {
    return [...this.recent, ...this.settled];
  }

  /** An entry that is not kept goes at once, unless it `mayLinger`. */
  store(kept: readonly Entry[], mayLinger: (entry: Entry) => boolean): void {
    const [wasSettled, isKept] = [new Set(this.settled), new Set(kept)];
    const dropped = this.settled.filter((entry) => !isKept.has(entry));
    let recent = kept.filter((entry) => !wasSettled.has(entry));
    if (Math.max(recent.length, dropped.length) > kept.length * MOST_CHANGED_SHARE || !dropped.every(mayLinger)) {
      this.index.write(`settled ${this.folder}`, kept);
      recent = [];
    }
    if (recent.length !== this.recent.length || recent.some((entry, at) => entry !== this.recent[at]))
      this.index.write(`recent ${this.folder}`, recent);
  }
}
