import type { Span } from '../sketch';
import { isClockOrRandom } from './changing';
import { clockDividedBy } from './clock';
import { append } from './lists';
import type { Machine } from './machine';
import { joined, percentFormatted, piecesOf, repeated } from './text';
import {
  constant,
  type Constant,
  hole,
  isMany,
  isNothing,
  itemsOf,
  keyOf,
  list,
  numberOf,
  stringOf,
  type Value,
} from './values';

const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '//': (a, b) => Math.floor(a / b),
};
const ORDERS: Readonly<Record<string, (a: number, b: number) => boolean>> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};
const COUNTS_MARKERS = /cache|breakpoint|marker|remaining|budget|(?:count|estimate)\w{0,8}tokens/i;

export function isComparison(operator: string): boolean {
  return operator in ORDERS || /^(?:[=!]=|in|not in)$/.test(operator);
}

export function truthOf(value: Value, { route }: Machine, wish?: boolean): boolean {
  if (value.kind === 'hole') return route.decide(value.key, wish);
  if (value.kind === 'constant') return isLength(value) ? route.decide(value.measure.of, wish) : Boolean(value.value);
  if (value.kind === 'text') return value.pieces.length > 0;
  if (value.kind !== 'list') return true;
  return value.items.length > 0 && (!value.items.every(isMany) || route.decide(keyOf(value), wish));
}

function isLength(value: Value): value is Constant & Required<Pick<Constant, 'measure'>> {
  return value.kind === 'constant' && value.measure?.kind === 'length';
}

function plainOf(value: Value): unknown {
  return value.kind === 'constant' ? value.value : stringOf(value);
}

/** `wish` is the answer that the caller would like, if the source leaves it open. */
export function compare(operator: string, left: Value, right: Value, machine: Machine, wish?: boolean): boolean {
  const { route } = machine;
  const opposite = { '!=': '==', 'not in': 'in', '<=': '>', '<': '>=' }[operator];
  const contrary = wish === undefined ? undefined : !wish;
  if (opposite) return !compare(opposite, left, right, machine, contrary);
  const key = `${keyOf(left)}${operator}${keyOf(right)}`;
  if (operator === 'in') {
    const name = stringOf(left);
    const isKnown = name !== undefined && right.kind === 'object' && (right.fields.has(name) || !right.rest);
    return isKnown ? right.fields.has(name) : route.decide(key, wish);
  }
  const isPosition = [left, right].some((side) => side.kind === 'constant' && side.measure?.kind === 'index');
  const [a, b] = [left, right].map((side) => (isLength(side) && !isPosition ? undefined : plainOf(side)));
  if (a !== undefined && b !== undefined) return ORDERS[operator]?.(Number(a), Number(b)) ?? a === b;
  if (isLength(left) && (b === 0 || (b === 1 && operator === '>='))) {
    if (operator === '==') return !truthOf(left, machine, contrary);
    return (operator === '>=' && b === 0) || truthOf(left, machine, wish);
  }
  if (operator === '==') {
    if (isNothing(right)) return left.kind === 'hole' && !truthOf(left, machine, contrary);
    if (left.kind === 'hole' && typeof b === 'boolean') return truthOf(left, machine, b ? wish : contrary) === b;
    if (left.kind === 'hole' && b !== undefined) return route.decideEquality(left.key, keyOf(right), wish);
    return left === right || route.decide(key, wish);
  }
  if (COUNTS_MARKERS.test(key) && b !== 0) route.managesMarkers = true;
  const isLonger = route.decide(key, wish);
  if (isLength(left) && isLonger) route.exceededLengths.set(left.measure.of, numberOf(right) ?? keyOf(right));
  return isLonger;
}

/** Arithmetic on a clock. The difference of two clocks may be a rounding, and is left unknown. */
function timeAfter(operator: string, left: Value, right: Value, span: Span): Value | undefined {
  if (left.kind !== 'hole' || left.cause?.kind !== 'clock' || isClockOrRandom(right)) return undefined;
  const [key, number] = [`${left.key}${operator}${keyOf(right)}`, numberOf(right)];
  if (number !== undefined && operator.startsWith('/'))
    return hole(key, span, { cause: clockDividedBy(left.cause, number) });
  if (number !== undefined && operator === '*')
    return hole(key, span, { cause: clockDividedBy(left.cause, 1 / number) });
  const isShift = /^[+-]$/.test(operator) && (number !== undefined || /delta|duration/i.test(keyOf(right)));
  return isShift ? hole(key, span, { cause: left.cause }) : undefined;
}

/** Arithmetic, and what the same signs do to strings and lists. `+=` and its like are given as written. */
export function operate(written: string, left: Value, right: Value, span: Span, machine: Machine): Value {
  const operator = written.replace(/=$/, '');
  const isRepeated = operator !== written && machine.rounds !== undefined;
  const sides = [left, right];
  const time = timeAfter(operator, left, right, span);
  if (time) return time;
  if (operator === '+' && sides.some((side) => side.kind === 'text' || isClockOrRandom(side))) {
    const [before = [], added = []] = sides.map((side) => piecesOf(side, span, machine));
    return joined([before, isRepeated ? [{ span }] : [], added], machine);
  }
  if (operator === '+' && sides.some(({ kind }) => kind === 'list')) {
    const items = operator === written ? [...itemsOf(left, span)] : itemsOf(left, span);
    machine.spend(items.length + itemsOf(right, span).length);
    if (operator === written) return list(items.concat(itemsOf(right, span)));
    append(items, itemsOf(right, span), machine);
    return left;
  }
  if (left.kind === 'text' && operator === '%') return percentFormatted(left, right, machine);
  const repetition = left.kind === 'text' && operator === '*' ? repeated(left, right, machine) : undefined;
  if (repetition) return repetition;
  const [a, b, calculate] = [numberOf(left), numberOf(right), ARITHMETIC[operator]];
  if (a !== undefined && b !== undefined && calculate && !isRepeated)
    return { ...constant(calculate(a, b)), measure: (left as Constant).measure ?? (right as Constant).measure };
  if (isRepeated && operator === '+' && b !== undefined)
    return { ...hole(`${keyOf(left)}+${b}`, span), movesIn: machine.rounds?.key };
  const set = sides.find((side) => side.kind === 'hole' && side.cause?.kind === 'unordered');
  const cause = set?.kind === 'hole' && /^[|&^-]$/.test(operator) ? set.cause : undefined;
  if (operator === '+' && sides.every(({ kind }) => kind === 'hole')) {
    const origin = sides.map((side) => (side.kind === 'hole' ? side.origin : undefined)).find(Boolean);
    return hole(`${keyOf(left)}+${keyOf(right)}`, span, { origin });
  }
  return hole(`${keyOf(left)}${operator}${keyOf(right)}`, span, { cause });
}
