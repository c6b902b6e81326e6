import type { Source } from '../transcript';
import type { ReportProblem } from './format';

const AS_JAVASCRIPT_WRITES = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const YEAR_FIRST =
  /^(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?:[T _]+(\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?\s*([AP]M)?)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const NAMES_A_MONTH = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i;
const NAMES_A_ZONE = /(Z|UTC|GMT|\b[ECMP][SD]T|:\d\d ?[+-]\d\d:?\d\d)\b/i;

/** Milliseconds since 1970, or null. A time without a zone is UTC, so that results are the same on every machine. */
export function parseTimestamp(value: unknown): number | null {
  if (typeof value === 'number') return fromEpoch(value);
  if (typeof value !== 'string') return null;
  const text = value.trim();
  if (/^\d{9,}(\.\d+)?$/.test(text)) return fromEpoch(Number(text));
  const timeMs = Date.parse(AS_JAVASCRIPT_WRITES.test(text) ? text : unambiguous(text));
  return Number.isNaN(timeMs) ? null : timeMs;
}

/** Empty if the text is not sure to mean one time. */
function unambiguous(text: string): string {
  const match = YEAR_FIRST.exec(text);
  if (match) return toIso(match);
  return NAMES_A_MONTH.test(text) ? `${text}${NAMES_A_ZONE.test(text) ? '' : ' UTC'}` : '';
}

/** Like `parseTimestamp`, but a time that is there and cannot be read is reported. */
export function readTimestamp(value: unknown, source: Source, report: ReportProblem): number | null {
  const timeMs = parseTimestamp(value);
  if (timeMs === null && value !== undefined && value !== null && value !== '') {
    report(
      `The time ${JSON.stringify(value).slice(0, 60)} is ambiguous or no date, so cache expiry is not checked here. ` +
        'Write it year first, as in 2026-01-31T09:30:00Z.',
      source,
    );
  }
  return timeMs;
}

/** Seconds, milliseconds, microseconds and nanoseconds do not overlap for any date from 1973 to 5138. */
function fromEpoch(count: number): number | null {
  if (!(count >= 0 && count < 1e20)) return null;
  let timeMs = count * 1000;
  while (timeMs >= 1e14) timeMs /= 1000;
  return Math.round(timeMs);
}

function toIso(match: RegExpExecArray): string {
  const [, year, month, day, hour = '0', minute = '00', second = '00', fraction = '', meridiem, zone = 'Z'] = match;
  const pad = (digits: string | number = ''): string => String(digits).padStart(2, '0');
  const hours = meridiem ? (Number(hour) % 12) + (meridiem.toUpperCase() === 'PM' ? 12 : 0) : hour;
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : 'Z';
  return `${year}-${pad(month)}-${pad(day)}T${pad(hours)}:${minute}:${second}.${fraction.padEnd(3, '0').slice(0, 3)}${offset}`;
}
