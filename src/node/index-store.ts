import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { IndexStore } from '../service/host';

const FORMAT_VERSION = 1;
const CHECKSUM_BYTES = 20;
/** What an earlier build or a deleted folder left behind goes after this long. */
const KEPT_MS = 30 * 86_400_000;

const checksumOf = (content: string | Uint8Array): Buffer => createHash('sha1').update(content).digest();

/**
 * One file for each key, which only a program of the same `build` reads. The index only saves time, so a
 * file that is missing, damaged or cannot be written is no error.
 */
export function createIndexStore(folder: string, build: string): IndexStore {
  function fileOf(key: string): string {
    const name = checksumOf(JSON.stringify([key, build, process.versions.v8])).toString('hex');
    return path.join(folder, `v${FORMAT_VERSION}-${name}`);
  }
  let isSwept = false;
  return {
    read(key) {
      try {
        const stored = readFileSync(fileOf(key));
        const content = stored.subarray(0, -CHECKSUM_BYTES);
        return checksumOf(content).equals(stored.subarray(-CHECKSUM_BYTES)) ? deserialize(content) : undefined;
      } catch {
        return undefined;
      }
    },
    write(key, value) {
      const [content, temporary] = [serialize(value), path.join(folder, `${randomUUID()}.tmp`)];
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        // It does not wait for the disk, as the checksum shows a file that a crash has cut short.
        writeFileSync(temporary, content, { mode: 0o600 });
        writeFileSync(temporary, checksumOf(content), { flag: 'a' });
        renameSync(temporary, fileOf(key));
        if (!isSwept) sweep(folder);
        isSwept = true;
      } catch {
        // What is left goes with a later sweep.
      }
    },
  };
}

function sweep(folder: string): void {
  for (const name of readdirSync(folder)) {
    const file = path.join(folder, name);
    if (statSync(file).mtimeMs < Date.now() - KEPT_MS) rmSync(file);
  }
}
