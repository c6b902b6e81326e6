import { parseTimestamp } from '../readers/timestamp';
import { excerptOf } from '../wording';

export const DAY_MS = 86_400_000;

/** As the user wrote it: a day, a time, or a number of days such as `7d`. */
export interface WrittenPeriod {
  readonly since?: string;
  readonly until?: string;
}

/** From `sinceMs` up to, but without, `untilMs`. */
export interface Period {
  readonly sinceMs?: number;
  readonly untilMs?: number;
}

/** Days are in UTC and count whole at both ends. `7d` is the day that makes seven with today. */
export function periodOf({ since, until }: WrittenPeriod, nowMs: number): Period {
  const sinceMs = since === undefined ? undefined : spanOf(since, nowMs)[0];
  const untilMs = until === undefined ? undefined : spanOf(until, nowMs)[1];
  if ((sinceMs ?? -Infinity) >= (untilMs ?? Infinity))
    throw new Error(`The period ends (${until}) before it starts (${since}).`);
  return { sinceMs, untilMs };
}

function spanOf(written: string, nowMs: number): [startMs: number, endMs: number] {
  const text = written.trim();
  const days = /^([1-9]\d{0,3})d$/i.exec(text)?.[1];
  const startMs = days ? (Math.floor(nowMs / DAY_MS) + 1 - Number(days)) * DAY_MS : parseTimestamp(text);
  const isDay = days !== undefined || !/:|\dT\d|^\d{9,}/i.test(text);
  // The parser would take a day without its year, and would roll 30 February over into March.
  const isRolledOver = /(^\d{6}|\b)(29|30|31)\b/.test(text) && new Date(startMs ?? 0).getUTCDate() < 29;
  const isReal = !isDay || days !== undefined || (/\d{4}/.test(text) && !isRolledOver);
  if (startMs === null || !isReal)
    throw new Error(
      `"${excerptOf(written)}" is not a date. Write a day such as 2026-01-31, or a number of days such as 7d.`,
    );
  return [startMs, startMs + (isDay ? DAY_MS : 1)];
}

export function isBounded({ sinceMs, untilMs }: Period): boolean {
  return sinceMs !== undefined || untilMs !== undefined;
}

/** 2026-01-31, in UTC. */
export function dayText(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10);
}

/** Jan 31, in UTC. */
export function formatDay(timeMs: number, withYear = false): string {
  const [, day = '', month, year] = new Date(timeMs).toUTCString().split(' ');
  return `${month} ${Number(day)}${withYear ? `, ${year}` : ''}`;
}
