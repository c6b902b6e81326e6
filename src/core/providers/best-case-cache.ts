import { type Hash, textOf, type Ttl } from '../transcript';
import { Clock } from './clock';
import { keyedBefore, type Layout } from './layout';
import type { AdjustRead, Cache, CacheOutcome, Provider } from './provider';
import type { Slot } from './slot';
import type { TextCounter } from './text-counter';

/** How many of the texts that have followed one prefix are kept, to find a shared opening inside a block. */
const REMEMBERED_SEQUELS = 8;
const LEAST_SEQUEL_TOKENS = 32;
/** Renewing a whole prefix at each request would be quadratic, so one that was renewed this recently is left alone. */
const RENEWAL_MS = 60_000;

interface Prefix {
  untilMs: number;
  sequels?: { readonly text: string; readonly prefix: Prefix }[];
}

/** For vendors that promise no hit. It reads the longest prefix that an earlier request sent, and charges for no write. */
export class BestCaseCache implements Cache {
  private readonly prefixes = new Map<Hash, Prefix>();
  private readonly clock = new Clock();

  constructor(
    private readonly counter: TextCounter | undefined,
    private readonly lifetimeSeconds: Readonly<Record<Ttl, number>>,
    private readonly bestCaseOf: NonNullable<Provider['bestCaseOf']>,
  ) {}

  send(layout: Layout, timeMs: number | null, adjustRead?: AdjustRead): CacheOutcome {
    const nowMs = this.clock.advance(timeMs);
    const { sharedTokens, lapsedTokens } = this.lookUp(layout, nowMs);
    this.store(layout, nowMs + this.lifetimeSeconds[layout.breakpoints.at(-1)?.ttl ?? '5m'] * 1000);
    const foundTokens = this.bestCaseOf(sharedTokens, layout.model);
    const expiredTokens = this.bestCaseOf(lapsedTokens, layout.model);
    const read = adjustRead?.(foundTokens, expiredTokens, layout) ?? foundTokens;
    const cacheRead = Math.max(0, Math.min(layout.totalTokens, read));
    return {
      usage: { input: layout.totalTokens - cacheRead, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead },
      foundTokens,
      expiredTokens: expiredTokens > cacheRead ? expiredTokens : 0,
    };
  }

  private lookUp(layout: Layout, nowMs: number): { sharedTokens: number; lapsedTokens: number } {
    let [next, slot] = [layout.last, keyedBefore(layout.last, layout)];
    let lapsedTokens = 0;
    for (; slot; [next, slot] = [slot, keyedBefore(slot, layout)]) {
      const prefix = this.prefixes.get(slot.key);
      if (prefix && prefix.untilMs >= nowMs) break;
      if (prefix) lapsedTokens ||= slot.endTokens;
    }
    // An exact repeat shares the opening of the reply too.
    if (next === layout.last) return { sharedTokens: slot ? layout.totalTokens : 0, lapsedTokens };
    return { sharedTokens: Math.max(slot?.endTokens ?? 0, this.sharedInside(next, layout, nowMs)), lapsedTokens };
  }

  /** The size of the prefix up to where this block parts from the most alike of those that were sent in its place. */
  private sharedInside(slot: Slot, { model }: Layout, nowMs: number): number {
    const text = textOf(slot.block);
    const sequels = this.prefixes.get(keyBefore(slot))?.sequels ?? [];
    const lengths = sequels.map((sequel) => (sequel.prefix.untilMs < nowMs ? 0 : sharedLength(sequel.text, text)));
    const length = Math.max(0, ...lengths);
    if (length === 0 || !this.counter) return 0;
    const unsharedTokens = this.counter.count(text.slice(length), model.family);
    return slot.endTokens - Math.min(slot.tokens, unsharedTokens);
  }

  private store(layout: Layout, untilMs: number): void {
    const end = keyedBefore(layout.last, layout);
    const fresh: Slot[] = [];
    for (let slot = end; slot; slot = keyedBefore(slot, layout)) {
      const prefix = this.prefixes.get(slot.key);
      if (!prefix) fresh.push(slot);
      else if (slot !== end && prefix.untilMs > untilMs - RENEWAL_MS) break;
      else prefix.untilMs = Math.max(prefix.untilMs, untilMs);
    }
    for (const slot of fresh.reverse()) {
      const prefix = { untilMs };
      this.prefixes.set(slot.key, prefix);
      if (slot.tokens < LEAST_SEQUEL_TOKENS) continue;
      const before = this.prefixes.get(keyBefore(slot)) ?? { untilMs };
      before.sequels = [...(before.sequels ?? []), { text: textOf(slot.block), prefix }].slice(-REMEMBERED_SEQUELS);
      this.prefixes.set(keyBefore(slot), before);
    }
  }
}

/** Before the first block, this is the key of the model and its settings. */
function keyBefore({ previous }: Slot): Hash {
  return previous?.key ?? 0;
}

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one.charCodeAt(length) === other.charCodeAt(length)) length++;
  return length;
}
