import type { ParsedValue } from '../../core/readers/json/parse-json';
import { createReparser, type ParseDocument } from '../../core/readers/json/retype';
import { LogReader } from '../../core/readers/log-reader';
import { readDocument } from '../../core/readers/read-document';
import { isJsonLines } from '../../core/readers/read-transcript';
import { PROMPT_FILE } from '../../core/readers/sniff';
import { Typing } from '../../core/readers/typing';
import type { Transcript } from '../../core/transcript';
import type { Files, FollowedFile } from '../host';

/** A file's text as it changes. Of a log that only grows, each line is read and parsed once. */
export class GrowingText {
  whole = '';
  /** The reader of a log, with the text that it has not been given yet. */
  private log?: { reader: LogReader; unread: string };
  private disk?: FollowedFile;
  private readonly reparse = createReparser();
  private typing?: Typing;

  set(text: string): void {
    [this.whole, this.log, this.disk, this.typing] = [text, undefined, undefined, undefined];
  }

  append(text: string): void {
    this.whole += text;
    this.typing = undefined;
    if (this.log) this.log.unread += text;
  }

  replace(start: number, end: number, text: string): void {
    if (this.typing?.replace(start, end, text)) this.whole = this.typing.text;
    else if (start === this.whole.length) this.append(text);
    else this.set(this.whole.slice(0, start) + text + this.whole.slice(end));
  }

  async readFile(files: Files, file: string, onProgress: (share: number) => void): Promise<void> {
    if (!this.log || !(await this.disk?.hasGrown())) this.set('');
    for await (const { text, share } of (this.disk ??= files.follow(file)).readOn()) {
      const isFirst = this.whole === '';
      this.append(text);
      // Parsing takes most of the time, so it is done piece by piece for the progress to include it.
      if (this.log || (isFirst && this.isLog(file))) this.parseUnread();
      onProgress(share);
    }
  }

  /** Throws a `ReadError`. */
  read(name: string, isPrompt: boolean, parse?: ParseDocument): Transcript {
    return !isPrompt && this.isLog(name)
      ? this.parseUnread().snapshot()
      : readDocument(this.whole, name, isPrompt, parse);
  }

  /** Gives what `read` gives, and sooner after a keystroke. What it gave before must no longer be used. */
  reread(name: string, isPrompt: boolean): Transcript {
    const typed = isPrompt ? undefined : this.typing?.read(name);
    if (typed) return typed;
    this.typing = undefined;
    let values: ParsedValue[] = [];
    const transcript = this.read(name, isPrompt, (text) => (values = this.reparse(text)));
    const record = values[0]?.record;
    if (record?.text === this.whole) this.typing = Typing.in(record, name);
    return transcript;
  }

  private isLog(name: string): boolean {
    return this.log !== undefined || (!PROMPT_FILE.test(name) && isJsonLines(this.whole));
  }

  private parseUnread(): LogReader {
    const { reader, unread } = this.log ?? { reader: new LogReader(), unread: this.whole };
    // A reader that throws is left halfway, and is not kept.
    this.log = undefined;
    reader.append(unread);
    this.log = { reader, unread: '' };
    return reader;
  }
}
