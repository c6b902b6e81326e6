import { type FileHandle, mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import path from 'node:path';

export interface Rotation {
  /** A log that the next line would take past this size is set aside under a dated name. */
  readonly maxBytes?: number;
  /** How many of those are kept. */
  readonly keepFiles?: number;
}

const DEFAULT_KEPT_FILES = 5;
const LINE_FEED = 0x0a;
const ROTATION_STAMP = /^\.\d{8}T\d{9}Z-[\da-f]{8}$/;

/** Appends JSON Lines to a file that other writers, in any process, may share. It never throws. */
export class LogWriter {
  private writing = Promise.resolve();
  private hasWarned = false;

  /** `warn` is called for the first failure only. */
  constructor(
    private readonly file: string,
    private readonly warn: (error: unknown) => void,
    private readonly rotation: Rotation = {},
  ) {}

  /** `recordOf` runs later, so that the caller is not held up. It returns null to write nothing. */
  append(recordOf: () => object | null | Promise<object | null>): void {
    this.writing = this.writing
      .then(() => this.write(recordOf))
      .catch((error: unknown) => {
        if (!this.hasWarned) this.warn(error);
        this.hasWarned = true;
      });
  }

  /** Resolves once all that has been appended is in the file. */
  flush(): Promise<void> {
    return this.writing;
  }

  private async write(recordOf: Parameters<LogWriter['append']>[0]): Promise<void> {
    await new Promise(setImmediate);
    const record = await recordOf();
    if (record === null) return;
    const line = Buffer.from(`\n${JSON.stringify(record)}\n`);
    await mkdir(path.dirname(this.file), { recursive: true });
    await this.makeRoomFor(line.length);
    const handle = await open(this.file, 'a+', 0o600);
    try {
      const bytes = (await endsMidLine(handle)) ? line : line.subarray(1);
      // One system call appends the line whole. `appendFile` writes in pieces, between which another writer can get in.
      const { bytesWritten } = await handle.write(bytes);
      if (bytesWritten < bytes.length) throw new Error('Only part of a line was written. The disk may be full.');
    } finally {
      await handle.close();
    }
  }

  private async makeRoomFor(bytes: number): Promise<void> {
    const { maxBytes, keepFiles = DEFAULT_KEPT_FILES } = this.rotation;
    if (maxBytes === undefined) return;
    const size = (await stat(this.file).catch(unlessMissing))?.size ?? 0;
    if (size === 0 || size + bytes <= maxBytes) return;
    const { dir, name, ext } = path.parse(path.resolve(this.file));
    // The name is unique, so two writers that rotate at once overwrite nothing.
    const stamp = `.${new Date().toISOString().replace(/[-:.]/g, '')}-${crypto.randomUUID().slice(0, 8)}`;
    await rename(this.file, path.join(dir, name + stamp + ext)).catch(unlessMissing);
    const isRotated = (other: string): boolean =>
      other.startsWith(name) &&
      other.endsWith(ext) &&
      ROTATION_STAMP.test(other.slice(name.length, other.length - ext.length));
    const newestFirst = (await readdir(dir)).filter(isRotated).sort().reverse();
    for (const old of newestFirst.slice(keepFiles)) await rm(path.join(dir, old), { force: true });
  }
}

/** A writer that was killed may have left half a line, which the next record must not be joined to. */
async function endsMidLine(handle: FileHandle): Promise<boolean> {
  const { size } = await handle.stat();
  if (size === 0) return false;
  const { buffer } = await handle.read(Buffer.alloc(1), 0, 1, size - 1);
  return buffer[0] !== LINE_FEED;
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}
