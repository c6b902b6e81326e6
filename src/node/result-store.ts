import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { asNumber, asObject, FILE_START, parseValues, type Results } from '../core';
import { FileError } from '../service/files/file-error';
import { decode } from './encoding';
import { inPlainWords } from './system-error';

/** What the API has answered, kept in a file that only grows. Deleting the file loses nothing else. */
export class ResultStore implements Results {
  readonly texts = new Map<string, string>();
  readonly latenciesMs = new Map<string, number>();
  private readonly file: string;

  constructor(folder: string = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'prefix-lens')) {
    this.file = path.join(folder, 'results.jsonl');
    const stored = existsSync(this.file) ? this.withFile(() => decode(readFileSync(this.file))) : '';
    for (const line of stored.split('\n')) {
      const [parsed] = parseValues(line, FILE_START);
      const { key, text, latencyMs } = asObject(parsed?.problem ? undefined : parsed?.value);
      if (typeof key === 'string' && typeof text === 'string') this.remember(key, text, asNumber(latencyMs));
    }
  }

  save(key: string, text: string, latencyMs?: number): void {
    this.remember(key, text, latencyMs);
    this.withFile(() => {
      mkdirSync(path.dirname(this.file), { recursive: true });
      // Starts a new line, in case the last write was cut off.
      appendFileSync(this.file, `\n${JSON.stringify({ key, text, latencyMs })}`, { mode: 0o600 });
    });
  }

  private withFile<Result>(use: () => Result): Result {
    try {
      return use();
    } catch (error) {
      throw new FileError(this.file, inPlainWords(error) as Error);
    }
  }

  private remember(key: string, text: string, latencyMs: number | undefined): void {
    this.texts.set(key, text);
    if (latencyMs !== undefined) this.latenciesMs.set(key, latencyMs);
  }
}
