import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { formatCount, LIMITS, PLAIN_TEXT_FILE, readDocument, ReadError, SettingsError, type Transcript } from '../core';

/** A file that cannot be used. The message names the file and the cause. */
export class FileError extends Error {
  constructor(
    readonly file: string,
    override readonly cause: Error,
  ) {
    const position =
      cause instanceof ReadError
        ? cause.position
        : cause instanceof SettingsError
          ? cause.problem.range.start
          : undefined;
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

export function checkSize(bytes: number): void {
  if (bytes <= LIMITS.fileBytes) return;
  const limit = formatCount(LIMITS.fileBytes / 1e6);
  throw new ReadError(
    'limit',
    `The file is over the limit of ${limit} MB. \`prefix-lens report\` takes a log of any size.`,
  );
}

export async function readText(file: string): Promise<string> {
  checkSize((await stat(file)).size);
  return readFile(file, 'utf8');
}

/** Undefined if there is no such file. */
export function readTextIfThere(file: string): Promise<string | undefined> {
  return readText(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
    throw error;
  });
}

/** For a file that the user named, so plain text is taken to be a prompt. */
export function readTranscriptFile(file: string): Promise<Transcript> {
  return inFile(file, async () => readDocument(await readText(file), file, PLAIN_TEXT_FILE.test(file)));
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
