import type { ParseDocument } from '../../core/readers/json/retype';
import { LogReader } from '../../core/readers/log-reader';
import { readDocument } from '../../core/readers/read-document';
import { isJsonLines } from '../../core/readers/read-transcript';
import { PROMPT_FILE } from '../../core/readers/sniff';
import type { Transcript } from '../../core/transcript';
import type { Files, FollowedFile } from '../host';

/** A file's text as it changes. Of a log that only grows, each line is read and parsed once. */
export class GrowingText {
  whole = '';
  /** The reader of a log, with the text that it has not been given yet. */
  private log?: { reader: LogReader; unread: string };
  private disk?: FollowedFile;

  set(text: string): void {
    [this.whole, this.log, this.disk] = [text, undefined, undefined];
  }

  append(text: string): void {
    this.whole += text;
    if (this.log) this.log.unread += text;
  }

  replace(start: number, end: number, text: string): void {
    if (start === this.whole.length) this.append(text);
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
