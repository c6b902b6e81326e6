import { groupBy } from '../../core/group-by';
import { sessionLogOf } from '../../core/report/conversations';
import { tiedGroupsOf } from '../../core/traffic/ties';
import type { Skipped } from '../files/file-error';
import type { FoundFile } from '../files/find-files';
import type { FileState } from '../host';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { readGroups } from './read-groups';
import { type Reading, readTogether, type Task } from './reading';

/** Keeps readings from one run to the next. */
interface Index<Result> {
  recall(): { held: Reading<Result>[]; outdated: string[][] };
  keep(readings: readonly Reading<Result>[]): void;
}

/**
 * Readings that hold each file once, and come to the same as one reading of them all. Most logs of an agent bear on no
 * other, so each is read by itself or taken from the index. Those that turn out to be tied are read again together.
 */
export async function readingsOf<Result>(
  workspace: Workspace,
  task: Task<Result>,
  found: readonly FoundFile[],
  watch: Watch,
  openIndex?: (states: ReadonlyMap<FoundFile, FileState>) => Promise<Index<Result>>,
): Promise<Reading<Result>[]> {
  const states = new Map<FoundFile, FileState>();
  for (const each of found) {
    const state = workspace.host.files.stateOf(each.file);
    // A pipe can be read only once.
    if (!state) return [await readTogether(workspace, task, found, false, watch)];
    states.set(each, state);
  }
  const index = await openIndex?.(states);
  const { held, outdated } = index?.recall() ?? { held: [], outdated: [] };
  const heldFiles = new Set(held.flatMap((reading) => reading.found.map(({ file }) => file)));
  const unread = found.filter(({ file }) => !heldFiles.has(file));
  const bytesOf = (each: FoundFile): number => states.get(each)?.sizeBytes ?? 0;
  let [readings, groups] = [held, likelyGroupsOf(unread, outdated)];
  for (let putsOffApplications = held.length + groups.length > 1; ; putsOffApplications = false) {
    const read = await readGroups(workspace, task, groups, { putsOffApplications, bytesOf }, watch);
    const tied = groupBy(tiedGroupsOf([...readings, ...read]), ([first, second]) => !second && !!first?.result);
    readings = tied.get(true)?.flat() ?? [];
    groups = regrouped(found, tied.get(false) ?? []);
    if (groups.length === 0) break;
  }
  index?.keep(readings);
  return readings;
}

/** The files that could not be read, in the order of `names`. */
export function skippedIn(readings: readonly Reading<unknown>[], names: readonly string[]): Skipped[] {
  const skipped = new Map(readings.flatMap(({ unreadable }) => unreadable.map((each) => [each.path, each])));
  return names.flatMap((file) => skipped.get(file) ?? []);
}

/** A session goes with its subagents, and files that were tied before are likely to be so still. */
function likelyGroupsOf(found: readonly FoundFile[], tiedBefore: readonly (readonly string[])[]): FoundFile[][] {
  const before = new Map(tiedBefore.flatMap((files) => files.map((file) => [sessionLogOf(file), files])));
  return [...groupBy(found, ({ file }) => before.get(sessionLogOf(file)) ?? sessionLogOf(file)).values()];
}

/** The files of each group of readings, in the order in which they were found. */
function regrouped(found: readonly FoundFile[], tied: readonly (readonly Reading<unknown>[])[]): FoundFile[][] {
  const groupByFile = new Map(
    tied.flatMap((group) => group.flatMap((reading) => reading.found.map(({ file }) => [file, group]))),
  );
  const wanted = found.filter(({ file }) => groupByFile.has(file));
  return [...groupBy(wanted, ({ file }) => groupByFile.get(file)).values()];
}
