// A text that is joined from pieces is copied only when something reads it. For a large request, that copy would be the
// dearest part of a keystroke, so while typing stays inside one string, only that string is read.
import type { Node } from 'jsonc-parser';
import type { Transcript } from '../transcript';
import type { JsonRecord, TypedString } from './json/json-record';
import { retypeString } from './json/retype';
import { readDocument } from './read-document';

/** The only characters in a string that bear on what kind of file it is, or on its caveat. */
const TELLING_CHARACTER = /[\u2028\u2029\uFFFD]/;

/** A run of edits to one string of a JSON document. */
export class Typing {
  /** The version in which it began. */
  private readonly firstText: string;
  private readonly node: Node;
  private readonly head: string;
  private readonly tail: string;
  private literal: string;

  private constructor(
    private readonly record: JsonRecord,
    { node, literal }: TypedString,
    private readonly fileName: string,
  ) {
    this.firstText = record.text;
    this.node = node;
    this.head = record.text.slice(0, node.offset);
    this.tail = record.text.slice(node.offset + node.length);
    this.literal = literal;
  }

  /** Undefined unless the record came to be by typing inside a string. */
  static in(record: JsonRecord, fileName: string): Typing | undefined {
    const { typed } = record;
    return typed && !TELLING_CHARACTER.test(typed.literal) ? new Typing(record, typed, fileName) : undefined;
  }

  get text(): string {
    return this.head + this.literal + this.tail;
  }

  /** Does nothing and returns false if the edit lies outside the string. */
  replace(start: number, end: number, text: string): boolean {
    const { head, literal } = this;
    if (start <= head.length || end >= head.length + literal.length) return false;
    this.literal = literal.slice(0, start - head.length) + text + literal.slice(end - head.length);
    return true;
  }

  /** What `readDocument` gives for `text`, or undefined if only that can tell. */
  read(fileName: string): Transcript | undefined {
    const { record, node, literal } = this;
    if (fileName !== this.fileName || TELLING_CHARACTER.test(literal)) return undefined;
    const parsed = retypeString(record, { node, literal }, this.text);
    // All that is asked of the text itself is what kind of file it is, which the first version tells as well.
    return parsed && readDocument(this.firstText, fileName, false, () => [parsed]);
  }
}
