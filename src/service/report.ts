import { PROMPT_FILE } from '../core/readers/sniff';
import { joinBooks } from '../core/report/books';
import { type FolderReport, type Scope, summarise } from '../core/report/summary';
import { BOOKKEEPING } from './books/bookkeeping';
import { LogIndex } from './books/log-index';
import { readingsOf, skippedIn } from './books/readings';
import { skippedOf } from './files/file-error';
import { findLogs } from './files/find-files';
import type { Watch } from './watch';
import type { Workspace } from './workspace';

/** Where did the money go? Totals and misses over files and folders, from recorded usage. */
export async function reportOn(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch = {},
  scope: Scope = {},
): Promise<FolderReport> {
  const { found, unreadableFolders } = await findLogs(workspace, paths, { ...watch, opensNothing: true });
  const wanted = found.filter(({ file, isNamed }) => isNamed || !PROMPT_FILE.test(file));
  const readings = await readingsOf(workspace, BOOKKEEPING, wanted, watch, (states) =>
    LogIndex.open(workspace, states),
  );
  const names = wanted.map(({ file }) => file);
  const books = joinBooks(
    readings.flatMap((reading) => reading.result ?? []),
    names,
  );
  const logs = new Set(readings.flatMap(({ files }) => files));
  return {
    ...summarise(books, scope),
    files: names.filter((file) => logs.has(file)),
    unreadable: [...unreadableFolders.map(skippedOf), ...skippedIn(readings, names)],
    brokenLines: readings.reduce((sum, { brokenLines }) => sum + brokenLines, 0),
  };
}
