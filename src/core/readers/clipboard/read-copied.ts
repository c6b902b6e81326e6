import { asArray, asObject, FILE_START, isObject, LineIndex } from '../../transcript';
import { isEventStream } from '../containers/stream';
import { parseValues } from '../json/parse-json';
import { ReadError } from '../read-error';
import { formatOf } from '../registry';
import { isCassette } from '../sniff';
import { curlRequestOf } from './curl';
import { CopyError, Cursor } from './cursor';
import { takeLiteral } from './literal';

const FENCED = /^(\s*```\w*\r?\n)([^]*)```\s*$/;
/** An object, a list, keyword arguments, or a string that holds JSON. Quotes that it does not escape are no string. */
const OPENER = /[[{]|\((?=\s*\w+\s*=)|(?:\bb)?'(?=[[{][[{\s]*")|"(?=[[{][[{\s]*\\|\\"[[{])/g;
const OF_A_REQUEST = /\b(?:model|messages|role|system|max_tokens)\\?["']?\s*[:=]/;
const MOST_WRAPPERS = 4;

/**
 * Turns what people copy into text that the readers take: a `curl` command, a Python or JavaScript value, a quoted JSON
 * string, or any of these after the prefix of a log line. Nothing is evaluated. Throws a `ReadError` with the place.
 */
export function transcriptTextOf(copied: string): string {
  const [, fence = '', text = copied] = FENCED.exec(copied) ?? [];
  if (isEventStream(text) || isCassette(text)) return text;
  try {
    return convert(text);
  } catch (error) {
    if (!(error instanceof CopyError)) throw error;
    // Broken JSON is best mended in the editor, which marks the place.
    if (/^\s*(\[\s*)?\{\s*"/.test(text) && !/: (True|False|None)\b/.test(text)) return text;
    const position = new LineIndex(copied).positionAt(fence.length + error.index);
    throw new ReadError(
      'syntax',
      `The copied text cannot be read at line ${position.line}, column ${position.column}: ${error.message}.`,
      position,
    );
  }
}

function convert(text: string): string {
  const curl = curlRequestOf(text);
  const values = curl ? inBody(curl.body.text, curl.body.indexes) : valuesIn(text);
  const records = values.map((value) => transcriptIn(value, 0));
  const found = records.filter((record) => record !== undefined);
  if (found.length === 0)
    throw new ReadError(
      'not-a-transcript',
      'The copied text holds no request body, list of messages or log that Prefix Lens reads.',
    );
  // Text that the readers take as it is keeps its layout and its comments.
  if (!curl && records.every((record, index) => record === undefined || record === values[index]) && isJson(text))
    return text;
  const [first] = found;
  if (found.length === 1 && (values.length === 1 || formatOf(first)?.kind === 'body')) {
    const betas = curl?.betas ?? [];
    return `${JSON.stringify(betas.length > 0 ? { ...asObject(first), betas } : first, null, 2)}\n`;
  }
  return values
    .flatMap((value, index) =>
      (records[index] ?? isObject(value)) ? `${JSON.stringify(records[index] ?? value)}\n` : [],
    )
    .join('');
}

function isJson(text: string): boolean {
  return parseValues(text, FILE_START).every(({ problem }) => !problem);
}

function inBody(body: string, indexes: readonly number[]): unknown[] {
  try {
    return [takeLiteral(new Cursor(body))];
  } catch (error) {
    throw error instanceof CopyError
      ? new CopyError(indexes[error.index] ?? indexes.at(-1) ?? 0, error.message)
      : error;
  }
}

/** Brackets in the words around a value, as in `[INFO]`, are passed over. A fault inside a request is not. */
function valuesIn(text: string): unknown[] {
  const values: unknown[] = [];
  const openers = new RegExp(OPENER);
  for (let opener = openers.exec(text); opener; opener = openers.exec(text)) {
    const cursor = new Cursor(text, opener.index);
    try {
      values.push(takeLiteral(cursor));
    } catch (error) {
      if (!(error instanceof CopyError) || OF_A_REQUEST.test(text.slice(opener.index, cursor.index))) throw error;
    }
    openers.lastIndex = Math.max(openers.lastIndex, cursor.index);
  }
  return values;
}

/** The value itself, or the first one inside it, that a reader knows. Loggers wrap a body in fields and strings. */
function transcriptIn(value: unknown, depth: number): unknown {
  if (typeof value === 'object' && (formatOf(value) ?? formatOf(asArray(value)[0]))) return value;
  if (depth === MOST_WRAPPERS) return undefined;
  const inner = typeof value === 'string' ? valuesInString(value) : Object.values(asObject(value));
  for (const part of inner) {
    const found = transcriptIn(part, depth + 1);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A place inside a string that has lost its escapes is no place in the copied text, so the fault is put at its start. */
function valuesInString(text: string): unknown[] {
  try {
    return valuesIn(text);
  } catch (error) {
    throw error instanceof CopyError ? new CopyError(0, `in the quoted text, ${error.message}`) : error;
  }
}
