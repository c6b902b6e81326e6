// Reading and writing the parts of a value, and calling its methods.
import { remembered } from '../../../remembered';
import type { Span } from '../sketch';
import { causeAfter, isClockOrRandom } from './changing';
import { fixesMinutes } from './clock';
import { OBJECT_METHODS } from './library';
import { lengthOf, LIST_METHODS, placeIn } from './lists';
import { type Machine, modelNamed } from './machine';
import { joined, piecesOf, TEXT_METHODS, textLengthOf } from './text';
import {
  type Arguments,
  type Field,
  hole,
  type Hole,
  isMany,
  itemsOf,
  keyOf,
  NOTHING,
  partsOf,
  stringOf,
  type Value,
} from './values';

function partOfHole(subject: Hole, name: string, span: Span): Value {
  const fields = (subject.fields ??= new Map<string, Field>());
  const known = { cause: causeAfter(subject, name), origin: subject.origin };
  return remembered(fields, name, () => ({ span, value: hole(`${subject.key}.${name}`, span, known) })).value;
}

export function memberOf(subject: Value, name: string, span: Span): Value {
  if (name === 'length' && (subject.kind === 'list' || subject.kind === 'hole')) return lengthOf(subject, span);
  if (subject.kind === 'hole') return partOfHole(subject, name, span);
  if (name === 'length' && subject.kind === 'text') return textLengthOf(subject, span);
  if (subject.kind === 'constant') return NOTHING;
  if (subject.kind !== 'object') return hole(`${keyOf(subject)}.${name}`, span);
  return subject.fields.get(name)?.value ?? (subject.rest ? partOfHole(subject.rest, name, span) : NOTHING);
}

export function itemOf(subject: Value, index: Value, span: Span): Value {
  const name = stringOf(index);
  if (name !== undefined) return memberOf(subject, name, span);
  const items = subject.kind === 'list' || subject.kind === 'hole' ? itemsOf(subject, span) : [];
  return items[placeIn(items, index, span) ?? -1] ?? hole(`${keyOf(subject)}[${keyOf(index)}]`, span);
}

export function setMember(subject: Value, name: string, value: Value, span: Span): void {
  if (subject.kind === 'hole') subject.fields ??= new Map();
  if (subject.kind === 'object' || subject.kind === 'hole') subject.fields?.set(name, { value, span, isSettled: true });
}

export function setItem(subject: Value, index: Value, value: Value, span: Span): void {
  const name = stringOf(index);
  if (name !== undefined) return setMember(subject, name, value, span);
  if (subject.kind === 'object') subject.rest ??= hole(keyOf(index), span);
  if (subject.kind !== 'list' && subject.kind !== 'hole') return;
  const items = itemsOf(subject, span);
  const place = placeIn(items, index, span);
  if (place === undefined || !items[place]) return;
  // Replacing one of many leaves the others.
  if (isMany(items[place])) items.splice(place + 1, 0, value);
  else items[place] = value;
}

/** Undefined where the method is not one of those that are followed. */
export function callMethod(subject: Value, name: string, call: Arguments, machine: Machine): Value | undefined {
  if (subject.kind === 'text') return modelNamed(TEXT_METHODS, name)?.(call, machine, subject);
  if (subject.kind === 'object') return modelNamed(OBJECT_METHODS, name)?.(call, machine, subject);
  if (subject.kind === 'list')
    return modelNamed(LIST_METHODS, name === 'copy' ? 'slice' : name)?.(call, machine, subject);
  if (subject.kind !== 'hole') return undefined;
  if (subject.cause?.kind === 'clock' && fixesMinutes(name, call)) subject.cause = undefined;
  const cause = causeAfter(subject, name, call);
  if (cause)
    return hole(/^(?:trim|strip)$/.test(name) ? subject.key : `${subject.key}.${name}()`, call.span, { cause });
  if (subject.cause?.kind === 'clock') return undefined;
  // A template that is not in the file is taken to have a place for what it is given.
  const isReplaced = /^replace(?:All)?$/.test(name) && stringOf(call.values[0]) !== undefined;
  const filled = isReplaced ? call.values.slice(1) : /^(?:format|substitute)$/.test(name) ? partsOf(call.named) : [];
  if (!subject.template && filled.some(isClockOrRandom))
    return joined(
      [subject, ...filled.filter(isClockOrRandom)].map((each) =>
        piecesOf(each, each.kind === 'hole' ? each.span : call.span, machine),
      ),
      machine,
    );
  const isOfDictionary = name === 'pop' && stringOf(call.values[0]) !== undefined;
  const listMethod = isOfDictionary ? undefined : modelNamed(LIST_METHODS, name);
  return (listMethod ?? modelNamed(OBJECT_METHODS, name))?.(call, machine, subject);
}
