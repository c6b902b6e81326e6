import { promisify } from 'node:util';
import { brotliDecompress, constants, unzip } from 'node:zlib';

/** Twice what the API takes in a request. */
const MOST_BYTES = 64_000_000;

/** A copy of a body as it passes, up to a limit. */
export class BodyCopy {
  private chunks: Uint8Array[] = [];
  private bytes = 0;

  /** `encoding` is the body's `Content-Encoding`, if it is still packed. */
  constructor(private readonly encoding?: string | null) {}

  get heldBytes(): number {
    return this.bytes > MOST_BYTES ? 0 : this.bytes;
  }

  add(chunk: Uint8Array): this {
    this.bytes += chunk.length;
    if (this.bytes > MOST_BYTES) this.chunks = [];
    else this.chunks.push(chunk);
    return this;
  }

  /** A stream that was broken off is unpacked as far as it goes. */
  async read(): Promise<Buffer> {
    if (this.bytes > MOST_BYTES) throw new Error(`A body is over the limit of ${MOST_BYTES / 1e6} MB.`);
    const [body, encoding] = [Buffer.concat(this.chunks), this.encoding?.toLowerCase() ?? 'identity'];
    if (encoding === 'identity') return body;
    if (!/^(br|(x-)?gzip|deflate)$/.test(encoding))
      throw new Error(`A body is packed with ${encoding}, which cannot be read. Turn the client's compression off.`);
    const limit = { maxOutputLength: MOST_BYTES };
    return encoding === 'br'
      ? promisify(brotliDecompress)(body, { ...limit, finishFlush: constants.BROTLI_OPERATION_FLUSH })
      : promisify(unzip)(body, { ...limit, finishFlush: constants.Z_SYNC_FLUSH });
  }
}
