import { ReadError } from '../../core/readers/read-error';
import type { Scenario } from '../../core/stepper/scenario';
import { Assembly } from '../../core/traffic/assembly';
import type { Ties } from '../../core/traffic/ties';
import { type Skipped, skippedOf } from '../files/file-error';
import type { FoundFile } from '../files/find-files';
import type { ReadOptions } from '../traffic/log-file';
import { TrafficSource } from '../traffic/traffic-source';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';

/** Plain data, from which another thread makes the same task. */
export type Order =
  | { readonly name: 'books' }
  | { readonly name: 'context'; readonly scenario: Scenario; readonly request: number | undefined };

/** What is wanted of logs that are read together. The result is plain data. */
export interface Task<Result> {
  readonly order: Order;
  readonly options: ReadOptions;
  read(workspace: Workspace, source: TrafficSource, assembly: Assembly, watch: Watch): Promise<Result>;
}

/** What some files gave when they were read together. It is plain data. */
export interface Reading<Result> {
  readonly found: readonly FoundFile[];
  readonly ties: Ties;
  /** Undefined if they were put off. */
  readonly result: Result | undefined;
  /** Those that were logs. */
  readonly files: readonly string[];
  readonly unreadable: readonly Skipped[];
  /** The disk refused a file, which it may not do next time. */
  readonly hadTrouble: boolean;
  readonly brokenLines: number;
}

/** With `putsOffApplications`, an application's log gets only a first look, since all of those must be read together. */
export async function readTogether<Result>(
  workspace: Workspace,
  task: Task<Result>,
  found: readonly FoundFile[],
  putsOffApplications: boolean,
  watch: Watch = {},
): Promise<Reading<Result>> {
  const source = await TrafficSource.open(workspace, found, { ...task.options, sniffs: true }, partOf(watch, 0, 2));
  const assembly = new Assembly(source.logs);
  const isPutOff = putsOffApplications && source.logs.some(({ isAgentLog }) => !isAgentLog);
  const result = isPutOff ? undefined : await task.read(workspace, source, assembly, partOf(watch, 1, 2));
  const { logs, unreadable } = source;
  return {
    found,
    ties: assembly.ties,
    result,
    files: logs.map(({ file }) => file),
    unreadable: unreadable.map(skippedOf),
    hadTrouble: unreadable.some(({ cause }) => !(cause instanceof ReadError)),
    brokenLines: logs.reduce((sum, { skim, head }) => sum + (skim?.brokenLines ?? head.problems.length), 0),
  };
}
