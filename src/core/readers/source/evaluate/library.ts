// The functions of the languages and of the SDKs that a prompt passes through.
import type { Span } from '../sketch';
import { inPlaceOf } from './lasting';
import { deque, lengthOf, positionIn, sortedItems } from './lists';
import { type Machine, type Model, modelNamed } from './machine';
import { dedented, joined, piecesOf, textLengthOf } from './text';
import {
  type Arguments,
  constant,
  copyFields,
  fieldOf,
  type Fields,
  type Hole,
  hole,
  isMany,
  itemsOf,
  keyOf,
  list,
  madeText,
  manyOf,
  NOTHING,
  object,
  partsOf,
  stringOf,
  type Value,
} from './values';

export const MARKER_KEY = /^(?:cache_control|cacheControl|cachePoint)$/;
const MESSAGE_ROLES: Readonly<Record<string, string>> = {
  System: 'system',
  Human: 'user',
  AI: 'assistant',
  Tool: 'user',
};

function merged(span: Span, ...sources: (Value | undefined)[]): Fields {
  const result = object(span);
  for (const source of sources) if (source) copyFields(result, source);
  return result;
}

/** The options of a call, whether they are given as keywords or as an object. */
export function optionsOf({ values, named, span }: Arguments): Fields {
  return merged(span, values[0], named);
}

function copied(value: Value, machine: Machine, isDeep: boolean): Value {
  machine.spend(1 + partsOf(value).length);
  const inner = (part: Value): Value => (isDeep ? copied(part, machine, true) : part);
  if (value.kind === 'list') return list(value.items.map(inner));
  if (value.kind !== 'object' || value.instance) return value;
  const copy = merged(value.span, value);
  for (const field of copy.fields.values()) field.value = inner(field.value);
  return copy;
}

function ofFirst(model: (value: Value, machine: Machine, span: Span) => Value | undefined): Model {
  return ({ values: [first], span }, machine) => first && model(first, machine, span);
}

function ofItems(model: (items: Value[], span: Span) => Value[]): Model {
  return ({ values: [first = NOTHING, mapping], span }, machine) => {
    const items = itemsOf(first, span);
    machine.spend(items.length);
    return mapping?.kind === 'function' ? undefined : list(model(items, span));
  };
}

function isOfType(value: Value, type: string): Value {
  if (value.kind === 'hole') return hole(`${value.key} is ${type}`, value.span);
  return constant(value.kind === type);
}

function entriesOf(value: Value, pick: (key: Value, value: Value) => Value): Value | undefined {
  if (value.kind !== 'object' || value.rest) return undefined;
  return list([...value.fields].map(([name, field]) => pick(madeText(name, field.span), field.value)));
}

const same = ofFirst((value) => value);
const asText = ofFirst((value, machine, span) =>
  value.kind === 'hole' ? value : joined([piecesOf(value, span, machine)], machine),
);
const deepCopy = ofFirst((value, machine) => copied(value, machine, true));
const dedent = ofFirst((value, machine) => (value.kind === 'text' ? dedented(value, machine) : undefined));
const asList = ofItems((items) => [...items]);
const serialized = ofFirst((value, machine, span) => joined([[{ span }], piecesOf(value, span, machine)], machine));
/** A set of Python strings is in another order in every process. */
const unordered: Model = ({ values: [items], span }) =>
  items?.kind === 'list' && items.items.length === 1 && !isMany(items.items[0])
    ? items
    : hole(`set(${items ? keyOf(items) : ''})`, span, { cause: { kind: 'unordered', span } });
const withFallback = (key: string, fallback: Value | undefined, span: Span, machine: Machine): Value => {
  const value = hole(key, span);
  return !fallback || machine.isTrue(value) ? value : inPlaceOf(value, fallback);
};
const setting: Model = ({ values: [name = NOTHING, fallback], span }, machine) =>
  withFallback(`env.${keyOf(name)}`, fallback, span, machine);

/** Marks the objects that stand for an `Intl.DateTimeFormat`. */
const DATE_FORMAT = ' date format';

const FUNCTIONS: Readonly<Record<string, Model>> = {
  'Object.freeze': same,
  'Promise.resolve': same,
  'Math.floor': same,
  'Math.round': same,
  'Object.assign': ({ values: [target, ...sources] }) => {
    if (target?.kind === 'object') for (const source of sources) copyFields(target, source);
    return target;
  },
  'Object.values': ofFirst((value) => entriesOf(value, (_key, each) => each)),
  'Object.entries': ofFirst((value) => entriesOf(value, (key, each) => list([key, each]))),
  'Intl.DateTimeFormat': ({ values: [, options], span }) =>
    object(span, { [DATE_FORMAT]: constant(fieldOf(options, 'minute', 'timeStyle') !== undefined) }),
  'collections.deque': deque,
  'Array.from': asList,
  'Array.isArray': ofFirst((value) => isOfType(value, 'list')),
  'JSON.stringify': serialized,
  'json.dumps': serialized,
  String: asText,
  Boolean: same,
  structuredClone: deepCopy,
  'copy.deepcopy': deepCopy,
  'copy.copy': ofFirst((value, machine) => copied(value, machine, false)),
  'textwrap.dedent': dedent,
  dedent,
  'ts-dedent.dedent': dedent,
  'ai.tool': same,
  'typing.cast': ({ values }) => values[1],
  'os.getenv': setting,
  'os.environ.get': setting,
  getattr: ({ values: [subject = NOTHING, name, fallback], span }, machine) =>
    fieldOf(subject, stringOf(name) ?? '')?.value ??
    withFallback(`${keyOf(subject)}.${stringOf(name)}`, fallback, span, machine),
  str: asText,
  int: ofFirst((value) => (value.kind === 'text' ? undefined : value)),
  bool: same,
  len: ofFirst((value, _machine, span) => {
    if (value.kind === 'text') return textLengthOf(value, span);
    return value.kind === 'list' || value.kind === 'hole' ? lengthOf(value, span) : undefined;
  }),
  list: asList,
  tuple: asList,
  reversed: ofItems((items) => items.toReversed()),
  sorted: ofItems(sortedItems),
  enumerate: ofItems((items) => {
    const position = positionIn(items);
    return items.flatMap((item, index) => [...(isMany(item) ? [manyOf(item)] : []), list([position(index), item])]);
  }),
  set: unordered,
  frozenset: unordered,
  dict: optionsOf,
  isinstance: ({ values: [value, type] }) => {
    const kind = { str: 'text', list: 'list', dict: 'object' }[type ? keyOf(type) : ''];
    return value && kind ? isOfType(value, kind) : undefined;
  },
};

/** Marks the objects that stand for a LangChain chat model. No program can spell this field's name. */
export const CHAT_MODEL = ' chat model';

/** What a function that is not in the file returns, where that is known. `name` is its path, such as `os.getenv`. */
export function callLibrary(name: string, call: Arguments, machine: Machine): Value | undefined {
  const model = modelNamed(FUNCTIONS, name);
  if (model) return model(call, machine, undefined);
  const { span } = call;
  const [first] = call.values;
  const last = name.slice(name.lastIndexOf('.') + 1);
  // The Python SDK's parameter types are dictionaries.
  if (/^anthropic\..*Param$/.test(name)) return optionsOf(call);
  if (/^Chat(?:Anthropic|Bedrock)/.test(last))
    return merged(span, optionsOf(call), object(span, { [CHAT_MODEL]: constant(true) }));
  const role = MESSAGE_ROLES[/^(System|Human|AI|Tool)Message$/.exec(last)?.[1] ?? ''];
  if (role) {
    const given = first?.kind === 'object' ? first : object(span, { content: first });
    return merged(span, given, call.named, object(span, { role: madeText(role, span) }));
  }
  // A provider of the AI SDK turns a model's id into a model.
  if (/anthropic|bedrock/i.test(name) && /claude/.test(stringOf(first) ?? '')) return first;
  return undefined;
}

function remove({ values: [name] }: Arguments, machine: Machine, subject: Fields | Hole): Value | undefined {
  const key = stringOf(name) ?? '';
  const removed = subject.fields?.get(key)?.value;
  if (MARKER_KEY.test(key)) machine.route.managesMarkers = true;
  subject.fields?.delete(key);
  return removed;
}

const bindTools: Model<Fields | Hole> = ({ values: [tools], span }, _machine, model) =>
  merged(span, model, object(span, { tools }));

/** Those of Python's dictionaries, of LangChain's models and of date formats. */
export const OBJECT_METHODS: Readonly<Record<string, Model<Fields | Hole>>> = {
  get: ({ values: [name, fallback], span }, machine, subject) => {
    const key = stringOf(name);
    if (key === undefined) return undefined;
    const isClosed = subject.kind === 'object' && !subject.rest;
    const source = subject.kind === 'object' ? subject.rest : subject;
    return (
      subject.fields?.get(key)?.value ??
      (isClosed ? (fallback ?? NOTHING) : withFallback(`${source?.key}.${key}`, fallback, span, machine))
    );
  },
  copy: (_call, machine, subject) => copied(subject, machine, false),
  pop: remove,
  update: (call, _machine, subject) => {
    if (subject.kind === 'object') copyFields(subject, optionsOf(call));
    return NOTHING;
  },
  setdefault: ({ values: [name, value = NOTHING], span }, _machine, subject) => {
    const key = stringOf(name);
    if (key === undefined || subject.kind === 'hole' || subject.rest) return undefined;
    if (!subject.fields.has(key)) subject.fields.set(key, { value, span });
    return subject.fields.get(key)?.value;
  },
  values: (_call, _machine, subject) => entriesOf(subject, (_key, each) => each),
  items: (_call, _machine, subject) => entriesOf(subject, (key, each) => list([key, each])),
  format: ({ values: [given], span }, machine, subject) => {
    const showsMinutes = fieldOf(subject, DATE_FORMAT)?.value;
    if (!showsMinutes) return undefined;
    const time = given ?? machine.apply(hole('Date', span), [], span);
    return machine.isTrue(showsMinutes) && time.kind === 'hole' ? time : hole('date', span);
  },
  bind_tools: bindTools,
  bindTools,
};
