import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isJsonLines, LogReader, PROMPT_FILE, readDocument, ReadError, type Transcript } from '../../core';
import { checkSize } from '../../node/transcript-file';
import type { Unreadable } from './api';

const TAIL_BYTES = 256;

interface DiskPosition {
  bytes: number;
  /** The last bytes read, by which to tell a file that grew from one that was replaced. */
  tail: Buffer;
  readonly decoder: InstanceType<typeof TextDecoder>;
}

/** A file's text as it changes. Of a log that only grows, each line is read and parsed once. */
export class GrowingText {
  whole = '';
  /** With the text that it has not been given yet. */
  private log?: { reader: LogReader; unread: string };
  private disk?: DiskPosition;

  set(text: string): void {
    [this.whole, this.log, this.disk] = [text, undefined, undefined];
  }

  append(text: string): void {
    this.whole += text;
    if (this.log) this.log.unread += text;
  }

  async readFile(file: string, onProgress: (share: number) => void): Promise<void> {
    const { size } = await stat(file);
    checkSize(size);
    if (!this.log || !this.disk || size <= this.disk.bytes || !(await endsAsBefore(file, this.disk))) this.set('');
    const disk = (this.disk ??= { bytes: 0, tail: Buffer.alloc(0), decoder: new TextDecoder() });
    const chunks: AsyncIterable<Buffer> = createReadStream(file, { start: disk.bytes, highWaterMark: 4 << 20 });
    for await (const chunk of chunks) {
      const isFirst = disk.bytes === 0;
      disk.bytes += chunk.length;
      disk.tail = Buffer.from(chunk.subarray(-TAIL_BYTES));
      this.append(disk.decoder.decode(chunk, { stream: true }));
      // Parsing as it comes makes the progress true.
      if (this.log || (isFirst && this.isLog(file))) this.parseUnread();
      onProgress(disk.bytes / size);
    }
  }

  /** Throws a `ReadError`. */
  read(name: string, isPrompt: boolean): Transcript {
    return !isPrompt && this.isLog(name) ? this.parseUnread().snapshot() : readDocument(this.whole, name, isPrompt);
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

async function endsAsBefore(file: string, { bytes, tail }: DiskPosition): Promise<boolean> {
  const chunks = (await createReadStream(file, { start: bytes - tail.length, end: bytes - 1 }).toArray()) as Buffer[];
  return Buffer.concat(chunks).equals(tail);
}

/** Rethrows whatever is not the file's fault. */
export function unreadableOf(error: unknown): Unreadable {
  if (!(error instanceof ReadError)) throw error;
  return { kind: error.kind, message: error.message, position: error.position };
}
