export type JsonObject = { readonly [key: string]: unknown };
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const NOTHING: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : NOTHING;
}

export function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** For a field that should be a name. Unlike `String`, it cannot throw on an object from a file. */
export function nameIn(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? `${value}` : '';
}

/** For a word from a fixed list, such as a role. An export or a hand may have changed its case. */
export function keywordIn(value: unknown): string {
  return nameIn(value).trim().toLowerCase();
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

/** For a recorded figure. Database exports and protobuf write large integers as text. */
export function asCount(value: unknown): number | undefined {
  const count = asNumber(typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value);
  return count !== undefined && count >= 0 && count <= Number.MAX_SAFE_INTEGER ? count : undefined;
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  const kept: Record<string, unknown> = {};
  for (const key of Object.keys(object)) {
    // Assigning this key would set the prototype.
    if (key === '__proto__') return Object.fromEntries(Object.entries(object).filter(([own]) => !keys.includes(own)));
    if (!keys.includes(key)) kept[key] = object[key];
  }
  return kept;
}

export function toPointer(path: JsonPath): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
