import type { Hash, Ttl } from '../../transcript';
import { Clock } from '../clock';
import { type Layout, meetsMinimum } from '../layout';
import type { AdjustRead, Cache, CacheOutcome } from '../provider';

export const TTL_SECONDS: Readonly<Record<Ttl, number>> = { '5m': 1800, '1h': 43_200 };

interface Entry {
  untilMs: number;
  /** The end of its 12 hours, if it was written for them. A read does not move this. */
  longUntilMs: number;
}

/** The prompt cache of GPT-5.6 and later, starting cold. An entry is found only at one of a request's lookup points. */
export class OpenAiCache implements Cache {
  private readonly entries = new Map<Hash, Entry>();
  private readonly clock = new Clock();

  send(layout: Layout, timeMs: number | null, adjustRead?: AdjustRead): CacheOutcome {
    const nowMs = this.clock.advance(timeMs);
    const breakpoints = layout.breakpoints.filter((breakpoint) => meetsMinimum(breakpoint, layout));
    const cachedEnd = breakpoints.at(-1)?.slot.endTokens ?? 0;
    const longEnd = breakpoints.findLast(({ ttl }) => ttl === '1h')?.slot.endTokens ?? 0;
    const { hitTokens, longTokens, longUntilMs, expiredTokens } = this.lookUp(layout, nowMs);

    for (const { slot, ttl } of breakpoints) {
      const entry = this.renewed(slot.key, nowMs);
      if (ttl !== '1h') continue;
      entry.longUntilMs = slot.endTokens <= longTokens ? longUntilMs : nowMs + TTL_SECONDS[ttl] * 1000;
      entry.untilMs = Math.max(entry.untilMs, entry.longUntilMs);
    }

    // Under a 12-hour breakpoint, what is held for only 30 minutes is written again.
    const rewrittenTokens = Math.max(0, Math.min(hitTokens, longEnd) - longTokens);
    const foundTokens = hitTokens - rewrittenTokens;
    const cacheRead = Math.max(0, Math.min(cachedEnd, adjustRead?.(foundTokens, expiredTokens, layout) ?? foundTokens));
    const longRead = cacheRead === foundTokens ? Math.min(longTokens, longEnd) : Math.min(cacheRead, longEnd);
    const cacheWrite1h = longEnd - longRead;
    return {
      usage: {
        input: layout.totalTokens - cachedEnd,
        cacheWrite5m: cachedEnd - cacheRead - cacheWrite1h,
        cacheWrite1h,
        cacheRead,
      },
      foundTokens,
      expiredTokens: expiredTokens > cacheRead ? expiredTokens : 0,
    };
  }

  /** Finds the longest live entry, and the longest that is within its 12 hours. */
  private lookUp(
    { lookupPoints = [] }: Layout,
    nowMs: number,
  ): { hitTokens: number; longTokens: number; longUntilMs: number; expiredTokens: number } {
    const found = { hitTokens: 0, longTokens: 0, longUntilMs: 0, expiredTokens: 0 };
    for (const { key, endTokens } of lookupPoints.toSorted((a, b) => b.depth - a.depth)) {
      const entry = this.entries.get(key);
      if (!entry) continue;
      if (entry.longUntilMs >= nowMs)
        Object.assign(found, found.longTokens === 0 && { longTokens: endTokens, longUntilMs: entry.longUntilMs });
      if (found.hitTokens > 0) continue;
      if (entry.untilMs < nowMs) found.expiredTokens = Math.max(found.expiredTokens, endTokens);
      else {
        found.hitTokens = endTokens;
        this.renewed(key, nowMs);
      }
    }
    return found;
  }

  /** The entry at this key, which now lasts at least another 30 minutes. */
  private renewed(key: Hash, nowMs: number): Entry {
    const entry = this.entries.get(key) ?? { untilMs: 0, longUntilMs: -1 };
    entry.untilMs = Math.max(entry.untilMs, nowMs + TTL_SECONDS['5m'] * 1000);
    this.entries.set(key, entry);
    return entry;
  }
}
