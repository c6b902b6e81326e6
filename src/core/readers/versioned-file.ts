import { type core, globalRegistry, type ZodMiniType } from 'zod/mini';
import { parseValues } from './json/parse-json';
import { asObject, FILE_START, type JsonPath, type ReadProblem } from '../transcript';

/** A settings file that cannot be used, with the place and the cause. */
export class SettingsError extends Error {
  constructor(readonly problem: ReadProblem) {
    super(problem.message);
  }
}

export type Fail = (path: JsonPath, message: string) => never;

/** Reads JSON with comments that has a `version`. `check` adds what a schema cannot say. Throws `SettingsError`. */
export function parseVersionedFile<Value>(
  text: string,
  schema: ZodMiniType<Value>,
  version: number,
  check?: (value: Value, fail: Fail) => void,
): Value {
  const [parsed, extra] = parseValues(text.replace(/^\uFEFF/, ''), FILE_START);
  if (!parsed)
    throw new SettingsError({
      message: `The file is empty. It needs at least {"version": ${version}}.`,
      range: { start: FILE_START, end: FILE_START },
    });
  if (parsed.problem) throw new SettingsError(parsed.problem);
  if (extra)
    throw new SettingsError({
      message: 'Not valid JSON: there is more after the end.',
      range: extra.record.rangeOf([]),
    });
  const fail: Fail = (path, message) => {
    throw new SettingsError({
      message: path.length > 0 ? `${path.join('.')}: ${message}` : message,
      range: parsed.record.rangeOf(path),
    });
  };
  const written = asObject(parsed.value).version;
  if (typeof written === 'number' && written > version)
    fail(['version'], `this Prefix Lens reads up to version ${version}. Update it to use this file.`);
  const result = schema.safeParse(parsed.value);
  if (!result.success) return failOn(result.error.issues[0] as core.$ZodIssue, schema, fail);
  check?.(result.data, fail);
  return result.data;
}

function failOn(issue: core.$ZodIssue, schema: ZodMiniType, fail: Fail): never {
  const path = issue.path.filter((step) => typeof step !== 'symbol');
  switch (issue.code) {
    case 'unrecognized_keys':
      return fail([...path, issue.keys[0] ?? ''], `there is no such key. Allowed: ${keysAt(schema, path).join(', ')}.`);
    case 'invalid_value':
      return fail(path, `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}.`);
    case 'invalid_type':
      return fail(path, `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.`);
    case 'too_small':
      return fail(path, issue.origin === 'string' ? 'must not be empty.' : `must be at least ${issue.minimum}.`);
    case 'too_big':
      return fail(path, `must be at most ${issue.maximum}.`);
    default:
      return fail(path, 'is not valid.');
  }
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

interface SchemaNode {
  readonly def: {
    shape?: Record<string, SchemaNode>;
    innerType?: SchemaNode;
    element?: SchemaNode;
    valueType?: SchemaNode;
  };
}

function keysAt(schema: ZodMiniType, path: JsonPath): string[] {
  const unwrap = (shape: SchemaNode | undefined): SchemaNode['def'] | undefined =>
    shape?.def.innerType ? unwrap(shape.def.innerType) : shape?.def;
  const found = path.reduce(
    (def, step) => unwrap(def?.shape?.[step] ?? def?.element ?? def?.valueType),
    unwrap(schema as SchemaNode),
  );
  return Object.keys(found?.shape ?? {}).filter((key) => key !== '$schema');
}

export function described<Schema extends ZodMiniType>(schema: Schema, description: string): Schema {
  globalRegistry.add(schema as ZodMiniType, { description });
  return schema;
}
