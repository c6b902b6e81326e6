// Variables and fields that outlive a call. Other calls may have changed them, and what they hold was worked out once.
import type { Cause, Span } from '../sketch';
import type { ParsedFile } from '../syntax/parsed-file';
import { isPerCallName } from './changing';
import type { Machine } from './machine';
import { type Field, type Fields, hole, isMany, manyOf, type Value } from './values';

const ASSIGNED = String.raw`\s?(?::[^=\n]{1,80})?(?:\+|\?\?|\|\|)?=(?![=>])`;
const CHANGED = String.raw`(?:\.(?:push|append|extend|unshift|insert|splice|update|pop)\(|(?:\[[^\]\n]{1,80}\]|\.\w+) ?\+?=(?!=))`;

function keptOnce(cause: Cause | undefined): Cause | undefined {
  return cause?.kind === 'unordered' || cause?.kind === 'window' ? cause : undefined;
}

/** A clock or an id that has been stored is no longer read anew for each request. */
export function stored(value: Value, machine: Machine, seen = new Set<Value>()): Value {
  machine.spend();
  if (value.kind === 'hole') return value.cause === keptOnce(value.cause) ? value : { ...value, cause: undefined };
  if (value.kind === 'text') {
    machine.spend(value.pieces.length / 10);
    return {
      kind: 'text',
      pieces: value.pieces.map((piece) =>
        piece.text === undefined ? { ...piece, cause: keptOnce(piece.cause) } : piece,
      ),
    };
  }
  if (seen.has(value)) return value;
  seen.add(value);
  if (value.kind === 'list')
    for (const [index, item] of value.items.entries()) value.items[index] = stored(item, machine, seen);
  if (value.kind === 'object')
    for (const field of value.fields.values()) field.value = stored(field.value, machine, seen);
  return value;
}

/** An id that is made only where none was given, as for a new session, comes back with the later requests. */
export function inPlaceOf(given: Value | undefined, made: Value): Value {
  const absent = given?.kind === 'constant' ? given.leftOut : given;
  if (absent?.kind !== 'hole' || made.kind !== 'hole' || made.cause?.kind !== 'random') return made;
  return isPerCallName(/\w*$/.exec(absent.key)?.[0]) ? made : { ...made, cause: undefined };
}

/** A history that was cut before the conversation began is not cut again by that. */
export function forgetCut(value: Value): void {
  if (value.kind !== 'list') return;
  for (const item of value.items)
    if (isMany(item) && item.cause?.kind === 'window' && !item.cause.isBuiltIn) item.cause = undefined;
}

/** Code that cannot be followed may have added to it. */
export function open(value: Value, key: string, span: Span): void {
  if (value.kind === 'list') value.items.unshift(manyOf(hole(key, span)));
  if (value.kind !== 'object' || value.instance) return;
  value.rest ??= hole(key, span);
  for (const [name, field] of value.fields) if (field.value.kind === 'list') open(field.value, `${key}.${name}`, span);
}

/** What a variable of a module holds by the time a function reads it. */
export function settleVariable(name: string, field: Field, file: ParsedFile, machine: Machine): void {
  settle(name, field, file, machine, () =>
    file.isPython
      ? file.offsetsOf(String.raw`(?:global|nonlocal) [\w, ]{0,200}`, name, '\\b').length > 0
      : file.offsetsOf(String.raw`(?:let|var) `, name, '\\b').length > 0 &&
        file.offsetsOf('', name, ASSIGNED).length > 1,
  );
}

/** What a field holds by the time a method reads it. */
export function settleField(
  name: string,
  field: Field,
  file: ParsedFile,
  { node, setUp }: NonNullable<Fields['instance']>,
  machine: Machine,
): void {
  const isOutside = (offset: number): boolean => !setUp || offset < setUp.start || offset > setUp.end;
  const isOverridden = (): boolean =>
    file.offsetsOf(String.raw`(?:extends |class \w+\([\w, ]{0,200})`, node.name, '\\b').length > 0 &&
    file.offsetsOf('', name, ASSIGNED).some((offset) => offset > node.span.end);
  settle(name, field, file, machine, () => file.offsetsOf('\\.', name, ASSIGNED).some(isOutside) || isOverridden());
}

function settle(name: string, field: Field, file: ParsedFile, machine: Machine, isReassigned: () => boolean): void {
  const { value, span } = field;
  if (field.isSettled || value.kind === 'function' || value.kind === 'class') return;
  field.isSettled = true;
  field.value = value.kind !== 'hole' && isReassigned() ? hole(name, span) : stored(value, machine);
  if (value.kind !== 'list' && value.kind !== 'object') return;
  // An empty list that is kept is there to be filled.
  const isEmpty = (each: Value): boolean =>
    each.kind === 'list' ? each.items.length === 0 : each.kind === 'object' && each.fields.size === 0;
  const holdsEmptyList =
    value.kind === 'object' &&
    [...value.fields.values()].some((each) => each.value.kind === 'list' && isEmpty(each.value));
  if (isEmpty(value) || holdsEmptyList || file.offsetsOf('', name, CHANGED).some((offset) => file.isInFunction(offset)))
    open(value, name, span);
}
