import { groupBy } from '../group-by';
import type { Skim } from '../readers/skim';
import { checkTotal } from '../stepper/stated-total';
import type { UsageStep } from '../stepper/step';
import type { SkimmedLogs } from '../traffic/skimmed-logs';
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
  for (const uuid of sessions.flatMap(compactionsOf)) ledger.unbilledCompactions.add(uuid);
  for (const skims of sessions) {
    const logged = skims.reduce((most, { loggedCompactions }) => Math.max(most, loggedCompactions), 0);
    // Older versions did not log the call, so the ones that have it are the latest.
    for (const uuid of compactionsOf(skims).reverse().slice(0, logged)) ledger.unbilledCompactions.delete(uuid);
    const { file, sessionTotal } =
      skims.findLast((skim) => skim.sessionTotal && !logs.earlierCopies.has(skim.file)) ?? {};
    if (!file || !sessionTotal || isFork(skims, logs)) continue;
    const check = checkTotal(
      sessionTotal,
      skims.flatMap((skim) => stepsByFile.get(skim.file) ?? []),
    );
    if (check) ledger.statedTotals.push({ file, ...check });
  }
}

function compactionsOf(skims: readonly Skim[]): string[] {
  return [...new Set(skims.flatMap(({ compactionUuids }) => compactionUuids))];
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
