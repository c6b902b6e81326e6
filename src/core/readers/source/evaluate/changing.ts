// Values that differ from one call to the next. After an operation that might round or hide one, it is only unknown.
import { type Cause, isBlank } from '../sketch';
import { type Arguments, fieldOf, type Hole, isNothing, numberOf, stringOf, type Value } from './values';

const CLOCK =
  /(?:^|\.)(?:Date|Date\.now|datetime\.(?:now|utcnow|today)|time\.(?:time|time_ns|ctime|asctime)|timezone\.now|DateTime\.(?:now|utc)|(?:arrow|pendulum)\.(?:now|utcnow)|dayjs|moment)$/;
const RANDOM =
  /(?:^|\.)(?:randomUUID|randomBytes|uuid[147]|uuid\.v[147]|nanoid|ulid|Math\.random|random\.(?:random|randint|getrandbits)|secrets\.token_\w+)$/;
const RETRIEVAL = /search|retriev|recall|similar/i;
/** Arguments that by their name belong to one call. */
const PER_CALL_NAME =
  /^(?:user_?(?:query|question|message|input)|query|question|(?:request|trace|correlation)_?id|timestamp|current_?time)$/i;
const KEEPS_CLOCK =
  /^(?:toISOString|toISO|toJSON|toString|toUTCString|toTimeString|toLocaleTimeString|getTime|getMinutes|getSeconds|valueOf|astimezone|timestamp|ctime|time|minute|second|utc|tz|setZone)$/;
const KEEPS_VALUE = /^(?:trim|strip|toString|toLowerCase|toUpperCase|lower|upper)$/;
/** The length of "2026-01-31T09:30". */
const MINUTE_STAMP_CHARACTERS = 16;

export function isPerCallName(name: string | undefined): boolean {
  return PER_CALL_NAME.test(name ?? '');
}

export function isClockOrRandom(value: Value): boolean {
  const isOne = ({ cause }: { readonly cause?: Cause }): boolean => cause?.kind === 'clock' || cause?.kind === 'random';
  if (value.kind === 'hole') return isOne(value);
  return value.kind === 'text' && value.pieces.filter(isBlank).some(isOne);
}

export function showsMinutes(format: string | undefined): boolean {
  return /%-?[MSTXRcfrs]|[Hh]:mm/.test(format ?? '');
}

/** Whether this method sets the minutes of a date, in place, to a fixed number. */
export function fixesMinutes(name: string, { values }: Arguments): boolean {
  if (/^set(?:UTC)?Hours$/.test(name)) return numberOf(values[1]) !== undefined;
  return /^set(?:UTC)?Minutes$/.test(name) && numberOf(values[0]) !== undefined;
}

/** What calling a library's function gives, if it is something that changes. */
export function changeMadeBy(callee: string, { values, named }: Arguments): Cause['kind'] | undefined {
  const isOfGivenTime = /(?:Date|dayjs|moment|ctime|asctime)$/.test(callee) && values.length > 0;
  if (CLOCK.test(callee) && !isOfGivenTime) return 'clock';
  if (callee.endsWith('time.strftime') && values.length === 1 && showsMinutes(stringOf(values[0]))) return 'clock';
  if (RANDOM.test(callee)) return 'random';
  const isAsked = (value: Value): boolean =>
    value.kind === 'hole' && value.cause?.kind === 'argument' && isPerCallName(value.cause.name);
  const given = [...values, ...[...named.fields.values()].map(({ value }) => value)];
  return RETRIEVAL.test(callee.slice(callee.lastIndexOf('.') + 1)) && given.some(isAsked) ? 'retrieved' : undefined;
}

/** The cause that a property of a hole inherits, or the result of one of its methods if there is a `call`. */
export function causeAfter({ cause }: Hole, name: string, call?: Arguments): Cause | undefined {
  switch (cause?.kind) {
    case 'clock':
      return keepsMinutes(name, call) ? cause : undefined;
    case 'random':
      return /^(?:hex|slice|substring|substr|replace|replaceAll)$/.test(name) || KEEPS_VALUE.test(name)
        ? cause
        : undefined;
    case 'argument':
      if (!call) return { ...cause, name };
      return KEEPS_VALUE.test(name) ? cause : undefined;
    case 'retrieved':
      return !call || KEEPS_VALUE.test(name) ? cause : undefined;
    case 'unordered':
      return /^(?:union|intersection|difference|copy)$/.test(name) ? cause : undefined;
    default:
      return undefined;
  }
}

function keepsMinutes(name: string, call: Arguments | undefined): boolean {
  const [first, second] = call?.values ?? [];
  if (/^(?:strftime|format|toFormat)$/.test(name)) return showsMinutes(stringOf(first));
  if (name === 'isoformat') return stringOf(fieldOf(call?.named, 'timespec')?.value) !== 'hours';
  if (name === 'slice' || name === 'substring')
    return (isNothing(first) || numberOf(first) === 0) && (numberOf(second) ?? 0) >= MINUTE_STAMP_CHARACTERS;
  if (name === 'replace')
    return (
      [...(call?.named.fields.keys() ?? [])].every((key) => /^(?:microsecond|second|tzinfo)$/.test(key)) &&
      (!first || stringOf(first) !== undefined)
    );
  if (!/^toLocale(?:Date|Time)?String$/.test(name)) return KEEPS_CLOCK.test(name);
  if (fieldOf(second, 'minute', 'timeStyle')) return true;
  const picksParts = second?.kind === 'hole' || fieldOf(second, 'dateStyle', 'year', 'month', 'day', 'weekday', 'hour');
  return name !== 'toLocaleDateString' && !picksParts;
}
