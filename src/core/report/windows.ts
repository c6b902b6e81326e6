import { groupBy } from '../group-by';
import type { LimitReading } from '../transcript';
import { DAY_MS } from './period';
import { boundsReached, cutAt, type Run, timesOf } from './run';

const FIVE_HOURS_MS = 5 * 3_600_000;
const WEEK_MS = 7 * DAY_MS;
/** The first Monday of 1970. */
const MONDAY_MS = 4 * DAY_MS;
/** The stated end of one window drifts a little from reply to reply. */
const DRIFT_MS = 5 * 60_000;

const SPANS = [
  { span: 'five hours', lengthMs: FIVE_HOURS_MS, startOf: (timeMs: number) => timeMs },
  { span: 'week', lengthMs: WEEK_MS, startOf: (timeMs: number) => timeMs - ((timeMs - MONDAY_MS) % WEEK_MS) },
] as const;

/** A stretch of time over which a subscription limits the use of one agent. */
export interface LimitWindow {
  readonly agent: string;
  readonly span: (typeof SPANS)[number]['span'];
  readonly startMs: number;
  readonly endMs: number;
  /** The highest share of the limit that the log states. If null, it states none, and the bounds are our own. */
  readonly usedShare: number | null;
}

/** The windows that the agents' calls fall in, the latest first. `readingsOf` gives what a file says of the limits. */
export function windowsOf(
  runs: readonly Run[],
  readingsOf: (file: string) => readonly LimitReading[],
): [LimitWindow, Run[]][] {
  const windows: [LimitWindow, Run[]][] = [];
  for (const [agent, own] of groupBy(runs, (run) => run.agent)) {
    if (agent === undefined) continue;
    const readings = [...new Set(own.map(({ file }) => file))].flatMap(readingsOf);
    const times = timesOf(own).sort();
    for (const { span, lengthMs, startOf } of SPANS) {
      const stated = statedWindowsOf(readings.filter((reading) => Math.abs(reading.lengthMs - lengthMs) <= DRIFT_MS));
      const [opened, firstCallsMs]: [LimitWindow[], number[]] = [[], []];
      const opensMs = stated.map(({ endMs }) => endMs - lengthMs - DRIFT_MS);
      for (let index = 0; index < times.length;) {
        const timeMs = times[index] as number;
        // A window opens once its first call has arrived. Of two that overlap, the later one has replaced the other.
        const reached = boundsReached(opensMs, timeMs);
        const latest = stated[reached - 1];
        const known = latest && timeMs < latest.endMs ? latest : undefined;
        const endMs = known?.endMs ?? startOf(timeMs) + lengthMs;
        opened.push({ agent, span, startMs: endMs - lengthMs, endMs, usedShare: known?.usedShare ?? null });
        firstCallsMs.push(timeMs);
        const untilMs = Math.min(endMs, opensMs[reached] ?? Infinity);
        while (index < times.length && (times[index] as number) < untilMs) index++;
      }
      const parts = cutAt(own, firstCallsMs);
      for (const [index, window] of opened.entries()) windows.push([window, parts.get(index + 1) ?? []]);
    }
  }
  return windows.sort(([a], [b]) => b.startMs - a.startMs);
}

function statedWindowsOf(readings: readonly LimitReading[]): { endMs: number; usedShare: number }[] {
  const windows: { endMs: number; usedShare: number }[] = [];
  for (const { endMs, usedShare } of readings.toSorted((a, b) => a.endMs - b.endMs)) {
    const last = windows.at(-1);
    if (last && endMs - last.endMs <= DRIFT_MS) last.usedShare = Math.max(last.usedShare, usedShare);
    else windows.push({ endMs, usedShare });
  }
  return windows;
}
