import { formatCount, LIMITS, ReadError } from '../core';
import type { Scan } from '../service/host';

const LINE_FEED = 10;

export async function scanLines(
  chunks: AsyncIterable<Uint8Array>,
  { needles, onLine, onProgress, signal }: Scan,
): Promise<void> {
  const patterns = needles.map((needle) => Buffer.from(needle));
  // Only a line that runs from one chunk into the next is copied.
  let unfinished: Buffer[] = [];
  let [unfinishedBytes, doneBytes] = [0, 0];
  for await (const chunk of chunks) {
    signal?.throwIfAborted();
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const [firstEnd, lastEnd] = [bytes.indexOf(LINE_FEED) + 1, bytes.lastIndexOf(LINE_FEED) + 1];
    if (firstEnd > 0) {
      visitLines(Buffer.concat([...unfinished, bytes.subarray(0, firstEnd)]), patterns, onLine);
      visitLines(bytes.subarray(firstEnd, lastEnd), patterns, onLine);
      [unfinished, unfinishedBytes] = [[], 0];
    }
    unfinished.push(Buffer.from(bytes.subarray(lastEnd)));
    if ((unfinishedBytes += bytes.length - lastEnd) > LIMITS.lineCharacters) {
      throw new ReadError(
        'limit',
        `A line is longer than the limit of ${formatCount(LIMITS.lineCharacters)} characters.`,
      );
    }
    onProgress?.((doneBytes += bytes.length));
  }
  visitLines(Buffer.concat(unfinished), patterns, onLine);
}

function visitLines(bytes: Buffer, patterns: readonly Buffer[], onLine: (text: string) => void): void {
  const find = (pattern: Buffer, from: number): number => bytes.indexOf(pattern, from) >>> 0;
  let hits = patterns.map((pattern) => find(pattern, 0));
  for (let hit = Math.min(...hits); hit < bytes.length; hit = Math.min(...hits)) {
    const end = Math.min(bytes.indexOf(LINE_FEED, hit) >>> 0, bytes.length);
    onLine(bytes.toString('utf8', bytes.lastIndexOf(LINE_FEED, hit) + 1, end));
    hits = patterns.map((pattern, index) => ((hits[index] ?? 0) < end ? find(pattern, end) : (hits[index] ?? 0)));
  }
}
