import type { Block, JsonObject } from '../transcript';

const SCHEMA_KEYS = new Set(['parameters', 'parametersJsonSchema', 'parameters_json_schema']);

/** A function as the file defines it, with the description and the schema that a policy has left it. */
export function withCurrentDefinition(written: JsonObject, { data }: Block): JsonObject {
  const currentOf = (key: string): unknown =>
    key === 'description' ? data.description : SCHEMA_KEYS.has(key) ? data.input_schema : undefined;
  return Object.fromEntries(Object.entries(written).map(([key, value]) => [key, value && (currentOf(key) ?? value)]));
}
