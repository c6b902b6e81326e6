import { existsSync, readFileSync, statSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { checkSize, wholeTextOf } from '../service/files/read-file';
import { type Files, type FileState, isStdin } from '../service/host';
import { decode, encodeLike } from './encoding';
import { followFile } from './follow-file';
import { isGzipped } from './gzip';
import { checkIsNotPacked } from './packing';
import { streamText } from './stream-text';
import { rethrowInPlainWords } from './system-error';
import { addToFile, isStored, isStream, replaceFile } from './write-file';

export const nodeFiles: Files = {
  paths: {
    resolve: (...parts) => path.resolve(...parts),
    join: (...parts) => path.join(...parts),
    dirname: (file) => path.dirname(file),
    relative: (folder, file) => path.relative(folder, file).split(path.sep).join('/'),
  },
  exists: existsSync,
  isFolder: async (file) => !isStdin(file) && (await stat(file).catch(rethrowInPlainWords)).isDirectory(),
  list: async (folder) =>
    (await readdir(folder, { withFileTypes: true }).catch(rethrowInPlainWords))
      .filter((entry) => entry.isFile() || entry.isDirectory())
      .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() })),
  readText: (file) => readText(file).catch(rethrowInPlainWords),
  stream: (file) => streamText(file).catch(rethrowInPlainWords),
  follow: followFile,
  isStored(file) {
    try {
      return isStored(file);
    } catch (error) {
      return rethrowInPlainWords(error);
    }
  },
  stateOf,
  write: (file, text) => replaceFile(file, text).catch(rethrowInPlainWords),
  rewrite: (file, text) => rewrite(file, text).catch(rethrowInPlainWords),
  append: (file, text) => append(file, text).catch(rethrowInPlainWords),
};

/** File systems keep the time of a change in steps: of a few milliseconds, or on the oldest of two seconds. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [20, 2000];

function stateOf(file: string): FileState | undefined {
  try {
    if (isStream(file)) return undefined;
    const stats = statSync(file);
    if (!stats.isFile()) return undefined;
    const { size, ino, mtimeMs, ctimeMs } = stats;
    const isSettled = Math.abs(Date.now() - ctimeMs) > (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS);
    return { sizeBytes: size, stamp: isSettled ? `${size} ${ino} ${mtimeMs} ${ctimeMs}` : undefined };
  } catch {
    // Reading it will name the cause.
    return { sizeBytes: 0, stamp: undefined };
  }
}

/** Handing a smaller file to another thread takes longer than reading it. */
const MOST_BYTES_READ_AT_ONCE = 1 << 20;

/** Undefined for a pipe, and for anything else that is not an ordinary file. */
async function storedBytesOf(file: string): Promise<Buffer | undefined> {
  const stats = isStdin(file) ? undefined : statSync(file);
  if (!stats?.isFile()) return undefined;
  checkSize(stats.size);
  return stats.size <= MOST_BYTES_READ_AT_ONCE ? readFileSync(file) : readFile(file);
}

async function readText(file: string): Promise<string> {
  const bytes = await storedBytesOf(file);
  if (!bytes || isGzipped(bytes)) return wholeTextOf(await streamText(file));
  checkIsNotPacked(bytes);
  return decode(bytes);
}

async function rewrite(file: string, text: string): Promise<void> {
  const bytes = isStored(file) && (await storedBytesOf(file));
  if (!bytes) throw new Error('A pipe cannot be written back. Name a file.');
  if (isGzipped(bytes)) throw new Error('A gzip file cannot be written back. Unpack it first.');
  await replaceFile(file, encodeLike(bytes, text));
}

async function append(file: string, text: string): Promise<void> {
  const bytes = isStored(file) && (await storedBytesOf(file));
  await addToFile(file, bytes ? encodeLike(bytes, decode(bytes) + text).subarray(bytes.length) : text);
}
