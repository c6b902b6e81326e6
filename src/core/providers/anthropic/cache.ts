import { HashMap, type Ttl } from '../../transcript';
import { Clock } from '../clock';
import { type Breakpoint, keyedBefore, type Layout, meetsMinimum } from '../layout';
import type { AdjustRead, Cache, CacheOutcome } from '../provider';
import type { Slot } from '../slot';

/** From each breakpoint the server tests this many positions, the breakpoint's own included. */
export const LOOKBACK_POSITIONS = 20;
export const MOST_BREAKPOINTS = 4;

export const TTL_SECONDS: Readonly<Record<Ttl, number>> = { '5m': 300, '1h': 3600 };

interface CacheEntry {
  readonly ttl: Ttl;
  usedAtMs: number;
  /** Longer entries built on this one. Reading one of them keeps this one alive too. */
  extensions: CacheEntry[];
}

/**
 * The prompt cache, starting cold. A read is not the longest common prefix: entries exist only where an earlier
 * request had a breakpoint, and are found only within the lookback of one of this request's.
 */
export class ClaudeCache implements Cache {
  private readonly entries = new HashMap<CacheEntry>();
  private readonly clock = new Clock();
  private nowMs = 0;

  send(layout: Layout, timeMs: number | null, adjustRead?: AdjustRead): CacheOutcome {
    this.nowMs = this.clock.advance(timeMs);
    const breakpoints = layout.breakpoints.filter((breakpoint) => meetsMinimum(breakpoint, layout));
    const last1h = breakpoints.findLast((breakpoint) => breakpoint.ttl === '1h')?.slot;
    const { hit, expiredTokens } = this.lookUp(layout, breakpoints, last1h);
    this.store(breakpoints, hit);

    const cachedEnd = breakpoints.at(-1)?.slot.endTokens ?? 0;
    const foundTokens = hit?.endTokens ?? 0;
    const cacheRead = Math.max(0, Math.min(cachedEnd, adjustRead?.(foundTokens, expiredTokens, layout) ?? foundTokens));
    const end1h = Math.max(cacheRead, last1h?.endTokens ?? 0);
    return {
      usage: {
        input: layout.totalTokens - cachedEnd,
        cacheWrite5m: cachedEnd - end1h,
        cacheWrite1h: end1h - cacheRead,
        cacheRead,
      },
      foundTokens,
      expiredTokens: expiredTokens > cacheRead ? expiredTokens : 0,
    };
  }

  private lookUp(
    layout: Layout,
    breakpoints: readonly Breakpoint[],
    last1h?: Slot,
  ): { hit: Slot | null; expiredTokens: number } {
    let expiredTokens = 0;
    for (let index = breakpoints.length - 1; index >= 0; index--) {
      const marked = (breakpoints[index] as Breakpoint).slot;
      const reach = marked.position - LOOKBACK_POSITIONS;
      for (let slot: Slot | null = marked; slot && slot.position > reach; slot = keyedBefore(slot, layout)) {
        const entry = this.entries.get(slot.key);
        if (!entry) continue;
        if (!this.isAlive(entry)) expiredTokens = Math.max(expiredTokens, slot.endTokens);
        // A five-minute entry cannot be the base of a one-hour write.
        else if (entry.ttl === '1h' || slot.depth >= (last1h?.depth ?? 0)) return { hit: slot, expiredTokens };
      }
    }
    return { hit: null, expiredTokens };
  }

  private store(breakpoints: readonly Breakpoint[], hit: Slot | null): void {
    const { nowMs } = this;
    const readEntry = hit ? this.entries.get(hit.key) : undefined;
    if (readEntry) readEntry.usedAtMs = nowMs;
    let base = readEntry;
    for (const { slot, ttl } of breakpoints) {
      const isInsideRead = slot.depth <= (hit?.depth ?? -1);
      const existing = isInsideRead ? this.entries.get(slot.key) : undefined;
      // A read renews an entry for the lifetime it was written with, whatever the marker now says.
      const entry = existing ?? { ttl, usedAtMs: nowMs, extensions: isInsideRead && readEntry ? [readEntry] : [] };
      entry.usedAtMs = nowMs;
      this.entries.set(slot.key, entry);
      if (isInsideRead) continue;
      // Nearly every entry gets one extension, and a list that is pushed to takes room for seventeen.
      if (base?.extensions.length === 0) base.extensions = [entry];
      else base?.extensions.push(entry);
      base = entry;
    }
  }

  /** Renewing every shorter entry at each read would be quadratic, so an entry that looks old asks its extensions. */
  private isAlive(entry: CacheEntry): boolean {
    const oldestMs = this.nowMs - TTL_SECONDS[entry.ttl] * 1000;
    if (entry.usedAtMs >= oldestMs) return true;
    const pending = new Set([entry]);
    for (const { usedAtMs, extensions } of pending) {
      if (usedAtMs >= oldestMs) {
        entry.usedAtMs = usedAtMs;
        return true;
      }
      for (const extension of extensions) pending.add(extension);
    }
    entry.extensions.length = 0;
    return false;
  }
}
