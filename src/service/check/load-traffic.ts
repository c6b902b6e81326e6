import type { Engine } from '../../core/engine';
import { groupBy } from '../../core/group-by';
import { Ledger } from '../../core/report/ledger';
import { isShareable } from '../../core/report/tally';
import { type Call, seriesOf, type Transcript } from '../../core/transcript';
import { countOf } from '../../core/wording';
import { findLogs, readEach } from '../files/find-files';
import { readNamedFile } from '../files/read-file';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';

/** Calls that share a cache. */
export interface CacheGroup {
  readonly engine: Engine;
  readonly transcript: Transcript;
  /** For each call, its file and its number there. */
  readonly origins: readonly { readonly path: string; readonly request: number }[];
}

export interface LoadedTraffic {
  readonly parts: readonly CacheGroup[];
  readonly files: readonly string[];
  readonly rejectedRequests: number;
  /** What was left out, as sentences. */
  readonly notes: readonly string[];
}

/** Reads logs as `report` does: each call once, and request logs with times as one traffic, since a log may be rotated. */
export async function loadCacheGroups(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch,
): Promise<LoadedTraffic> {
  const { found, unreadableFolders } = await findLogs(workspace, paths, watch);
  const { results, unreadable } = await readEach(
    found,
    async ({ file }) => ({
      path: file,
      engine: await workspace.engineFor(file),
      transcript: await readNamedFile(workspace, file),
    }),
    watch,
  );
  // A gate that passed over a file would pass for the wrong reason.
  const [failure] = [...unreadableFolders, ...unreadable];
  if (failure) throw failure;
  const logs = results.filter(({ transcript }) => transcript.kind !== 'prompt');
  const ledger = new Ledger();
  const entries = logs.flatMap((log) => {
    const { transcript, engine, path } = log;
    const calls = transcript.kind === 'log' ? transcript.calls : seriesOf(transcript);
    const sharesCache = calls.every((call) => isShareable(call) && call.timeMs !== null);
    const isCopy = (call: Call): boolean => !ledger.claim(call) && logs.length > 1;
    return calls.flatMap((call, request) =>
      isCopy(call) ? [] : { call, path, request, engine, transcript, cache: sharesCache ? engine : log },
    );
  });
  const accepted = entries.filter(({ call }) => !call.isRejected);
  return {
    parts: [...groupBy(accepted, ({ cache }) => cache).values()].map((group) => ({
      engine: group[0].engine,
      transcript: { ...group[0].transcript, kind: 'log', calls: group.map(({ call }) => call) },
      origins: group.map(({ path, request }) => ({ path, request })),
    })),
    files: logs.map(({ path }) => path),
    rejectedRequests: entries.length - accepted.length,
    notes: logs
      .filter(({ transcript }) => transcript.problems.length > 0)
      .map(({ path, transcript }) => `${countOf(transcript.problems.length, 'record')} of ${path} could not be read.`),
  };
}
