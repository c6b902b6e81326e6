import { LineIndex, type SourceRange } from '../../core/transcript';
import { createHover } from '../editor/hover';
import type { OpenFile } from '../editor/open-file';
import type { HoverText } from '../editor/views';
import { previewOf } from './open';

export const COMPRESSED_FILE = /\.gz$/i;

/** VS Code draws no more of a line than this. */
const DRAWN_COLUMNS = 10_000;
const TEXT_COLUMNS = 80;
const MOST_INDENTS = 20;
/** Outside a string, one token; a string is taken whole by `endOfString`. */
const TOKEN = /\{\s*\}|\[\s*\]|[^]/y;

/** One line of a file, laid out for reading. */
export interface FormattedRecord {
  readonly text: string;
  /** The place that was asked for, in `text`. */
  readonly range: SourceRange;
  /** Both the offset and the range are in `text`. */
  readonly hoverAt: (offset: number) => HoverText | undefined;
}

/** White space that is put before this index of the line. */
interface Gap {
  readonly index: number;
  readonly space: string;
}

/** The record that holds a place. Undefined if the editor can show the place in the file itself. */
export function formattedRecordAt(
  file: OpenFile,
  { start, end }: SourceRange,
  isCompressed: boolean,
): FormattedRecord | undefined {
  const { whole } = file.text;
  const lineOffset = start.offset - (start.column - 1);
  const lineEnd = whole.indexOf('\n', start.offset);
  const line = whole.slice(lineOffset, lineEnd < 0 ? undefined : lineEnd).trimEnd();
  const isRecord = /^\s*[{[]/.test(line);
  // A long string in a file that is already formatted is best shown where it can be edited.
  const isOutOfSight = isRecord ? line.length > DRAWN_COLUMNS : start.column > DRAWN_COLUMNS;
  const { traffic, transcript } = previewOf(file);
  if (!isCompressed && (!isOutOfSight || transcript.kind === 'prompt')) return undefined;

  const gaps = gapsIn(line, start.offset - lineOffset);
  const pieces = gaps.map(({ index, space }, rank) => line.slice(gaps[rank - 1]?.index ?? 0, index) + space);
  const text = pieces.join('') + line.slice(gaps.at(-1)?.index ?? 0);
  const lines = new LineIndex(text);
  const shifted = (offset: number, isEnd: boolean): number => {
    const index = Math.max(0, Math.min(line.length, offset - lineOffset));
    const before = gaps.filter((gap) => gap.index < index || (gap.index === index && !isEnd));
    return before.reduce((sum, { space }) => sum + space.length, index);
  };
  const rangeOf = (from: number, to: number): SourceRange =>
    lines.rangeAt(shifted(from, false), shifted(to, to > from));
  const hover = createHover(traffic.analysis);
  return {
    text,
    range: rangeOf(start.offset, end.offset),
    hoverAt(offset) {
      const found = hover(lineOffset + unshifted(offset, gaps));
      return found && { ...found, range: rangeOf(found.range.start.offset, found.range.end.offset) };
    },
  };
}

function unshifted(offset: number, gaps: readonly Gap[]): number {
  let rest = offset;
  for (const { index, space } of gaps) {
    if (rest < index) break;
    rest = Math.max(index, rest - space.length);
  }
  return rest;
}

/** Formatting only ever adds white space, so each character keeps a known place in the file. */
function gapsIn(line: string, placeIndex: number): Gap[] {
  const gaps: Gap[] = [];
  let depth = 0;
  const breakAt = (index: number, indents = depth): void => {
    gaps.push({ index, space: `\n${'  '.repeat(Math.max(0, Math.min(indents, MOST_INDENTS)))}` });
  };
  const afterSpaces = (index: number): number => (line[index] === ' ' ? index + 1 : index);
  for (let index = 0; index < line.length;) {
    TOKEN.lastIndex = index;
    const token = TOKEN.exec(line)?.[0] ?? '';
    const next = index + token.length;
    if (token === '{' || token === '[') breakAt(next, ++depth);
    else if (token === '}' || token === ']') breakAt(index, --depth);
    else if (token === ',') breakAt(afterSpaces(next));
    else if (token === ':' && line[next] !== ' ') gaps.push({ index: next, space: ' ' });
    index = token === '"' ? endOfString(line, next, placeIndex, (at) => breakAt(at, depth + 1)) : next;
  }
  return gaps;
}

/**
 * A prompt is one string, often longer than what is drawn. It is broken after each `\n`, and between words. The place
 * starts a row, or a narrow editor would scroll sideways to it and hide the rest.
 */
function endOfString(line: string, startIndex: number, placeIndex: number, breakAt: (index: number) => void): number {
  let [index, rowIndex] = [startIndex, startIndex];
  while (index < line.length && line[index] !== '"') {
    const isEscape = line[index] === '\\';
    const endsRow = isEscape ? line[index + 1] === 'n' : line[index] === ' ' && index - rowIndex >= TEXT_COLUMNS;
    if (isEscape) index += line[index + 1] === 'u' ? 6 : 2;
    else index += (line.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
    if ((endsRow || index === placeIndex || index - rowIndex >= 2 * TEXT_COLUMNS) && line[index] !== '"')
      breakAt((rowIndex = index));
  }
  return index + 1;
}
