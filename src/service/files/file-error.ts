import { SettingsError } from '../../core/readers/versioned-file';
import { ReadError } from '../../core/readers/read-error';
import type { Position } from '../../core/transcript';

/** A file or folder that cannot be used. The message names it and the cause. */
export class FileError extends Error {
  readonly position: Position | undefined;

  constructor(
    readonly file: string,
    override readonly cause: Error,
  ) {
    const position = positionOf(cause);
    super(`${file}${position ? `:${position.line}:${position.column}` : ''}: ${cause.message}`);
    this.position = position;
  }
}

function positionOf(cause: Error): Position | undefined {
  if (cause instanceof ReadError) return cause.position;
  return cause instanceof SettingsError ? cause.problem.range.start : undefined;
}

/** A file or folder that a run went on without. */
export interface Skipped {
  readonly path: string;
  readonly message: string;
}

export function skippedOf({ file, cause }: FileError): Skipped {
  return { path: file, message: cause.message };
}

/** Runs `read`, and names the file in whatever goes wrong. */
export async function inFile<Result>(file: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof Error && !(error instanceof FileError) ? new FileError(file, error) : error;
  }
}

/** Undefined if the text cannot be read. */
export function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ReadError) return undefined;
    throw error;
  }
}
