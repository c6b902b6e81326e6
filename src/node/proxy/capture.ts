import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, constants, unzip } from 'node:zlib';

/** Twice what the API takes in a request. */
const MOST_BYTES = 64_000_000;

/** Keeps a copy of a body as it passes. The function returned gives its text so far, unpacked. */
export function capture(message: IncomingMessage): () => Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  message.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MOST_BYTES) chunks.push(chunk);
  });
  return async () => {
    if (bytes > MOST_BYTES) throw new Error(`A body is over the limit of ${MOST_BYTES / 1e6} MB.`);
    return (await unpacked(Buffer.concat(chunks), message.headers['content-encoding']?.toLowerCase())).toString();
  };
}

/** A stream that was broken off is unpacked as far as it goes. */
function unpacked(body: Buffer, encoding = 'identity'): Promise<Buffer> | Buffer {
  if (encoding === 'identity') return body;
  const limit = { maxOutputLength: MOST_BYTES };
  return encoding === 'br'
    ? promisify(brotliDecompress)(body, { ...limit, finishFlush: constants.BROTLI_OPERATION_FLUSH })
    : promisify(unzip)(body, { ...limit, finishFlush: constants.Z_SYNC_FLUSH });
}
