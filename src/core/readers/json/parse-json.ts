import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { type JsonObject, LineIndex, type Position, type ReadProblem } from '../../transcript';
import { LIMITS, ReadError } from '../read-error';
import { JsonRecord } from './json-record';
import type { TextMemo } from '../../text-memo';

export interface ParsedValue {
  readonly record: JsonRecord;
  /** With a problem, as much as could be made out. */
  readonly value: unknown;
  readonly problem?: ReadProblem;
}

/** The strings of earlier records. A log sends most of its text again and again, and need hold it only once. */
export type KnownStrings = TextMemo<{ readonly text: string }>;

const DIGIT_NINE = 0x39;

const SYNTAX_FAULTS: Readonly<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'this is not a value; text needs double quotes',
  InvalidNumberFormat: 'this is not a number',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more after the end',
  InvalidCommentToken: 'a comment cannot stand here',
  UnexpectedEndOfComment: 'a comment is not closed',
  UnexpectedEndOfString: 'a string is not closed on its line',
  UnexpectedEndOfNumber: 'a number is cut off',
  InvalidUnicode: '\\u needs four hexadecimal digits',
  InvalidEscapeCharacter: 'a backslash in a string must be doubled',
  InvalidCharacter: 'a tab or other control character in a string must be escaped',
  '<unknown ParseErrorCode>': 'it cannot be read from here on',
};

/** Parses text that should hold one JSON value, but may hold several in a row, comments or damage. */
export function parseValues(text: string, start: Position, known?: KnownStrings): ParsedValue[] {
  const whole = parseStrictly(text, start, known);
  if (whole) return [whole];
  const lines = new LineIndex(text, start);
  return topLevelSpans(text, start).map(([startIndex, endIndex]) => {
    const [piece, position] = [text.slice(startIndex, endIndex), lines.positionAt(startIndex)];
    return parseStrictly(piece, position) ?? parseLeniently(new JsonRecord(piece, position));
  });
}

export function parseStrictly(text: string, start: Position, known?: KnownStrings): ParsedValue | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  const record = new JsonRecord(text, start);
  // `JSON.parse` moves keys like "2" to the front, which would hide a difference that the cache sees.
  const hasIntegerKey = settle(value, LIMITS.nestingDepth, start, known);
  return { record, value: hasIntegerKey ? valueOf(record.nodeAt([])) : value };
}

function parseLeniently(record: JsonRecord): ParsedValue {
  const errors: ParseError[] = [];
  const value = valueOf(parseTree(record.text, errors, { allowTrailingComma: true }));
  const [error] = errors;
  if (!error) return { record, value };
  const cause = SYNTAX_FAULTS[printParseErrorCode(error.error)];
  const range = record.rangeAt(error.offset, error.offset + Math.max(1, error.length));
  return { record, value, problem: { message: `Not valid JSON: ${cause}.`, range } };
}

export function valueOf(node: Node | undefined): unknown {
  if (node?.value !== undefined) return node.value;
  if (node?.type === 'array') return (node.children ?? []).map(valueOf);
  if (node?.type !== 'object') return undefined;
  const entries = (node.children ?? []).map(({ children = [] }): [string, unknown] => [
    String(children[0]?.value),
    valueOf(children[1]),
  ]);
  const object: JsonObject = Object.fromEntries(entries);
  const writtenKeys = [...new Set(entries.map(([key]) => key))];
  const isInOrder = Object.keys(object).every((key, index) => key === writtenKeys[index]);
  // An ordinary object cannot list its integer keys in the written order.
  return isInOrder ? object : new Proxy(object, { ownKeys: () => writtenKeys });
}

/** Splits at the end of each outermost object or array. What is left open at the end is the last span. */
function topLevelSpans(text: string, start: Position): [number, number][] {
  const spans: [number, number][] = [];
  let [depth, spanStart] = [0, -1];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character <= ' ' || (depth === 0 && character === ',')) continue;
    if (character === '/' && /[/*]/.test(text.charAt(index + 1))) {
      const terminator = text[index + 1] === '/' ? '\n' : '*/';
      const found = text.indexOf(terminator, index + 2);
      index = found < 0 ? text.length : found + terminator.length - 1;
      continue;
    }
    if (spanStart < 0) spanStart = index;
    if (character === '"') index = endOfString(text, index);
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && depth > 0 && --depth === 0) {
      spans.push([spanStart, index + 1]);
      spanStart = -1;
    }
    if (depth > LIMITS.nestingDepth) throw nestingError(start);
  }
  return spanStart < 0 ? spans : [...spans, [spanStart, text.length]];
}

function endOfString(text: string, openingIndex: number): number {
  let index = openingIndex + 1;
  while (index < text.length && text[index] !== '"' && text[index] !== '\n') index += text[index] === '\\' ? 2 : 1;
  return index;
}

/** In one walk: refuses nesting past `depth`, puts known strings in place of their copies, and tells if a key is an integer. */
function settle(value: unknown, depth: number, start: Position, known: KnownStrings | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) throw nestingError(start);
  let hasIntegerKey = false;
  if (Array.isArray(value)) {
    for (const item of value) if (settle(item, depth - 1, start, known)) hasIntegerKey = true;
    return hasIntegerKey;
  }
  const object = value as Record<string, unknown>;
  for (const key in object) {
    const field = object[key];
    if (typeof field === 'string') {
      const entry = known?.entryOf(field);
      if (entry) object[key] = entry.text;
    } else if (settle(field, depth - 1, start, known)) hasIntegerKey = true;
    hasIntegerKey ||= key.charCodeAt(0) <= DIGIT_NINE && /^\d+$/.test(key);
  }
  return hasIntegerKey;
}

function nestingError(position: Position): ReadError {
  return new ReadError('limit', `JSON is nested deeper than the limit of ${LIMITS.nestingDepth} levels.`, position);
}
