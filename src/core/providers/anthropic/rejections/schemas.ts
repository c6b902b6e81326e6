import { asArray, asObject, isObject, type JsonObject, type JsonPath } from '../../../transcript';

export interface Subschema {
  readonly schema: JsonObject;
  readonly path: JsonPath;
}

/** A JSON schema with every schema inside it. References are not followed. */
export function subschemasOf(schema: unknown, path: JsonPath = []): Subschema[] {
  if (!isObject(schema)) return [];
  const named = ['properties', '$defs', 'definitions'].flatMap((key) =>
    Object.entries(asObject(schema[key])).flatMap(([name, inner]) => subschemasOf(inner, [...path, key, name])),
  );
  const listed = ['anyOf', 'allOf', 'oneOf', 'prefixItems'].flatMap((key) =>
    asArray(schema[key]).flatMap((inner, index) => subschemasOf(inner, [...path, key, index])),
  );
  return [{ schema, path }, ...named, ...listed, ...subschemasOf(schema.items, [...path, 'items'])];
}
