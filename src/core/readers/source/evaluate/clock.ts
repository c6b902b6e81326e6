// What is made from a clock keeps changing, unless the code shows that only the date or the hour is left.
import type { Cause } from '../sketch';
import { type Arguments, type Field, numberOf, stringOf, type Value } from './values';

const NOW = /(?:^|\.)(?:(?:utc)?now|datetime\.today|time\.time(?:_ns)?)$/;
/** Temporal's present, whole or in part. */
const PART_OF_NOW = /(?:^|\.)Now\.\w+$/;
/** These give the present only when they are given no time. */
const NOW_BY_DEFAULT = /(?:^|\.)(?:Date|dayjs|moment|(?:c|asc|gm|local)time|utc|DateTime\.local)$/;
const UNIT = '(?:date|day|weekday|week|month|quarter|year|hour)';
const DATE_NAME = new RegExp(
  `^(?:get|to|as|is|format|(?:start|end)of)?(?:utc|iso|locale?|full|plain|short|long)*(?:${UNIT}s?(?:of${UNIT}|string|name|iso)?|(?:time)?zone(?:offset|name)?|tzname|calendar|ordinal)$`,
);
/** The same moment on another clock, and not the name of its zone. */
const IN_OTHER_ZONE = /^(?:as|to)[a-z]*zone$/;
const UNIT_WORD = new RegExp(`^${UNIT}s?$`);
/** A yes or no, as from `is_open`, or a count of long units, as from `age_in_days`. */
const COARSE_ANSWER = new RegExp(`^(?:is|has)_|(?:^|_)in_(?:[a-z]+_)?${UNIT}s$`);
const TIME_PROPERTY = /minute|second|milli|time|stamp|iso|epoch|^(?:text|content|value)$/i;
const TIME_ZONE = /^[A-Z][a-z]+\/[A-Z]/;
const QUOTED = /'[^']*'|\[[^\]]*\]/g;
/** The length of "2026-01-31T09:30". */
const MINUTE_STAMP_CHARACTERS = 16;

function isDateName(name: string): boolean {
  const letters = name.replaceAll('_', '').toLowerCase();
  // `Date` and `toDate` make a JavaScript date, which holds the time too.
  return !/^(?:to)?Date$/.test(name) && !IN_OTHER_ZONE.test(letters) && DATE_NAME.test(letters);
}

export function snakeCaseOf(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
}

/** Of a format that the source does not show, only the name can tell that it is a date's. */
function namesDateFormat(format: Value | undefined): boolean {
  const name = format?.kind === 'hole' ? snakeCaseOf(/(\w+)\W*$/.exec(format.key)?.[1] ?? '') : '';
  return name.split('_').some((word) => UNIT_WORD.test(word)) && !/time|minute|second/.test(name);
}

export function lastNameOf(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

/** Undefined for text that is no date format. */
export function showsMinutes(format: string): boolean | undefined {
  if (/%-?[a-z]/i.test(format)) return /%-?[MSTXRcfrs]/.test(format);
  const letters = format.replace(QUOTED, '');
  if (/^(?:L{3,4}|l{3,4}|LTS?|[fF]+)$/.test(letters)) return true;
  const isFormat = /^[a-z]$|([yYMdDEHhmsLlPp])\1/.test(letters) || /^[A-Z]$/.test(letters);
  if (!isFormat || TIME_ZONE.test(letters) || /[bgjnrv]/.test(letters)) return undefined;
  return /[msSp]|^[xXtT]+$|LT|\s[tT]+$/.test(letters);
}

export function readsClock(callee: string, { values }: Arguments): boolean {
  if (callee.includes('(')) return false;
  if (callee.endsWith('time.strftime')) return values.length === 1 && showsMinutes(stringOf(values[0]) ?? '') === true;
  if (PART_OF_NOW.test(callee)) return !isDateName(lastNameOf(callee));
  return NOW.test(callee) || (values.length === 0 && NOW_BY_DEFAULT.test(callee));
}

/** Whether this method sets the minutes of a date, in place, to a fixed number. */
export function fixesMinutes(name: string, { values }: Arguments): boolean {
  if (/^set(?:UTC)?Hours$/.test(name)) return numberOf(values[1]) !== undefined;
  return /^set(?:UTC)?Minutes$/.test(name) && numberOf(values[0]) !== undefined;
}

export function isTimeProperty(name: string): boolean {
  return TIME_PROPERTY.test(name) && !isDateName(name);
}

/** Whether text of a clock begins with the time of day. `key` tells how it was made. */
export function startsWithTime(key: string): boolean {
  return /TimeString|\.time\(|^"?%H/.test(key);
}

/** Whether the minutes are left after a call on the clock at `key`. `values` are the call's other arguments. */
export function keepsMinutes(key: string, name: string, { values, named }: Arguments): boolean {
  const [first, second] = values;
  if (/^(?:slice|substring|substr)$/.test(name))
    return (numberOf(second) ?? Infinity) >= (startsWithTime(key) ? 4 : MINUTE_STAMP_CHARACTERS) || isNegative(second);
  // As in `replace(/T.*/, '')`.
  if (name === 'replace' && first?.kind === 'hole' && /^\/[T ]\.[*+]/.test(first.key)) return false;
  const options = new Map<string, Field>(
    [named, ...values].flatMap((value) => (value.kind === 'object' ? [...value.fields] : [])),
  );
  const isShift = /add|sub|plus|minus|shift/i.test(name);
  const minute = options.get('minute') ?? options.get('minutes') ?? options.get('timeStyle');
  if (minute) return isShift || numberOf(minute.value) === undefined;
  const words = [...values, ...[...options.values()].map(({ value }) => value)].flatMap((each) => stringOf(each) ?? []);
  const formats = /^(?:toLocale|replace)/.test(name) ? [] : words.flatMap((word) => showsMinutes(word) ?? []);
  if (formats.length > 0) return formats.includes(true);
  if (isShift) return true;
  const picksDate = [...options].some(
    ([key, { value }]) => /^(?:dateStyle|year|month|day|weekday|hour)$/.test(key) && value.kind === 'text',
  );
  const hasDateFormat = /format|strftime|toLocale/i.test(name) && values.some(namesDateFormat);
  const isCoarse = isDateName(name) || COARSE_ANSWER.test(snakeCaseOf(name));
  return !(picksDate || hasDateFormat || isCoarse || words.some((word) => UNIT_WORD.test(word)));
}

function isNegative(value: Value | undefined): boolean {
  return (numberOf(value) ?? 0) < 0;
}

/** A time stamp that is divided into steps of more than a minute counts as a date. */
export function clockDividedBy(cause: Cause, number: number): Cause | undefined {
  const divisor = (cause.divisor ?? 1) * number;
  const perSecond = cause.name?.endsWith('_ns') ? 1e9 : /\.py$/i.test(cause.span.file) ? 1 : 1000;
  return divisor > 60 * perSecond ? undefined : { ...cause, divisor };
}

/** Whether what a template writes after a clock's name, such as `.date()` or `:%Y`, leaves the minutes. */
export function filterKeepsMinutes(filter: string): boolean {
  const format = /["']([^"']*)["']|^:(.*)/.exec(filter);
  const name = /^\s*[.|]\s*(\w+)/.exec(filter)?.[1] ?? '';
  return showsMinutes(format?.[1] ?? format?.[2] ?? '') ?? !isDateName(name);
}
