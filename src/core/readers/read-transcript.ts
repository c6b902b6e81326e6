import { LineIndex, type ReadProblem, type Transcript } from '../transcript';
import { eventsOf, isEventStream, responseOfEvents } from './containers/stream';
import { yamlRecordOf } from './containers/vcr';
import type { Item } from './json/embedded-json';
import type { ParsedValue } from './json/parse-json';
import { parseAnew, type ParseDocument } from './json/retype';
import { LogReader } from './log-reader';
import { ReadError } from './read-error';
import { formatOf } from './registry';
import { isCassette, isStampedLog } from './sniff';
import { notATranscript, TranscriptBuilder } from './transcript-builder';
import { refuseUnreadLog } from './unsupported';

/** Reads a file's text in whichever format its content shows. Throws a `ReadError`. */
export function readTranscript(fileText: string, parse: ParseDocument = parseAnew): Transcript {
  const text = withoutFence(fileText.replace(/^\uFEFF/, ''));
  refuseUnreadLog({ text });
  if (text.slice(0, 2).includes('\0') && !text.startsWith('\0\0'))
    throw new ReadError(
      'not-a-transcript',
      'This is not a transcript, or it is UTF-16 without a byte order mark. If so, save it as UTF-8.',
    );
  if (isEventStream(text)) return readRecord(streamRecordOf(text));
  if (isCassette(text)) return readRecord(yamlRecordOf(text));
  if (!isJsonLines(text)) return readJsonDocument(text, parse);
  const reader = new LogReader();
  reader.append(text);
  return reader.finish();
}

/**
 * Tells JSON Lines from a document by the opening text: a log has a whole object at the start of some line.
 * A list printed one item to a line is a document all the same.
 */
export function isJsonLines(opening: string): boolean {
  if (isStampedLog(opening)) return true;
  const firstIndex = opening.search(/\S/);
  const firstLineEnd = opening.indexOf('\n', firstIndex);
  if (isCassette(opening) || firstLineEnd < 0 || !/\S/.test(opening.slice(firstLineEnd))) return false;
  if (/^(\[\s*(\{|$)|\{\s*$|\/[/*])/.test(opening.slice(firstIndex, firstLineEnd))) return false;
  return /^\s*\{.*\}[ \t\r]*\n\s*\{/.test(opening) || /\n\{"[^\n]*\}[ \t\r]*(\n\s*\{|\s*$)/.test(opening);
}

/** Text that was copied from a chat keeps its code fence. Spaces take its place, so that no position moves. */
function withoutFence(text: string): string {
  if (!/^\s*```/.test(text)) return text;
  return text.replace(/^```\w*(?=\r?$)/gm, (fence) => ' '.repeat(fence.length));
}

/** A streamed reply that was saved by itself. */
function streamRecordOf(text: string): Item {
  const range = new LineIndex(text).rangeAt(0, text.length);
  return {
    value: responseOfEvents(eventsOf(text)),
    source: { record: { rangeOf: () => range, rangeOfText: () => range }, path: [] },
  };
}

function readRecord({ value, source }: Item): Transcript {
  const builder = new TranscriptBuilder();
  builder.add(value, source);
  return builder.build();
}

function readJsonDocument(text: string, parse: ParseDocument): Transcript {
  if (!/\S/.test(text)) throw new ReadError('not-a-transcript', 'This is not a transcript: it is empty.');
  if (!/^\s*[[{/]/.test(text)) throw notATranscript();
  const builder = new TranscriptBuilder();
  const values = parse(text);
  for (const parsed of values) {
    const { value, record, problem } = parsed;
    const format = problem || Array.isArray(value) ? formatOf(value) : undefined;
    // A request body is of use only when it is whole. A log keeps the records that are.
    if (problem && (format?.kind === 'body' || formatOf(values[0]?.value)?.kind === 'body')) throw syntaxError(problem);
    if (Array.isArray(value) && !format) addItems(builder, parsed, value);
    else if (!problem) builder.add(value, { record, path: [] });
    else if (format && parsed === values[0]) throw syntaxError(problem);
    if (problem) builder.addProblem(problem);
  }
  return builder.build();
}

/** A list in place of JSON Lines. Past a syntax error nothing can be trusted, so only the items before it count. */
function addItems(builder: TranscriptBuilder, { record, problem }: ParsedValue, items: readonly unknown[]): void {
  const isWhole = (index: number): boolean =>
    !problem || record.rangeOf([index]).end.offset < problem.range.start.offset;
  if (problem && !isWhole(0) && formatOf(items[0])) throw syntaxError(problem);
  for (const [index, item] of items.entries()) if (isWhole(index)) builder.add(item, { record, path: [index] });
}

function syntaxError({ message, range }: ReadProblem): ReadError {
  return new ReadError('syntax', message, range.start);
}
