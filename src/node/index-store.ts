import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { IndexStore } from '../service/host';
import { replaceFile } from './write-file';

const FORMAT_VERSION = 1;
const CHECKSUM_BYTES = 20;
/** What an earlier build or a deleted folder left behind goes after this long. */
const KEPT_MS = 30 * 86_400_000;

const checksumOf = (content: string | Uint8Array): Buffer => createHash('sha1').update(content).digest();

/**
 * One file for each folder of logs, which only a program of the same `build` reads. The index only saves time, so a
 * file that is missing, damaged or cannot be written is no error.
 */
export function createIndexStore(folder: string, build: string): IndexStore {
  function fileOf(key: string): string {
    const name = checksumOf(JSON.stringify([key, build, process.versions.v8])).toString('hex');
    return path.join(folder, `v${FORMAT_VERSION}-${name}`);
  }
  let swept: Promise<void> | undefined;
  return {
    async read(key) {
      const stored = await readFile(fileOf(key)).catch(() => Buffer.alloc(0));
      const content = stored.subarray(0, -CHECKSUM_BYTES);
      return checksumOf(content).equals(stored.subarray(-CHECKSUM_BYTES)) ? deserialize(content) : undefined;
    },
    async write(key, value) {
      const content = serialize(value);
      await mkdir(folder, { recursive: true, mode: 0o700 })
        .then(() => replaceFile(fileOf(key), Buffer.concat([content, checksumOf(content)]), 0o600))
        .then(() => (swept ??= sweep(folder)))
        .catch(() => undefined);
    },
  };
}

async function sweep(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const file = path.join(folder, name);
    if ((await stat(file)).mtimeMs < Date.now() - KEPT_MS) await rm(file);
  }
}
