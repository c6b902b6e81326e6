import type { Span } from '../sketch';
import type { Machine, Model } from './machine';
import { joinItems } from './text';
import {
  type Arguments,
  constant,
  type Constant,
  fieldOf,
  type Hole,
  hole,
  isMany,
  isNothing,
  itemsOf,
  keyOf,
  type List,
  list,
  madeText,
  manyOf,
  NOTHING,
  numberOf,
  type Value,
} from './values';

type Items = List | Hole;

/** Taking this many from the end picks messages to mark. Taking more trims a history. */
const MOST_PICKED = 4;
/** A turn adds two messages, so a history that is cut this soon after it is full is cut every turn. */
const TURN_MESSAGES = 2;

export function lengthOf(subject: Items, span: Span): Constant {
  const items = itemsOf(subject, span);
  const length = constant(items.length);
  return items.some(isMany) ? { ...length, measure: { kind: 'length', of: keyOf(subject) } } : length;
}

export function positionIn(items: readonly Value[]): (index: number) => Constant {
  const of = items.find(isMany)?.key;
  return (index) => (of === undefined ? constant(index) : { ...constant(index), measure: { kind: 'index', of } });
}

/** Runs an action for each item. One that stands for many is visited once. */
export function visit<Result>(item: Value, machine: Machine, action: () => Result): Result {
  machine.spend();
  return isMany(item) ? machine.repeat(item, action) : action();
}

/** Where an item is, or is put. An unknown place in a list of unknown length becomes an item of its own. */
export function placeIn(items: Value[], index: Value, span: Span): number | undefined {
  const number = numberOf(index);
  if (number !== undefined) return number < 0 ? items.length + number : number;
  const last = items.findLastIndex(isMany);
  const many = items[last];
  if (!isMany(many)) return undefined;
  const item = hole(`${many.key}${keyOf(index)}`, span);
  const known = items.findIndex((each) => each.kind === 'hole' && each.key === item.key);
  if (known < 0) items.splice(last + 1, 0, item);
  return known < 0 ? last + 1 : known;
}

export function append(items: Value[], added: readonly Value[], machine: Machine): Value {
  machine.spend(added.length);
  const { rounds } = machine;
  for (const item of rounds ? [manyOf(rounds), ...added] : [...added]) items.push(item);
  return NOTHING;
}

function transforming(keep: (result: Value, item: Value, machine: Machine, span: Span) => Value[]): Model<Items> {
  return ({ values: [action], span }, machine, subject) => {
    const items = [...itemsOf(subject, span)];
    const position = positionIn(items);
    const results = items.flatMap((item, index) => {
      const result = visit(item, machine, () =>
        machine.apply(action ?? NOTHING, [item, position(index), subject], span),
      );
      const kept = keep(result, item, machine, span);
      machine.spend(kept.length);
      return isMany(item) && !kept.includes(item) ? [manyOf(item), ...kept] : kept;
    });
    return list(results);
  };
}

function slice(
  { values: [from = NOTHING, to = NOTHING], span }: Pick<Arguments, 'values' | 'span'>,
  machine: Machine,
  subject: Items,
): Value | undefined {
  const [items, key] = [itemsOf(subject, span), keyOf(subject)];
  const [start, end] = [isNothing(from) ? 0 : numberOf(from), isNothing(to) ? Infinity : numberOf(to)];
  const many = items.find(isMany);
  machine.spend(items.length);
  if (!many) return start === undefined || end === undefined ? undefined : list(items.slice(start, end));
  if (!isNothing(to)) machine.route.splitLists.add(key);
  if (start === 0 && end !== undefined && (end < 0 || end === Infinity)) {
    const kept = items.slice(0, end);
    return list(kept.includes(many) ? kept : [...kept, manyOf(many)]);
  }
  if (start !== undefined && start < 0 && start >= -MOST_PICKED && end !== undefined) {
    const picked = (many.picked ??= []);
    while (picked.length + items.length < -start) picked.unshift(manyOf(hole(`${key}${picked.length}`, span)));
    return list([...picked, ...items].slice(start, end));
  }
  const fromEnd = from.kind === 'constant' && from.measure?.kind === 'length' ? (start ?? 0) - items.length : start;
  const keptCount =
    fromEnd === undefined ? /^-(.*)/.exec(keyOf(from))?.[1] : fromEnd < -MOST_PICKED ? -fromEnd : undefined;
  if (keptCount === undefined || end !== Infinity) return undefined;
  const exceeded = machine.route.exceededLengths.get(key);
  const slidesWhenFull =
    typeof exceeded === 'number' && typeof keptCount === 'number'
      ? exceeded < keptCount + TURN_MESSAGES
      : exceeded === keptCount;
  const cause = { kind: 'window', span, name: key, slidesWhenFull } as const;
  const newest = items.slice(items.findLastIndex(isMany) + 1);
  return list([hole(`${key}[]`, span, { isMany: true, cause }), ...newest]);
}

/** Leaves, in place, what `slice(from)` gives. False if that is not known. */
export function cutBefore(subject: Value, from: Value, span: Span, machine: Machine): boolean {
  if (subject.kind !== 'list' && subject.kind !== 'hole') return false;
  const kept = slice({ values: [from], span }, machine, subject);
  if (kept?.kind === 'list') itemsOf(subject, span).splice(0, Infinity, ...kept.items);
  return kept !== undefined;
}

/** Python's `deque`, which is a window if it has a `maxlen`. */
export const deque: Model = ({ values, named, span }) => {
  const most = fieldOf(named, 'maxlen')?.value ?? values[1];
  if (isNothing(most) || (numberOf(most) ?? Infinity) <= MOST_PICKED) return undefined;
  const cause = { kind: 'window', span, slidesWhenFull: true, isBuiltIn: true } as const;
  return list([hole('deque[]', span, { isMany: true, cause })]);
};

/** The same items in an order that is not known, but is the same each time. */
export function sortedItems(items: readonly Value[], span: Span): Value[] {
  return items.length < 2 && !items.some(isMany)
    ? [...items]
    : [manyOf(hole(`sorted(${keyOf(list([...items]))})`, span))];
}

function replacingItems(next: (items: Value[], span: Span) => Value[]): Model<Items> {
  return ({ span }, machine, subject) => {
    const items = itemsOf(subject, span);
    machine.spend(items.length);
    for (const item of next(items.splice(0), span)) items.push(item);
    return subject;
  };
}

const push: Model<Items> = ({ values, span }, machine, subject) => append(itemsOf(subject, span), values, machine);
const forget = replacingItems((items, span) => [manyOf(hole(keyOf(list(items)), span))]);
const removeOne: Model<Items> = (call, machine, subject) => void forget(call, machine, subject);

export const LIST_METHODS: Readonly<Record<string, Model<Items>>> = {
  push,
  append: push,
  extend: ({ values: [added = NOTHING], span }, machine, subject) =>
    append(itemsOf(subject, span), itemsOf(added, span), machine),
  unshift: ({ values, span }, _machine, subject) => constant(itemsOf(subject, span).unshift(...values)),
  insert: (call, machine, subject) => {
    const [index, item = NOTHING] = call.values;
    if (numberOf(index) === 0) itemsOf(subject, call.span).unshift(item);
    else forget(call, machine, subject);
    return NOTHING;
  },
  // A match in Python is the list of its groups.
  group: ({ values: [index] }, _machine, subject) =>
    subject.kind === 'list' ? subject.items[numberOf(index) ?? 0] : undefined,
  pop: removeOne,
  shift: removeOne,
  splice: (call, machine, subject) => {
    const [start, count, added] = call.values;
    const isCut = numberOf(start) === 0 && count?.kind === 'constant' && count.measure?.kind === 'length' && !added;
    return isCut && cutBefore(subject, count, call.span, machine) ? undefined : removeOne(call, machine, subject);
  },
  remove: removeOne,
  clear: forget,
  reverse: replacingItems((items) => items.reverse()),
  sort: replacingItems(sortedItems),
  toSorted: ({ span }, _machine, subject) => list(sortedItems(itemsOf(subject, span), span)),
  slice,
  at: ({ values: [index], span }, _machine, subject) => itemsOf(subject, span).at(numberOf(index) ?? Infinity),
  concat: ({ values, span }, machine, subject) => {
    const items = [subject, ...values].flatMap((value) =>
      value.kind === 'list' || value.kind === 'hole' ? itemsOf(value, span) : value,
    );
    machine.spend(items.length);
    return list(items);
  },
  join: ({ values: [separator], span }, machine, subject) =>
    joinItems(subject, separator ?? madeText(',', span), span, machine),
  map: transforming((result) => [result]),
  forEach: transforming(() => []),
  flatMap: transforming((result, _item, _machine, span) =>
    result.kind === 'object' ? [result] : itemsOf(result, span),
  ),
  filter: transforming((result, item, machine) => (isMany(item) || machine.isTrue(result) ? [item] : [])),
};
