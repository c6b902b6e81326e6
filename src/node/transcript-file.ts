import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { formatCount, LIMITS, ReadError, readTranscript, type Transcript } from '../core';

/** A file that cannot be used. The message names the file and the cause. */
export class FileError extends Error {
  constructor(
    readonly file: string,
    override readonly cause: Error,
  ) {
    const position = cause instanceof ReadError ? cause.position : undefined;
    super(`${file}${position ? `:${position.line}:${position.column}` : ''}: ${cause.message}`);
  }
}

/** Runs `read`, and names the file in whatever goes wrong. */
export async function inFile<Result>(file: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof Error && !(error instanceof FileError) ? new FileError(file, error) : error;
  }
}

export async function readText(file: string): Promise<string> {
  if ((await stat(file)).size > LIMITS.fileBytes) {
    const limit = formatCount(LIMITS.fileBytes / 1e6);
    throw new ReadError('limit', `The file is over the limit of ${limit} MB. \`prefix-lens report\` takes any size.`);
  }
  return readFile(file, 'utf8');
}

export function readTranscriptFile(file: string): Promise<Transcript> {
  return inFile(file, async () => readTranscript(await readText(file)));
}

/** Claude Code keeps the subagents of `NAME.jsonl` in `NAME/subagents/`. */
export async function subagentLogsOf(file: string): Promise<string[]> {
  const folder = path.join(path.dirname(file), path.parse(file).name, 'subagents');
  const names = await readdir(folder, { recursive: true }).catch((): string[] => []);
  return names
    .filter((name) => /^agent-.*\.jsonl$/i.test(path.basename(name)))
    .sort()
    .map((name) => path.join(folder, name));
}
