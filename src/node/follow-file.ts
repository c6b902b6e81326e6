import { stat } from 'node:fs/promises';
import { checkSize, wholeTextOf } from '../service/files/read-file';
import type { FollowedFile } from '../service/host';
import { encodingOf } from './encoding';
import { isGzipped } from './gzip';
import { chunksOf, streamText } from './stream-text';
import { rethrowInPlainWords } from './system-error';

const TAIL_BYTES = 256;

export function followFile(file: string): FollowedFile {
  let readBytes = 0;
  /** The last bytes read, by which to tell a file that grew from one that was replaced. */
  let tail: Buffer = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const sizeNow = async (): Promise<number> => (await stat(file).catch(rethrowInPlainWords)).size;
  return {
    async hasGrown() {
      if (readBytes === 0 || (await sizeNow()) <= readBytes) return false;
      for await (const bytes of chunksOf(file, readBytes - tail.length))
        return bytes.subarray(0, tail.length).equals(tail);
      return false;
    },
    async *readOn() {
      const sizeBytes = await sizeNow();
      checkSize(sizeBytes);
      for await (const chunk of chunksOf(file, readBytes)) {
        if (readBytes === 0 && isGzipped(chunk)) {
          // It cannot be read on from the middle, so it never counts as having grown.
          yield { text: await wholeTextOf(await streamText(file)), share: 1 };
          return;
        }
        readBytes += chunk.length;
        tail = Buffer.from(Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES));
        decoder ??= new TextDecoder(encodingOf(chunk));
        yield { text: decoder.decode(chunk, { stream: true }), share: Math.min(1, readBytes / sizeBytes) };
      }
    },
  };
}
