import type { JsonPath, Position, SourceRange, SourceRecord } from '../../transcript';
import type { JsonRecord } from './json-record';

/** A record on one line of a log that is too large to hold. Without its text, any place in it is the whole record. */
export class LineRecord implements SourceRecord {
  private readonly start: Position;
  private readonly length: number;
  private record: JsonRecord | undefined;

  constructor(record: JsonRecord) {
    this.record = record;
    this.start = record.start;
    this.length = record.text.length;
  }

  dropText(): void {
    this.record = undefined;
  }

  rangeOf(path: JsonPath): SourceRange {
    const { record, start, length } = this;
    return (
      record?.rangeOf(path) ?? {
        start,
        end: { ...start, offset: start.offset + length, column: start.column + length },
      }
    );
  }

  rangeOfText(path: JsonPath, text: string, startIndex: number, endIndex: number): SourceRange {
    return this.record?.rangeOfText(path, text, startIndex, endIndex) ?? this.rangeOf(path);
  }
}
