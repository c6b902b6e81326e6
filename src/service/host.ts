// All that the service knows of the world. A method that fails throws an error whose message is fit for a user.
import type { Connection } from '../anthropic';
import type { Job, Results } from '../core/online/job';
import type { TextCounter } from '../core/providers/text-counter';
import type { ScannedLine } from '../core/readers/scanned-line';
import type { Batch } from './books/read-groups';
import type { Reading } from './books/reading';

export interface Host extends ReportAids {
  readonly files: Files;
  readonly git: Git;
  readonly counter: TextCounter;
  /** What the API has answered before. */
  readonly results: Results;
  /** Passes over UTF-8 text of any size in constant memory. */
  scanLines(chunks: AsyncIterable<Uint8Array>, scan: Scan): Promise<void>;
  connect(connection: Connection, signal?: AbortSignal): Promise<Parameters<Job['run']>[0]>;
  /** Milliseconds since 1970. A request without a time is priced as of then. */
  nowMs(): number;
  /** Whether a long job has held the thread for long enough. */
  isDueToYield(): boolean;
  /** Lets waiting events in, a cancellation among them. */
  yieldToEvents(): Promise<void>;
}

/** They make a report on many logs quick. Its answer is the same without them. */
export interface ReportAids {
  /** What earlier reports read. */
  readonly index?: IndexStore;
  /** One for each further core, up to `most`. */
  startThreads?(most: number): Thread[];
}

/** Plain data by a key. Any of it may be gone at any time, and neither method fails. */
export interface IndexStore {
  read(key: string): unknown;
  write(key: string, value: unknown): void;
}

export interface Thread {
  read(batch: Batch): Promise<Reading<unknown>[]>;
  stop(): void;
}

export interface FileState {
  readonly sizeBytes: number;
  /** Changes whenever the file does. Undefined just after a change, when another might not show yet. */
  readonly stamp: string | undefined;
}

/** Text is UTF-8, unless a byte order mark says UTF-16. The mark is never part of it. */
export interface Files {
  readonly paths: Paths;
  exists(path: string): boolean;
  /** Throws if there is nothing at the path. */
  isFolder(path: string): Promise<boolean>;
  /** Links are left out. */
  list(folder: string): Promise<FolderEntry[]>;
  /** Refuses a file over `LIMITS.fileBytes`. */
  readText(file: string): Promise<string>;
  /** For a file of any size, or a pipe. */
  stream(file: string): Promise<TextStream>;
  follow(file: string): FollowedFile;
  /** Whether an ordinary file is there, and not a folder, a pipe or a name for the program's output. */
  isStored(file: string): boolean;
  /** Undefined for a pipe. */
  stateOf(file: string): FileState | undefined;
  /** Whole or not at all. It does not look at what it replaces, so write through `saveFile`. */
  write(file: string, text: string): Promise<void>;
  /** Like `write`, for a file that has been read. Keeps its encoding, and refuses if that would damage any of its text. */
  rewrite(file: string, text: string): Promise<void>;
  /** In the file's encoding. */
  append(file: string, text: string): Promise<void>;
}

export interface Paths {
  /** An absolute path, starting from the working folder. */
  resolve(...parts: string[]): string;
  join(...parts: string[]): string;
  dirname(path: string): string;
  /** With forward slashes on every system. */
  relative(folder: string, path: string): string;
}

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export interface TextStream {
  /** As stored; null for a pipe. */
  readonly sizeBytes: number | null;
  /** False for a pipe, whose text is gone once `chunks` has been read. */
  readonly canReadAgain: boolean;
  /** The first megabyte or less, to tell the format by. `chunks` includes it. */
  opening(mostBytes?: number): string;
  /** UTF-8, cut anywhere. Read them once, and copy what you keep: the next chunk may use the same memory. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

export interface FollowedFile {
  /** Whether the file is what has been read of it, with more at its end. */
  hasGrown(): Promise<boolean>;
  /** The text that has not been read yet, each piece with the share of the file that is then read. */
  readOn(): AsyncIterable<{ readonly text: string; readonly share: number }>;
}

export interface Scan {
  readonly onLine: (line: ScannedLine) => void;
  readonly onProgress?: (bytes: number) => void;
  readonly signal?: AbortSignal;
}

export interface Git {
  /** Throws if the file is in no repository, or the revision is unknown. */
  resolveCommit(file: string, revision: string): Promise<string>;
  /** The file as it was in a commit, under its name at the time; undefined if it is new. */
  textAtCommit(file: string, commit: string): Promise<string | undefined>;
}

/** Both names mean standard input on every system, wherever a file is asked for. */
export function isStdin(file: string): boolean {
  return file === '-' || file === '/dev/stdin';
}
