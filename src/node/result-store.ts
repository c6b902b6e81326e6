import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { asNumber, asObject, FILE_START, parseValues, type Results } from '../core';
import { FileError } from '../service/files/file-error';
import { decode } from './encoding';
import { inPlainWords } from './system-error';
import { cacheFolder } from './cache-folder';

/** What the API has answered, kept in a file that only grows. Deleting the file loses nothing else. */
export class ResultStore implements Results {
  readonly latenciesMs = new Map<string, number>();
  private readonly known = new Map<string, string>();
  private readonly file: string;
  private readBytes = 0;

  constructor(folder: string = cacheFolder()) {
    this.file = path.join(folder, 'results.jsonl');
    this.catchUp();
  }

  /** Includes what other threads, windows and commands have added to the file by now. */
  get texts(): ReadonlyMap<string, string> {
    this.catchUp();
    return this.known;
  }

  save(key: string, text: string, latencyMs?: number): void {
    this.remember(key, text, latencyMs);
    this.withFile(() => {
      mkdirSync(path.dirname(this.file), { recursive: true });
      // Starts a new line, in case the last write was cut off.
      appendFileSync(this.file, `\n${JSON.stringify({ key, text, latencyMs })}`, { mode: 0o600 });
    });
  }

  private catchUp(): void {
    const size = this.withFile(() => statSync(this.file, { throwIfNoEntry: false })?.size ?? 0);
    if (size === this.readBytes) return;
    const stored = size === 0 ? Buffer.alloc(0) : this.withFile(() => readFileSync(this.file));
    const added = stored.subarray(stored.length < this.readBytes ? 0 : this.readBytes);
    this.readBytes = stored.length;
    for (const line of decode(added).split('\n')) {
      const [parsed] = parseValues(line, FILE_START);
      const { key, text, latencyMs } = asObject(parsed?.problem ? undefined : parsed?.value);
      if (typeof key === 'string' && typeof text === 'string') this.remember(key, text, asNumber(latencyMs));
    }
  }

  private withFile<Result>(use: () => Result): Result {
    try {
      return use();
    } catch (error) {
      throw new FileError(this.file, inPlainWords(error) as Error);
    }
  }

  private remember(key: string, text: string, latencyMs: number | undefined): void {
    this.known.set(key, text);
    if (latencyMs !== undefined) this.latenciesMs.set(key, latencyMs);
  }
}
