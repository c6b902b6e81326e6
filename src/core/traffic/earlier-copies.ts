// A backup of a log and a log that was resumed both hold the beginning of another. Only a backup has the other's id too.
import { groupBy } from '../group-by';
import type { Skim } from '../readers/skim';
import type { Log } from './log';

/** The logs that are another log as it stood earlier. Their calls belong to that one. */
export function earlierCopiesAmong(logs: readonly Log[]): Set<Log> {
  const namesakes = [...groupBy(logs, (log) => identityOf(log) ?? log).values()];
  return new Set(namesakes.flatMap((own) => own.filter((log) => own.some((other) => goesOnPast(other, log)))));
}

/** What stays the same as a log grows. A subagent's log has its session's id, but another first call. */
function identityOf({ skim, head: { descent }, startMs }: Log): string | undefined {
  if (!skim) return descent && `${descent.id}\n${startMs}`;
  const [first] = skim.byReplyId.values();
  return first && skim.sessionId && `${skim.sessionId}\n${first.reply.id}`;
}

function goesOnPast(later: Log, earlier: Log): boolean {
  return later.skim && earlier.skim ? holdsMore(later.skim, earlier.skim) : later.endMs > earlier.endMs;
}

function holdsMore({ byReplyId: later }: Skim, { byReplyId: earlier }: Skim): boolean {
  return later.size > earlier.size && [...earlier.keys()].every((id) => later.has(id));
}
