import type { HashedTexts } from './hash';
import type { JsonPath } from './json';

/** Line and column count from 1. Offsets and columns are in UTF-16 units and leave out a byte order mark. */
export interface Position {
  readonly offset: number;
  readonly line: number;
  readonly column: number;
}

export interface SourceRange {
  readonly start: Position;
  readonly end: Position;
}

export const FILE_START: Position = { offset: 0, line: 1, column: 1 };

/** One parsed piece of a file: a line of a log, or a whole document. It works out ranges only when asked. */
export interface SourceRecord {
  readonly retyping?: Retyping;
  /** The range of the value at `path`, or of its nearest ancestor that the file holds. */
  rangeOf(path: JsonPath): SourceRange;
  /** The same, with its key. */
  rangeOfProperty?(path: JsonPath): SourceRange;
  /** The range of `text.slice(startIndex, endIndex)`, where `text` is a string at or under `path`. */
  rangeOfText(path: JsonPath, text: string, startIndex: number, endIndex: number): SourceRange;
}

/** What a document has of its earlier versions, after typing inside one of its strings. */
export interface Retyping {
  readonly hashedTexts: HashedTexts;
  /** Shared by the versions that differ only in the wording of their prose. */
  readonly shape: object;
}

export interface Source {
  readonly record: SourceRecord;
  readonly path: JsonPath;
}

export function within(source: Source, ...steps: JsonPath): Source;
export function within(source: Source | undefined, ...steps: JsonPath): Source | undefined;
export function within(source: Source | undefined, ...steps: JsonPath): Source | undefined {
  return source && { record: source.record, path: [...source.path, ...steps] };
}

export function rangeOf(source: Source): SourceRange {
  return source.record.rangeOf(source.path);
}

/** Turns indexes into a piece of text that begins at `start` into positions in the file. */
export class LineIndex {
  private readonly lineStarts = [0];

  constructor(
    text: string,
    private readonly start: Position = FILE_START,
  ) {
    for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) {
      this.lineStarts.push(index + 1);
    }
  }

  /** The line that holds `index` has become longer. */
  growLine(index: number, growth: number): void {
    const { lineStarts } = this;
    for (let line = lineStarts.length - 1; (lineStarts[line] as number) > index; line--) {
      (lineStarts[line] as number) += growth;
    }
  }

  positionAt(index: number): Position {
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= index) low = middle;
      else high = middle - 1;
    }
    return {
      offset: this.start.offset + index,
      line: this.start.line + low,
      column: index - (this.lineStarts[low] ?? 0) + (low === 0 ? this.start.column : 1),
    };
  }

  rangeAt(startIndex: number, endIndex: number): SourceRange {
    return { start: this.positionAt(startIndex), end: this.positionAt(endIndex) };
  }
}
