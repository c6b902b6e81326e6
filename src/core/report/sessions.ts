import { groupBy } from '../group-by';
import type { Skim } from '../readers/skim';
import { checkTotal } from '../stepper/stated-total';
import type { UsageStep } from '../stepper/step';
import type { SkimmedLogs } from '../traffic/skimmed-logs';
import type { Unbilled } from './books';
import type { Ledger } from './ledger';

/**
 * Books what only the logs of a session show together: which are copies, which compactions have no call, and whether its
 * total agrees.
 */
export function bookSessions(
  ledger: Ledger,
  logs: SkimmedLogs,
  stepsByFile: ReadonlyMap<string, readonly UsageStep[]>,
): void {
  for (const skim of logs.byFile.values()) if (logs.isCopy(skim)) ledger.copiedFiles.add(skim.file);
  const sessions = [...groupBy(logs.byFile.values(), ({ sessionId, file }) => sessionId ?? file).values()];
  const unbilled = compactionsOf(sessions.flat());
  for (const skims of sessions) {
    const logged = skims.reduce((most, { loggedCompactions }) => Math.max(most, loggedCompactions), 0);
    // Older versions did not log the call, so the ones that have it are the latest.
    for (const uuid of [...compactionsOf(skims).keys()].reverse().slice(0, logged)) unbilled.delete(uuid);
    const { file, sessionTotal } =
      skims.findLast((skim) => skim.sessionTotal && !logs.earlierCopies.has(skim.file)) ?? {};
    if (!file || !sessionTotal || isFork(skims, logs)) continue;
    const check = checkTotal(
      sessionTotal,
      skims.flatMap((skim) => stepsByFile.get(skim.file) ?? []),
    );
    if (check) ledger.statedTotals.push({ file, ...check });
  }
  for (const each of unbilled.values()) ledger.unbilled.push(each);
}

/** By the uuid of its line, since a resumed log repeats that. */
function compactionsOf(skims: readonly Skim[]): Map<string, Unbilled> {
  return new Map(
    skims.flatMap(({ file, compactions }) =>
      compactions.map(({ uuid, timeMs }) => [uuid, { kind: 'compaction', file, timeMs }] as const),
    ),
  );
}

/** Its total starts from its parent's, which it does not give apart. */
function isFork(skims: readonly Skim[], logs: SkimmedLogs): boolean {
  const files = new Set(skims.map(({ file }) => file));
  return skims.some(({ byReplyId }) =>
    [...byReplyId].some(
      ([id, { isForkedCopy, start }]) => (isForkedCopy && !start.isNested) || !files.has(logs.homeOf(id)?.file ?? ''),
    ),
  );
}
