/** How a caller follows a long job, and stops it. */
export interface Watch {
  /** `share` is from 0 to 1. */
  readonly onProgress?: (share: number, detail?: string) => void;
  readonly signal?: AbortSignal;
}

/** For one of `count` equal parts of a job. */
export function partOf({ onProgress, signal }: Watch, index: number, count: number, detail?: string): Watch {
  return { signal, onProgress: (share, own) => onProgress?.((index + share) / count, own ?? detail) };
}
