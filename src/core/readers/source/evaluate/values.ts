// What the evaluator knows of a value. Lists, objects and holes are changed in place, as in the program itself.
import { type Cause, fixedTextOf, type Import, isFixed, type Piece, type Span } from '../sketch';
import type { Node } from '../syntax/nodes';
import type { Scope } from './scope';

export interface Field {
  value: Value;
  /** The property or assignment that set it. */
  readonly span: Span;
  /** What other calls may have done to it has been allowed for; see `lasting.ts`. */
  isSettled?: boolean;
}

/** A value that the source does not show. */
export interface Hole {
  readonly kind: 'hole';
  /** How it was reached, such as `options.tools`. Holes with one key are one value. */
  readonly key: string;
  readonly span: Span;
  cause?: Cause;
  readonly origin?: Import;
  /** In a list, it stands for any number of items. */
  readonly isMany?: boolean;
  /** Its declared type allows only a number or a short word. */
  readonly isSmall?: boolean;
  /** The text with placeholders that it was made from, as by a template engine. */
  readonly template?: Text;
  /** Of a data class's field: the function that makes each instance's default. */
  readonly factory?: Value;
  /** Of a number: the key of the loop whose every round adds to it. */
  readonly movesIn?: string;
  /** What the program has read from it or put into it. */
  fields?: Map<string, Field>;
  items?: Value[];
  /** If it stands for many items: those that the program has picked from its end, perhaps to mark them. */
  picked?: Hole[];
}

export interface Text {
  readonly kind: 'text';
  readonly pieces: readonly Piece[];
}

export interface Constant {
  readonly kind: 'constant';
  readonly value: number | boolean | null;
  /** Of a default: the argument that was left out. */
  readonly leftOut?: Hole;
  /** A number that rests on a list of unknown length, with each unknown run counted as one item. */
  readonly measure?: { readonly kind: 'index' | 'length'; readonly of: string };
}

export interface List {
  readonly kind: 'list';
  readonly items: Value[];
}

export interface Fields {
  readonly kind: 'object';
  readonly fields: Map<string, Field>;
  readonly span: Span;
  /** Where any other fields come from. Without it there are none. */
  rest?: Hole;
  /** Of an instance: its class, and where the constructor is written. */
  readonly instance?: { readonly node: Node<'class'>; readonly setUp?: Span };
}

export interface Closure {
  readonly kind: 'function';
  readonly node: Node<'function'>;
  readonly scope: Scope;
  readonly self?: Value;
}

export interface Class {
  readonly kind: 'class';
  readonly node: Node<'class'>;
  readonly scope: Scope;
}

export type Value = Hole | Text | Constant | List | Fields | Closure | Class;

/** What a call is given. Python's keyword arguments are `named`. */
export interface Arguments {
  readonly values: readonly Value[];
  readonly named: Fields;
  readonly span: Span;
}

export const NOTHING: Constant = { kind: 'constant', value: null };
const MOST_KEY_CHARACTERS = 160;

export function constant(value: Constant['value']): Constant {
  return { kind: 'constant', value };
}

export function list(items: Value[]): List {
  return { kind: 'list', items };
}

export function object(span: Span, values: Readonly<Record<string, Value | undefined>> = {}): Fields {
  const fields = Object.entries(values).flatMap(([name, value]) => (value ? [[name, { value, span }] as const] : []));
  return { kind: 'object', span, fields: new Map(fields) };
}

/** Text that the program makes, rather than spells out. */
export function madeText(text: string, span: Span): Text {
  return { kind: 'text', pieces: [{ text, span, literal: { ...span, end: span.start } }] };
}

export function hashOf(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x5bd1e995) ^ (hash >>> 15);
  return hash >>> 0;
}

export function hole(key: string, span: Span, known: Pick<Hole, 'cause' | 'origin' | 'isMany' | 'isSmall'> = {}): Hole {
  const short = key.length > MOST_KEY_CHARACTERS ? `${hashOf(key)}${key.slice(-MOST_KEY_CHARACTERS / 2)}` : key;
  return {
    kind: 'hole',
    key: short,
    span,
    cause: known.cause,
    origin: known.origin,
    isMany: known.isMany,
    isSmall: known.isSmall,
  };
}

/** Any number of items. They keep what is known of the order and the trimming of `source`. */
export function manyOf(source: Hole): Hole {
  const { key, span, cause, origin } = source;
  const isAboutItems = cause?.kind === 'unordered' || cause?.kind === 'window' || cause?.kind === 'retrieved';
  return hole(`${key}[]`, span, { isMany: true, origin, cause: isAboutItems ? cause : undefined });
}

export function isMany(value: Value | undefined): value is Hole & { isMany: true } {
  return value?.kind === 'hole' && value.isMany === true;
}

export function isNothing(value: Value | undefined): boolean {
  return value === undefined || (value.kind === 'constant' && value.value === null);
}

/** The items themselves, so that changing them changes the value. */
export function itemsOf(value: Value, span: Span): Value[] {
  if (value.kind === 'list') return value.items;
  if (value.kind === 'hole') return (value.items ??= [manyOf(value)]);
  return isNothing(value) ? [] : [manyOf(hole(keyOf(value), span))];
}

/** Only a string that is known in full. */
export function stringOf(value: Value | undefined): string | undefined {
  return value?.kind === 'text' && value.pieces.every(isFixed) ? fixedTextOf(value.pieces) : undefined;
}

export function numberOf(value: Value | undefined): number | undefined {
  return value?.kind === 'constant' && typeof value.value === 'number' ? value.value : undefined;
}

export function fieldOf(value: Value | undefined, ...names: string[]): Field | undefined {
  const fields = value?.kind === 'object' || value?.kind === 'hole' ? value.fields : undefined;
  return names.map((name) => fields?.get(name)).find((field) => !isNothing(field?.value));
}

/** Names a value, so that a condition on it is decided the same way each time. An edit to a prompt keeps the name. */
export function keyOf(value: Value): string {
  if (value.kind === 'hole') return value.key;
  if (value.kind === 'constant') return `${value.measure?.of ?? ''}${value.value}`;
  if (value.kind === 'list') return value.items.find(isMany)?.key.replace(/(?:\[\])+$/, '') ?? 'list';
  const word = value.kind === 'text' && value.pieces.length === 1 ? value.pieces[0]?.text : undefined;
  return word !== undefined && /^\S{0,60}$/.test(word) ? `"${word}"` : value.kind;
}

/** The values directly inside one. */
export function partsOf(value: Value): Value[] {
  if (value.kind === 'list') return value.items;
  return value.kind === 'object' ? [...value.fields.values()].map((field) => field.value) : [];
}

export function copyFields(target: Fields, source: Value): void {
  if (source.kind === 'hole') target.rest = source;
  else if (source.kind === 'object') target.rest = source.rest ?? target.rest;
  else return;
  for (const [name, field] of source.fields ?? []) target.fields.set(name, { ...field });
}
