// Values that differ from one call to the next.
import { type Cause, isBlank } from '../sketch';
import { isTimeProperty, lastNameOf, readsClock, snakeCaseOf } from './clock';
import { type Arguments, type Hole, partsOf, type Value } from './values';

const RANDOM =
  /(?:^|\.)(?:randomUUID|randomBytes|uuid[147]|uuid\.v[147]|nanoid|ulid|Math\.random|random\.(?:random|randint|getrandbits)|secrets\.token_\w+)$/;
const RETRIEVAL = /search|retriev|recall|similar/i;
/** Arguments that by their name belong to one call. */
const PER_CALL_NAME =
  /^(?:user_?(?:query|question|message|input)|query|question|(?:request|trace|correlation)_?id|timestamp|current_?time)$/i;
const KEEPS_VALUE = /^(?:trim|strip|toString|toLowerCase|toUpperCase|lower|upper)$/;
/** A name that can only be a number's. */
const NUMBER_NAME = /^(?:max|min|num)_|_(?:count|limit|seconds|minutes|hours|days|percent)$|^(?:count|limit)$/;

export function isPerCallName(name: string | undefined): boolean {
  return PER_CALL_NAME.test(name ?? '');
}

export function isClockOrRandom(value: Value): boolean {
  const isOne = ({ cause }: { readonly cause?: Cause }): boolean => cause?.kind === 'clock' || cause?.kind === 'random';
  if (value.kind === 'hole') return isOne(value);
  return value.kind === 'text' && value.pieces.filter(isBlank).some(isOne);
}

export function isNumberName(path: string): boolean {
  const name = /[.:](\w+)$|^(\w+)$/.exec(path);
  return NUMBER_NAME.test(snakeCaseOf(name?.[1] ?? name?.[2] ?? ''));
}

/** What calling a library's function gives, if it is something that changes. */
export function changeMadeBy(callee: string, call: Arguments): Cause['kind'] | undefined {
  if (readsClock(callee, call)) return 'clock';
  if (RANDOM.test(callee)) return 'random';
  const isAsked = (value: Value): boolean =>
    value.kind === 'hole' && value.cause?.kind === 'argument' && isPerCallName(value.cause.name);
  const given = [...call.values, ...partsOf(call.named)];
  return RETRIEVAL.test(lastNameOf(callee)) && given.some(isAsked) ? 'retrieved' : undefined;
}

/** The cause that a property of a hole inherits, or the result of one of its methods if there is a `call`. */
export function causeAfter({ cause }: Hole, name: string, call?: Arguments): Cause | undefined {
  switch (cause?.kind) {
    case 'clock':
      return !call && isTimeProperty(name) ? cause : undefined;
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
