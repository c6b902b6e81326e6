import { type FileHandle, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { checkIsLog } from './log-kind';

export interface Rotation {
  /** A log that the next line would take past this size is set aside under a dated name. */
  readonly maxBytes?: number;
  /** How many of those are kept. */
  readonly keepFiles?: number;
}

const DEFAULT_KEPT_FILES = 5;
const LINE_FEED = Buffer.from('\n');
const OPENING_BYTES = 256;
const ROTATION_STAMP = /^\.\d{8}T\d{9}Z-[\da-f]{8}$/;

/** A request log that other writers, in any process, may share. */
export class LogFile {
  /** How the file began when it was last found to be a log. */
  private knownOpening: Buffer = Buffer.alloc(0);

  constructor(
    private readonly file: string,
    private readonly rotation: Rotation,
  ) {}

  /** Takes lines off the list as they are written, so that after a failure it holds those that were not. */
  async moveIn(lines: Buffer[]): Promise<void> {
    while (lines.length > 0) {
      const handle = await this.open();
      await this.fill(handle, lines).finally(() => handle.close());
      if (lines.length > 0) await this.rotate();
    }
  }

  private async open(): Promise<FileHandle> {
    const openToAppend = (): Promise<FileHandle> => open(this.file, 'a+', 0o600);
    const handle = await openToAppend().catch(unlessMissing);
    return handle ?? mkdir(path.dirname(this.file), { recursive: true }).then(openToAppend);
  }

  /** Writes as many lines as fit. */
  private async fill(handle: FileHandle, lines: Buffer[]): Promise<void> {
    const { size } = await handle.stat();
    const start = size === 0 ? Buffer.alloc(0) : await this.startAfter(handle, size);
    const room = (this.rotation.maxBytes ?? Infinity) - size - start.length;
    const fitting = lines.slice(0, Math.max(countWithin(lines, room), size === 0 ? 1 : 0));
    if (fitting.length === 0) return;
    // One system call appends the lines whole. `appendFile` writes in pieces, between which another writer can get in.
    const bytes = Buffer.concat([start, ...fitting]);
    const { bytesWritten } = await handle.write(bytes);
    if (size === 0) this.knownOpening = Buffer.from(bytes.subarray(0, OPENING_BYTES));
    lines.splice(0, countWithin(fitting, bytesWritten - start.length));
    if (bytesWritten < bytes.length) throw new Error('Only part of a line was written. The disk may be full.');
  }

  /** What must come before the next line: a writer that was killed may have left half a one. Throws if this is no log. */
  private async startAfter(handle: FileHandle, size: number): Promise<Buffer> {
    const read = async (position: number, length: number): Promise<Buffer> =>
      (await handle.read(Buffer.alloc(length), 0, length, position)).buffer;
    const [opening, last] = await Promise.all([read(0, Math.min(size, OPENING_BYTES)), read(size - 1, 1)]);
    if (!opening.equals(this.knownOpening)) await checkIsLog(this.file);
    this.knownOpening = opening;
    return last.equals(LINE_FEED) ? Buffer.alloc(0) : LINE_FEED;
  }

  private async rotate(): Promise<void> {
    const { dir, name, ext } = path.parse(path.resolve(this.file));
    // The name is unique, so two writers that rotate at once overwrite nothing.
    const stamp = `.${new Date().toISOString().replace(/[-:.]/g, '')}-${crypto.randomUUID().slice(0, 8)}`;
    await rename(this.file, path.join(dir, name + stamp + ext)).catch(unlessMissing);
    const isRotated = (other: string): boolean =>
      other.startsWith(name) &&
      other.endsWith(ext) &&
      ROTATION_STAMP.test(other.slice(name.length, other.length - ext.length));
    const newestFirst = (await readdir(dir)).filter(isRotated).sort().reverse();
    for (const old of newestFirst.slice(this.rotation.keepFiles ?? DEFAULT_KEPT_FILES))
      await rm(path.join(dir, old), { force: true });
  }
}

function countWithin(lines: readonly Buffer[], bytes: number): number {
  let total = 0;
  return lines.filter(({ length }) => (total += length) <= bytes).length;
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}
