import type { Position } from '../transcript';

/** Set well above what users bring. Past one of them a file is refused at once, naming the limit. */
export const LIMITS = {
  fileBytes: 500_000_000,
  lineCharacters: 100_000_000,
  nestingDepth: 500,
} as const;

/**
 * `not-a-transcript`: say nothing unless the user asked. `syntax`: a transcript that is half typed.
 * `unsupported`: a known export that has no reader yet. `limit`: past one of `LIMITS`.
 */
export type ReadErrorKind = 'not-a-transcript' | 'syntax' | 'unsupported' | 'limit';

export class ReadError extends Error {
  constructor(
    readonly kind: ReadErrorKind,
    message: string,
    readonly position?: Position,
  ) {
    super(message);
  }
}
