import { setImmediate as nextTurn } from 'node:timers/promises';
import { LogFile, type Rotation } from './log-file';

export type { Rotation };

/** Returns null to write nothing. */
type RecordMaker = () => object | null | Promise<object | null>;

const MOST_WAITING_BYTES = 64_000_000;
/** What a waiting call holds beside its bodies. */
const OVERHEAD_BYTES = 2000;
const MOST_BATCH_BYTES = 16_000_000;
/** A batch is written after this long at the latest, so that a crash loses little. */
const MOST_BATCH_MS = 500;
/** Making records gives way to the program's own work this often: less often as the queue fills. */
const [LEAST_SLICE_MS, MOST_SLICE_MS] = [5, 50];

/** Appends records to a request log in batches, from a queue of bounded size. It never throws. */
export class LogWriter {
  /** How many calls should be in the log, and are not. */
  dropped = 0;
  private readonly log: LogFile;
  private readonly waiting: { readonly recordOf: RecordMaker; readonly bytes: number }[] = [];
  private readonly flushes: { readonly count: number; readonly resolve: () => void }[] = [];
  private waitingBytes = 0;
  private takenCount = 0;
  private settledCount = 0;

  /** `warn` hears of the first call that is dropped, then of the 10th, the 100th and so on. */
  constructor(
    file: string,
    private readonly warn: (error: unknown, dropped: number) => void,
    rotation: Rotation = {},
  ) {
    this.log = new LogFile(file, rotation);
  }

  /** How full the queue is, from 0 to 1. */
  get backlog(): number {
    return Math.min(1, this.waitingBytes / MOST_WAITING_BYTES);
  }

  /** `recordOf` runs later, so that the caller is not held up. `heldBytes` is what it keeps in memory until then. */
  append(recordOf: RecordMaker, heldBytes: number): void {
    const bytes = heldBytes + OVERHEAD_BYTES;
    if (this.waiting.length > 0 && this.waitingBytes + bytes > MOST_WAITING_BYTES) {
      const limit = `${MOST_WAITING_BYTES / 1e6} MB`;
      return this.drop(new Error(`Calls come faster than they can be written, and ${limit} are waiting.`));
    }
    this.waiting.push({ recordOf, bytes });
    this.waitingBytes += bytes;
    const wasIdle = this.takenCount++ === this.settledCount;
    if (wasIdle) void this.drain();
  }

  /** Counts a call that cannot be written. */
  drop(error: unknown): void {
    if (/^10*$/.test(String(++this.dropped))) this.warn(error, this.dropped);
  }

  /** Resolves once all that has been appended so far is in the file, or dropped. */
  async flush(): Promise<void> {
    if (this.settledCount < this.takenCount)
      await new Promise<void>((resolve) => this.flushes.push({ count: this.takenCount, resolve }));
  }

  private async drain(): Promise<void> {
    while (this.settledCount < this.takenCount) {
      await nextTurn();
      const lines = await this.nextBatch();
      await this.log.moveIn(lines).catch((error: unknown) => lines.forEach(() => this.drop(error)));
      this.settledCount = this.takenCount - this.waiting.length;
      while (this.flushes[0] && this.flushes[0].count <= this.settledCount) this.flushes.shift()?.resolve();
    }
  }

  private async nextBatch(): Promise<Buffer[]> {
    const lines: Buffer[] = [];
    const startMs = performance.now();
    let [bytes, sliceStartMs] = [0, startMs];
    while (bytes < MOST_BATCH_BYTES && performance.now() - startMs < MOST_BATCH_MS) {
      const next = this.waiting.shift();
      if (!next) break;
      this.waitingBytes -= next.bytes;
      try {
        const record = await next.recordOf();
        if (record !== null) {
          const line = Buffer.from(`${JSON.stringify(record)}\n`);
          lines.push(line);
          bytes += line.length;
        }
      } catch (error) {
        this.drop(error);
      }
      if (performance.now() - sliceStartMs < Math.max(LEAST_SLICE_MS, MOST_SLICE_MS * this.backlog)) continue;
      await nextTurn();
      sliceStartMs = performance.now();
    }
    return lines;
  }
}
