import { asArray, asObject, isObject, type JsonObject, type JsonPath, type Request } from '../transcript';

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

/** The structured output that a request asks for, under its present name or its older one. */
export function outputFormatOf({ params }: Request): { format: JsonObject; path: JsonPath } | undefined {
  const { format } = asObject(params.output_config);
  if (isObject(format)) return { format, path: ['output_config', 'format'] };
  return isObject(params.output_format) ? { format: params.output_format, path: ['output_format'] } : undefined;
}
