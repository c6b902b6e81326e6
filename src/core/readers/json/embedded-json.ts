import { FILE_START, type JsonPath, type Source, type SourceRange, type SourceRecord } from '../../transcript';
import type { JsonRecord } from './json-record';
import { parseStrictly } from './parse-json';

/** A value with its place in the file. */
export interface Item<Value = unknown> {
  readonly value: Value;
  readonly source: Source;
}

/** Captured traffic often holds a body as a JSON string. Anything else is returned as it is. */
export function unquoted(item: Item): Item {
  const parsed = typeof item.value === 'string' ? parseStrictly(item.value, FILE_START) : undefined;
  if (!parsed) return item;
  return { value: parsed.value, source: { record: new EmbeddedRecord(parsed.record, item.source), path: [] } };
}

/** Leads from JSON inside a string back to the characters of the file. */
class EmbeddedRecord implements SourceRecord {
  constructor(
    private readonly inner: JsonRecord,
    private readonly outer: Source,
  ) {}

  rangeOf(path: JsonPath): SourceRange {
    return this.inFile(this.inner.rangeOf(path));
  }

  rangeOfProperty(path: JsonPath): SourceRange {
    return this.inFile(this.inner.rangeOfProperty(path));
  }

  rangeOfText(path: JsonPath, text: string, startIndex: number, endIndex: number): SourceRange {
    return this.inFile(this.inner.rangeOfText(path, text, startIndex, endIndex));
  }

  private inFile({ start, end }: SourceRange): SourceRange {
    return this.outer.record.rangeOfText(this.outer.path, this.inner.text, start.offset, end.offset);
  }
}

/** Stands for a value that has no shape of its own in the file, such as a streamed reply: all of it is at `source`. */
export function wholeOf({ record, path }: Source): Source {
  const rangeOf = (): SourceRange => record.rangeOf(path);
  return { record: { rangeOf, rangeOfText: rangeOf }, path: [] };
}
