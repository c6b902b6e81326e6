import { createReadStream, fstatSync, readFileSync, statSync } from 'node:fs';
import { type FileReadResult, open } from 'node:fs/promises';
import { SNIFF_CHARACTERS } from '../core';
import { isStdin, type TextStream } from '../service/host';
import { decode, encodingOf } from './encoding';
import { gunzipped, isGzipped } from './gzip';
import { checkIsNotPacked } from './packing';
import { rethrowInPlainWords } from './system-error';

const CHUNK_BYTES = 4 << 20;
const GLIMPSE_BYTES = 16 << 10;

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export async function streamText(file: string): Promise<TextStream> {
  if (isStdin(file)) {
    // Node would read a folder on standard input as if it were empty.
    if (fstatSync(0).isDirectory()) throw new Error('Standard input is a folder. Name the folder instead.');
    return streamPipe(process.stdin);
  }
  const stats = statSync(file);
  if (!stats.isFile()) return streamPipe(createReadStream(file));
  if (stats.size <= SNIFF_CHARACTERS) return streamSmall(file);
  let first: Buffer = Buffer.alloc(0);
  for await (first of chunksOf(file, 0, SNIFF_CHARACTERS)) break;
  if (isGzipped(first)) return streamGzipped(file);
  // A buffer is no larger than it need be, or many files would keep the garbage collector busy.
  return streamOf(first, chunksOf(file, 0, Math.min(CHUNK_BYTES, stats.size + GLIMPSE_BYTES)), stats.size, true);
}

/** Most logs are small. Handing each step of reading one to another thread would take longer than the reading. */
function streamSmall(file: string): TextStream | Promise<TextStream> {
  const bytes = readFileSync(file);
  return isGzipped(bytes) ? streamGzipped(file) : streamOf(bytes, [bytes], bytes.length, true);
}

/** Its size is not known until it has been unpacked. */
async function streamGzipped(file: string): Promise<TextStream> {
  const unpacked = gunzipped(chunksOf(file));
  const first = await openingOf(unpacked).finally(() => unpacked.return(undefined));
  return streamOf(first, gunzipped(chunksOf(file)), null, true);
}

async function streamPipe(pipe: AsyncIterable<Buffer>): Promise<TextStream> {
  const rest = pipe[Symbol.asyncIterator]();
  const first = await openingOf(rest);
  async function* all(): AsyncGenerator<Buffer> {
    yield first;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  if (isGzipped(first)) return streamPipe(gunzipped(all()));
  return streamOf(first, all(), null, false);
}

function streamOf(first: Buffer, chunks: Chunks, sizeBytes: number | null, canReadAgain: boolean): TextStream {
  checkIsNotPacked(first);
  return {
    sizeBytes,
    canReadAgain,
    glimpse: decode(first.subarray(0, GLIMPSE_BYTES)),
    get opening() {
      return decode(first);
    },
    chunks: asUtf8(first, chunks),
  };
}

async function openingOf(rest: AsyncIterator<Buffer>): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for (let bytes = 0; bytes < SNIFF_CHARACTERS;) {
    const next = await rest.next();
    if (next.done) break;
    bytes += next.value.length;
    pieces.push(next.value);
  }
  return Buffer.concat(pieces);
}

/**
 * The next chunk is read while this one is used, and their memory is reused, so copy what you keep. The file is open
 * only while they are being read.
 */
export async function* chunksOf(file: string, startByte = 0, chunkBytes = CHUNK_BYTES): AsyncGenerator<Buffer> {
  const handle = await open(file).catch(rethrowInPlainWords);
  const buffers = [Buffer.allocUnsafe(chunkBytes), Buffer.allocUnsafe(chunkBytes)];
  const readAt = (position: number): Promise<FileReadResult<Buffer>> => {
    const reading = handle.read(buffers.reverse()[0] as Buffer, 0, chunkBytes, position);
    // A failure is thrown where the chunk is awaited, which a caller that stops early never reaches.
    reading.catch(() => undefined);
    return reading;
  };
  try {
    for (let position = startByte, next = readAt(position); ;) {
      const { buffer, bytesRead } = await next.catch(rethrowInPlainWords);
      if (bytesRead === 0) return;
      position += bytesRead;
      next = readAt(position);
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

async function* asUtf8(first: Buffer, chunks: Chunks): AsyncGenerator<Uint8Array> {
  const encoding = encodingOf(first);
  if (encoding === 'utf-8') {
    let markBytes = first.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0;
    for await (const chunk of chunks) {
      yield chunk.subarray(markBytes);
      markBytes = 0;
    }
  } else {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  }
}
