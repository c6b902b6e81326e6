import { open } from 'node:fs/promises';
import { formatCount, LIMITS, ReadError } from '../core';

const CHUNK_BYTES = 4 << 20;
const LINE_FEED = 10;

export interface Scan {
  /** Only lines that hold one of these are wanted. They are found in the bytes, before anything is decoded. */
  readonly needles: readonly string[];
  readonly onLine: (text: string) => void;
  readonly onProgress?: (bytes: number) => void;
  readonly signal?: AbortSignal;
}

/** Passes over a file of any size in constant memory. */
export async function scanLines(file: string, { needles, onLine, onProgress, signal }: Scan): Promise<void> {
  const patterns = needles.map((needle) => Buffer.from(needle));
  const handle = await open(file);
  try {
    let [buffer, keptBytes, doneBytes] = [Buffer.allocUnsafe(CHUNK_BYTES), 0, 0];
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await handle.read(buffer, keptBytes, buffer.length - keptBytes);
      const filled = buffer.subarray(0, keptBytes + bytesRead);
      const wholeBytes = bytesRead === 0 ? filled.length : filled.lastIndexOf(LINE_FEED) + 1;
      visitLines(filled.subarray(0, wholeBytes), patterns, onLine);
      if (bytesRead === 0) return;
      onProgress?.((doneBytes += bytesRead));
      keptBytes = filled.length - wholeBytes;
      if (keptBytes > LIMITS.lineCharacters) {
        throw new ReadError(
          'limit',
          `A line is longer than the limit of ${formatCount(LIMITS.lineCharacters)} characters.`,
        );
      }
      if (keptBytes === buffer.length) buffer = Buffer.allocUnsafe(buffer.length * 2);
      filled.copy(buffer, 0, wholeBytes);
    }
  } finally {
    await handle.close();
  }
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
