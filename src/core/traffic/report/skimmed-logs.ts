import type { Engine } from '../../engine';
import { LineTree } from '../../readers/logs/claude-code/line-tree';
import { ClaudeCodeSkim, type SkimmedCall, withLaterReply } from '../../readers/logs/claude-code/skim';
import { parseTimestamp } from '../../readers/timestamp';
import { type Call, MAIN_THREAD } from '../../transcript';
import type { Work } from '../../work';
import { Stepper } from '../stepper';
import { type ConversationRow, Ledger } from './ledger';

interface Filed extends SkimmedCall {
  readonly file: string;
}

/** Claude Code logs as one traffic: a resumed conversation repeats the replies of the file that it goes on from. */
export class SkimmedLogs {
  private readonly byReplyId = new Map<string, Filed>();
  private readonly trees: LineTree<never>[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly ledger: Ledger,
  ) {}

  add(file: string, { byReplyId, tree }: ClaudeCodeSkim): void {
    this.trees.push(tree);
    for (const [id, skimmed] of byReplyId) {
      const known = this.byReplyId.get(id);
      const copy = { ...skimmed, file };
      // A call is at home in the log that shows the most of it.
      const [home, other] = known && rankOf(known) >= rankOf(copy) ? [known, copy] : [copy, known];
      this.byReplyId.set(id, other ? { ...home, call: withLaterReply(home.call, other.call.reply) } : home);
    }
  }

  *close(): Work<void> {
    const stepper = new Stepper(this.engine);
    const rows = new Map<string, ConversationRow>();
    const done = new Set<Filed>();
    for (const last of this.byReplyId.values()) {
      // A parent comes before its call, whichever file it is in.
      const chain = new Map<Filed, Call>();
      for (let filed: Filed | undefined = last; filed && !done.has(filed) && !chain.has(filed);) {
        const call = this.joined(filed);
        chain.set(filed, call);
        filed = this.byReplyId.get(call.continues ?? '');
      }
      for (const [filed, call] of [...chain].reverse()) {
        const { file } = filed;
        const thread = `${file}\n${call.thread}`;
        const row = rows.get(thread) ?? { file, name: call.thread ?? MAIN_THREAD };
        rows.set(thread, row);
        const step = stepper.stepUsage({ ...call, thread }, done.size);
        done.add(filed);
        if (this.ledger.claim(call)) this.ledger.book(step, file, row, this.engine.catalogue);
      }
      yield done.size / this.byReplyId.size;
    }
  }

  /** The call with what it inherits from a line in another file. */
  private joined({ call, missingUuid, lacksPrompt }: Filed): Call {
    const place =
      missingUuid === undefined ? undefined : this.trees.map((tree) => tree.placeOf(missingUuid)).find(Boolean);
    if (!place) return call;
    return {
      ...call,
      continues: place.replyId,
      timeMs: (lacksPrompt ? parseTimestamp(place.timestamp) : null) ?? call.timeMs,
      followsCompaction: call.followsCompaction || place.followsCompaction || undefined,
    };
  }
}

function rankOf({ call, missingUuid }: SkimmedCall): number {
  return (call.isNested ? 0 : 2) + (missingUuid === undefined ? 1 : 0);
}
