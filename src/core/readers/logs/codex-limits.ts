import { asObject, type LimitReading } from '../../transcript';

/** What an event's `rate_limits` says of the plan's own limit. Some models have a further one, under another id. */
export function limitReadingsOf(rateLimits: unknown): LimitReading[] {
  const { limit_id: id, primary, secondary } = asObject(rateLimits);
  if ((id ?? 'codex') !== 'codex') return [];
  return [primary, secondary].flatMap((window) => {
    const { used_percent: percent, window_minutes: minutes, resets_at: endSeconds } = asObject(window);
    if (typeof percent !== 'number' || typeof minutes !== 'number' || typeof endSeconds !== 'number') return [];
    return { lengthMs: minutes * 60_000, endMs: endSeconds * 1000, usedShare: percent / 100 };
  });
}
