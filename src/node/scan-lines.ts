import { formatCount, LIMITS, ReadError, type ScannedLine } from '../core';
import type { Scan } from '../service/host';

const LINE_FEED = 10;

export async function scanLines(
  chunks: AsyncIterable<Uint8Array>,
  { onLine, onProgress, signal }: Scan,
): Promise<void> {
  // Only a line that runs from one chunk into the next is copied.
  let unfinished: Buffer[] = [];
  let [unfinishedBytes, doneBytes] = [0, 0];
  for await (const chunk of chunks) {
    signal?.throwIfAborted();
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const [firstEnd, lastEnd] = [bytes.indexOf(LINE_FEED) + 1, bytes.lastIndexOf(LINE_FEED) + 1];
    if (firstEnd > 0) {
      visitLines(Buffer.concat([...unfinished, bytes.subarray(0, firstEnd)]), onLine);
      visitLines(bytes.subarray(firstEnd, lastEnd), onLine);
      [unfinished, unfinishedBytes] = [[], 0];
    }
    unfinished.push(Buffer.from(bytes.subarray(lastEnd)));
    unfinishedBytes += bytes.length - lastEnd;
    if (unfinishedBytes > LIMITS.lineCharacters) {
      throw new ReadError(
        'limit',
        `A line is longer than the limit of ${formatCount(LIMITS.lineCharacters)} characters.`,
      );
    }
    doneBytes += bytes.length;
    onProgress?.(doneBytes);
  }
  visitLines(Buffer.concat(unfinished), onLine);
}

function visitLines(bytes: Buffer, onLine: Scan['onLine']): void {
  const line = new LineView(bytes);
  while (line.advance()) onLine(line);
}

/** Moves over the lines of a chunk. Each needle passes over the chunk at most once, however many lines ask for it. */
class LineView implements ScannedLine {
  private start = 0;
  private end = -1;
  private readonly searches = new Map<string, { pattern: Buffer; from: number; hit: number }>();

  constructor(private readonly bytes: Buffer) {}

  get byteLength(): number {
    return this.end - this.start;
  }

  advance(): boolean {
    this.start = this.end + 1;
    const lineFeed = this.bytes.indexOf(LINE_FEED, this.start);
    this.end = lineFeed < 0 ? this.bytes.length : lineFeed;
    return this.start < this.bytes.length;
  }

  indexOf(needle: string, fromByte = 0): number {
    const from = this.start + fromByte;
    let search = this.searches.get(needle);
    if (!search) this.searches.set(needle, (search = { pattern: Buffer.from(needle), from: Infinity, hit: -1 }));
    if (from < search.from || from > search.hit) {
      const hit = this.bytes.indexOf(search.pattern, from);
      [search.from, search.hit] = [from, hit < 0 ? Infinity : hit];
    }
    return search.hit < this.end ? search.hit - this.start : -1;
  }

  text(startByte = 0, endByte = this.byteLength): string {
    // UTF-8 is the default, and naming it costs a look-up for every piece.
    return this.bytes.toString(undefined, this.start + startByte, Math.min(this.end, this.start + endByte));
  }
}
