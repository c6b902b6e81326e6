import { closeSync, createReadStream, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { SNIFF_CHARACTERS } from '../core';
import { isStdin, type TextStream } from '../service/host';
import { decode, encodingOf } from './encoding';
import { gunzipped, isGzipped } from './gzip';
import { checkIsNotPacked } from './packing';
import { rethrowInPlainWords } from './system-error';

const CHUNK_BYTES = 1 << 20;
const GLIMPSE_BYTES = 16 << 10;

export async function streamText(file: string): Promise<TextStream> {
  if (isStdin(file)) {
    // Node would read a folder on standard input as if it were empty.
    if (fstatSync(0).isDirectory()) throw new Error('Standard input is a folder. Name the folder instead.');
    return streamPipe(process.stdin);
  }
  const stats = statSync(file);
  if (!stats.isFile()) return streamPipe(createReadStream(file));
  const first = startOf(file, GLIMPSE_BYTES);
  if (isGzipped(first)) return streamGzipped(file);
  return streamOf(first, chunksOf(file), stats.size, true, (bytes) => startOf(file, Math.min(stats.size, bytes)));
}

function startOf(file: string, mostBytes: number): Buffer {
  const [descriptor, buffer] = [openSync(file, 'r'), Buffer.allocUnsafe(mostBytes)];
  try {
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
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

function streamOf(
  first: Buffer,
  chunks: AsyncIterable<Buffer>,
  sizeBytes: number | null,
  canReadAgain: boolean,
  readOpening: (mostBytes: number) => Buffer = () => first,
): TextStream {
  checkIsNotPacked(first);
  return {
    sizeBytes,
    canReadAgain,
    opening: (bytes = SNIFF_CHARACTERS) =>
      decode(bytes <= first.length ? first.subarray(0, bytes) : readOpening(bytes)),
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

/** Memory that a reading has finished with. Fresh memory for each of many logs would cost as much as reading them. */
let spareBuffer: Buffer | undefined;

/**
 * Their memory is reused, so copy what you keep. The file is open only while they are being read. Reading blocks,
 * since handing it to another thread takes longer, and so other events are let in between two chunks.
 */
export async function* chunksOf(file: string, startByte = 0): AsyncGenerator<Buffer> {
  const buffer = spareBuffer ?? Buffer.allocUnsafe(CHUNK_BYTES);
  spareBuffer = undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    for (let position = startByte; ;) {
      const bytesRead = readSync(descriptor, buffer, 0, CHUNK_BYTES, position);
      if (bytesRead === 0) return;
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
      if (bytesRead === CHUNK_BYTES) await setImmediate();
    }
  } catch (error) {
    rethrowInPlainWords(error);
  } finally {
    spareBuffer = buffer;
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

async function* asUtf8(first: Buffer, chunks: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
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
