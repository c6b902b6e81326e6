// The few requests of a template that are kept whole, however long the run is.
import type { Layout } from '../providers/layout';
import { type Hash, Hasher } from '../transcript';
import { type Part, piecesIn } from './fixed-text';

/** Two conversations with this much more in common than all have belong to one group, such as a tenant's. */
export const LEAST_GROUP_TOKENS = 100;
/** These bound the text that is kept. */
export const MOST_UNPAIRED = 500;
const MOST_SAMPLES = 24;

/** Keeps the requests whose keys have the lowest hashes, so that the order of the tests does not choose them. */
export class Sample<Item> {
  private readonly byHash = new Map<Hash, Item>();

  /** In the order in which they came. */
  get items(): Item[] {
    return [...this.byHash.values()];
  }

  add(key: string, item: Item): void {
    const hash = new Hasher().text(key).finish();
    if (!this.byHash.has(hash)) this.byHash.set(hash, item);
    if (this.byHash.size > MOST_SAMPLES) this.byHash.delete(Math.max(...this.byHash.keys()));
  }
}

/** Finds conversations that have a tenant's text or a document in common. Among many, a sample would hold no two. */
export class PairFinder {
  readonly paired = new Set<Layout>();
  /** Some conversations were not kept for later ones to be held against. */
  isPartial = false;
  private readonly holders = new Map<string, Layout>();
  private unpairedCount = 0;
  private fixedKeys: ReadonlySet<Hash> | undefined;

  constructor(private readonly part: Part) {}

  add(layout: Layout): void {
    if (this.paired.size >= MOST_SAMPLES) return;
    const pieces = piecesIn(layout, this.part);
    const fixedKeys = new Set(pieces.map(({ key }) => key).filter((key) => this.fixedKeys?.has(key) ?? true));
    this.fixedKeys = fixedKeys;
    // Models share no cache, and a document can be read only behind the same head.
    const cache = `${layout.model.id} ${this.part === 'messages' ? layout.head.key : ''}`;
    const tokensByHolder = new Map<Layout, number>();
    for (const { key, tokens } of pieces) {
      const holder = fixedKeys.has(key) ? undefined : this.holders.get(`${cache} ${key}`);
      if (holder) tokensByHolder.set(holder, (tokensByHolder.get(holder) ?? 0) + tokens);
    }
    const [partner] = [...tokensByHolder].find(([, tokens]) => tokens >= LEAST_GROUP_TOKENS) ?? [];
    if (partner) {
      if (!this.paired.has(partner)) this.paired.add(partner).add(layout);
      return;
    }
    const unheld = pieces.filter(({ key }) => !this.holders.has(`${cache} ${key}`));
    if (unheld.reduce((sum, { tokens }) => sum + tokens, 0) < LEAST_GROUP_TOKENS) return;
    this.isPartial = ++this.unpairedCount > MOST_UNPAIRED;
    if (!this.isPartial) for (const { key } of unheld) this.holders.set(`${cache} ${key}`, layout);
  }
}
