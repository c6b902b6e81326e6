import { ReadError } from '../../core/readers/read-error';
import type { Books } from '../../core/report/books';
import { Tally } from '../../core/report/tally';
import { Assembly } from '../../core/traffic/assembly';
import type { Ties } from '../../core/traffic/ties';
import { drive } from '../drive';
import { type Skipped, skippedOf } from '../files/file-error';
import type { FoundFile } from '../files/find-files';
import { TrafficSource } from '../traffic/traffic-source';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';

/** What some files gave when they were read together. It is plain data. */
export interface Reading {
  readonly found: readonly FoundFile[];
  readonly ties: Ties;
  /** Undefined if they were put off. */
  readonly books: Books | undefined;
  /** Those that were logs. */
  readonly files: readonly string[];
  readonly unreadable: readonly Skipped[];
  /** The disk refused a file, which it may not do next time. */
  readonly hadTrouble: boolean;
  readonly brokenLines: number;
}

/** With `putsOffApplications`, an application's log gets only a first look, since all of those must be read together. */
export async function readTogether(
  workspace: Workspace,
  found: readonly FoundFile[],
  putsOffApplications: boolean,
  watch: Watch = {},
): Promise<Reading> {
  const source = await TrafficSource.open(workspace, found, { skims: true, sniffs: true }, partOf(watch, 0, 2));
  const assembly = new Assembly(source.logs);
  const isPutOff = putsOffApplications && source.logs.some(({ isAgentLog }) => !isAgentLog);
  const books = isPutOff ? undefined : await booksOf(workspace, source, assembly, partOf(watch, 1, 2));
  const { logs, unreadable } = source;
  return {
    found,
    ties: assembly.ties,
    books,
    files: logs.map(({ file }) => file),
    unreadable: unreadable.map(skippedOf),
    hadTrouble: unreadable.some(({ cause }) => !(cause instanceof ReadError)),
    brokenLines: logs.reduce((sum, { skim, head }) => sum + (skim?.brokenLines ?? head.problems.length), 0),
  };
}

async function booksOf({ host }: Workspace, source: TrafficSource, assembly: Assembly, watch: Watch): Promise<Books> {
  const { signal } = watch;
  const tally = new Tally(assembly);
  for await (const { engine, logs, whole, arrivals } of source.read(watch, assembly)) {
    if (whole) await drive(tally.addWhole(logs[0].file, whole, engine), host, { signal });
    else {
      const stream = tally.openStream(engine);
      for await (const arrival of arrivals) stream.add(arrival);
      stream.close();
    }
  }
  return drive(tally.close(), host, { signal });
}
