// Steps into a value and its place in the file together.
import {
  asArray,
  asObject,
  FILE_START,
  isObject,
  type JsonObject,
  type JsonPath,
  type Source,
  within,
} from '../../transcript';
import type { Item } from './embedded-json';
import { JsonRecord } from './json-record';

export type Entry = Item<JsonObject>;

/** For looking at a record whose place does not matter. */
export const NOWHERE: Source = { record: new JsonRecord('', FILE_START), path: [] };

export function fieldOf({ value, source }: Item, ...path: JsonPath): Item {
  return { value: valueAt(value, path), source: within(source, ...path) };
}

export function valueAt(value: unknown, path: JsonPath): unknown {
  let inner = value;
  for (const key of path) {
    if (inner === undefined) break;
    inner = Array.isArray(inner) && typeof key === 'number' ? inner[key] : asObject(inner)[key];
  }
  return inner;
}

export function objectIn(item: Item, ...path: JsonPath): Entry {
  const { value, source } = fieldOf(item, ...path);
  return { value: asObject(value), source };
}

export function itemsOf(list: unknown, source: Source): Entry[] {
  return asArray(list).map((value, index) => ({ value: asObject(value), source: within(source, index) }));
}

export function listIn(item: Item, ...path: JsonPath): Entry[] {
  const { value, source } = fieldOf(item, ...path);
  return itemsOf(value, source);
}

/** The first of these fields that has a value. Versions of a format name the same thing differently. */
export function firstIn(item: Item, ...keys: string[]): Item {
  const object = asObject(item.value);
  return fieldOf(item, keys.find((key) => (object[key] ?? null) !== null) ?? keys[0] ?? '');
}

/** The records of a list, of an object that wraps one under any of these keys, or a record by itself. */
export function unwrapped(item: Item, ...keys: string[]): Entry[] {
  if (Array.isArray(item.value)) return listIn(item);
  const present = keys.filter((key) => Array.isArray(asObject(item.value)[key]));
  if (present.length > 0) return present.flatMap((key) => listIn(item, key));
  return isObject(item.value) ? [objectIn(item)] : [];
}

/** An object put together from values that lie apart in the file. Each keeps its own place; the rest is at `whole`. */
export function assembled(fields: Readonly<Record<string, Item>>, whole: Source): Entry {
  const places = new Map<unknown, Source>(Object.entries(fields).map(([key, { source }]) => [key, source]));
  const locate = ([key, ...rest]: JsonPath): Source => within(places.get(key), ...rest) ?? whole;
  return {
    value: Object.fromEntries(Object.entries(fields).map(([key, { value }]) => [key, value])),
    source: {
      path: [],
      record: {
        rangeOf: (path) => locate(path).record.rangeOf(locate(path).path),
        rangeOfText: (path, ...span) => locate(path).record.rangeOfText(locate(path).path, ...span),
      },
    },
  };
}
