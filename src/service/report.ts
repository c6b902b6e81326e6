import { PROMPT_FILE } from '../core/readers/sniff';
import type { Period } from '../core/report/period';
import type { FolderReport } from '../core/report/summary';
import { Tally } from '../core/report/tally';
import { Assembly } from '../core/traffic/assembly';
import { drive } from './drive';
import { skippedOf } from './files/file-error';
import { findLogs } from './files/find-files';
import { TrafficSource } from './traffic/traffic-source';
import { partOf, type Watch } from './watch';
import type { Workspace } from './workspace';

/** Where did the money go? Totals and misses over files and folders, from recorded usage. */
export async function reportOn(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch = {},
  period: Period = {},
): Promise<FolderReport> {
  const [{ host }, { signal }] = [workspace, watch];
  const { found, unreadableFolders } = await findLogs(workspace, paths, watch);
  const wanted = found.filter(({ file, isNamed }) => isNamed || !PROMPT_FILE.test(file));
  const source = await TrafficSource.open(workspace, wanted, { skims: true }, partOf(watch, 0, 2));
  const assembly = new Assembly(source.logs);
  const tally = new Tally(assembly);
  for await (const { engine, logs, whole, arrivals } of source.read(partOf(watch, 1, 2), assembly)) {
    if (whole) await drive(tally.addWhole(logs[0].file, whole, engine), host, { signal });
    else {
      const stream = tally.openStream(engine);
      for await (const arrival of arrivals) stream.add(arrival);
      stream.close();
    }
  }
  const { logs, unreadable } = source;
  return {
    ...(await drive(tally.close(period), host, { signal })),
    files: logs.map(({ file }) => file),
    unreadable: [...unreadableFolders, ...unreadable].map(skippedOf),
    brokenLines: logs.reduce((sum, { skim, head }) => sum + (skim?.brokenLines ?? head.problems.length), 0),
  };
}
