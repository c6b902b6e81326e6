import type { TotalCheck } from '../stepper/stated-total';
import type { Labels } from '../transcript';
import type { Run } from './run';

/** A call that is in no total: it has no usage, or a mock's, or it wrote a compaction's summary and is not in the log. */
export interface Unbilled {
  readonly kind: 'no-usage' | 'mocked' | 'compaction';
  readonly file: string;
  readonly timeMs: number | null;
}

/** All that a report is added up from, for any period. It is plain data, and the only text in it is names and titles. */
export interface Books {
  readonly runs: readonly Run[];
  readonly unbilled: readonly Unbilled[];
  /** Came too far out of order to be held against the requests that they continue. */
  readonly lateRequests: number;
  /** The files that state a total of their own, each held against its calls. */
  readonly statedTotals: readonly (TotalCheck & { readonly file: string })[];
  /** They record no cache writes for Claude, or no use of the cache at all. */
  readonly filesLackingCacheUse: readonly string[];
  /** They have calls with usage alone, which cannot be held against one another. */
  readonly filesLackingMessages: readonly string[];
  /** Agents' logs and traces whose calls are all counted in other logs. */
  readonly copiedFiles: readonly string[];
  readonly labelsByFile: ReadonlyMap<string, Labels>;
}

/** The books of logs that have nothing to do with each other. Their order is that of `files`, however they were divided. */
export function joinBooks(parts: readonly Books[], files: readonly string[]): Books {
  const ranks = new Map(files.map((file, rank) => [file, rank]));
  const inOrder = <Item>(items: Item[], fileOf: (item: Item) => string): Item[] =>
    items.sort((a, b) => (ranks.get(fileOf(a)) ?? 0) - (ranks.get(fileOf(b)) ?? 0));
  const all = <Item>(itemsOf: (books: Books) => readonly Item[]): Item[] => parts.flatMap(itemsOf);
  return {
    runs: inOrder(
      all(({ runs }) => runs),
      ({ conversation }) => conversation.file,
    ),
    unbilled: all((books) => books.unbilled),
    lateRequests: parts.reduce((total, { lateRequests }) => total + lateRequests, 0),
    statedTotals: inOrder(
      all((books) => books.statedTotals),
      ({ file }) => file,
    ),
    filesLackingCacheUse: inOrder(
      all((books) => books.filesLackingCacheUse),
      String,
    ),
    filesLackingMessages: inOrder(
      all((books) => books.filesLackingMessages),
      String,
    ),
    copiedFiles: inOrder(
      all((books) => books.copiedFiles),
      String,
    ),
    labelsByFile: new Map(all((books) => [...books.labelsByFile])),
  };
}
