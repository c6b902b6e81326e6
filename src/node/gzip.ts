import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

export function isGzipped(firstBytes: Uint8Array): boolean {
  return firstBytes[0] === 0x1f && firstBytes[1] === 0x8b;
}

/** Unpacks only as far as it is read, so that a small file cannot fill the memory. */
export async function* gunzipped(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  // A source may reuse a chunk's memory while the stream still holds it.
  async function* copies(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  try {
    yield* pipeline(Readable.from(copies(), { highWaterMark: 1 }), createGunzip({ chunkSize: 1 << 20 }), () => {});
  } catch (error) {
    const isDamaged = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
    throw isDamaged
      ? new Error('The gzip file is damaged or cut off. To save what is left, run: gzip -dc FILE > rest.jsonl', {
          cause: error,
        })
      : error;
  }
}
