import type { Engine } from '../../engine';
import type { LineTree } from '../../readers/logs/claude-code/line-tree';
import { type ClaudeCodeSkim, laterReply, type SkimmedCall } from '../../readers/logs/claude-code/skim';
import { parseTimestamp } from '../../readers/timestamp';
import { EMPTY_REQUEST, MAIN_THREAD, type Request } from '../../transcript';
import type { Work } from '../../work';
import { remembered } from '../../remembered';
import { Stepper } from '../stepper';
import type { ConversationRow, Ledger } from './ledger';

type Start = SkimmedCall['start'];

interface Conversation {
  /** Tells it from the conversations of the same name in other files. */
  readonly thread: string;
  readonly row: ConversationRow;
}

/** Claude Code logs as one traffic: a resumed conversation repeats the replies of the file that it goes on from. */
export class SkimmedLogs {
  private readonly byReplyId = new Map<string, SkimmedCall>();
  private readonly trees: LineTree<never>[] = [];
  private readonly conversations = new Map<string, Map<string, Conversation>>();
  private readonly requests = new Map<string | null, Request>();

  constructor(
    private readonly engine: Engine,
    private readonly ledger: Ledger,
  ) {}

  add({ byReplyId, tree }: ClaudeCodeSkim): void {
    this.trees.push(tree);
    for (const [id, copy] of byReplyId) {
      const known = this.byReplyId.get(id);
      // A call is at home in the log that shows the most of it.
      const [home, other] = known && rankOf(known) >= rankOf(copy) ? [known, copy] : [copy, known];
      if (other) home.reply = laterReply(home.reply, other.reply);
      this.byReplyId.set(id, home);
    }
  }

  *close(): Work<void> {
    const stepper = new Stepper(this.engine);
    const taken = new Set<SkimmedCall>();
    let index = 0;
    for (const last of this.byReplyId.values()) {
      // A parent comes before its call, whichever file it is in.
      const chain: { skimmed: SkimmedCall; start: Start }[] = [];
      for (let skimmed: SkimmedCall | undefined = last; skimmed && !taken.has(skimmed);) {
        const start = this.startOf(skimmed);
        taken.add(skimmed);
        chain.push({ skimmed, start });
        skimmed = this.byReplyId.get(start.continues ?? '');
      }
      for (const { skimmed, start } of chain.reverse()) this.step(stepper, skimmed, start, index++);
      yield index / this.byReplyId.size;
    }
  }

  private step(stepper: Stepper, { file, model, reply }: SkimmedCall, start: Start, index: number): void {
    const { timeMs, continues, isNested, followsCompaction } = start;
    const { thread, row } = this.conversationIn(file, start.thread ?? MAIN_THREAD);
    const request = this.requestTo(model);
    const call = { request, known: 'usage', timeMs, thread, continues, reply, isNested, followsCompaction } as const;
    const step = stepper.stepUsage(call, index);
    if (this.ledger.claim(call)) this.ledger.book(step, file, row, this.engine.catalogue);
  }

  /** With what the call inherits from a line in another file. */
  private startOf({ start, missingUuid, lacksPrompt }: SkimmedCall): Start {
    const place =
      missingUuid === undefined ? undefined : this.trees.map((tree) => tree.placeOf(missingUuid)).find(Boolean);
    if (!place) return start;
    return {
      ...start,
      continues: place.replyId,
      timeMs: (lacksPrompt ? parseTimestamp(place.timestamp) : null) ?? start.timeMs,
      followsCompaction: start.followsCompaction || place.followsCompaction || undefined,
    };
  }

  private conversationIn(file: string, name: string): Conversation {
    const byName = remembered(this.conversations, file, () => new Map<string, Conversation>());
    return remembered(byName, name, () => ({ thread: `${file}\n${name}`, row: { file, name } }));
  }

  private requestTo(model: string | null): Request {
    return remembered(this.requests, model, () => ({ ...EMPTY_REQUEST, model }));
  }
}

function rankOf({ start, missingUuid }: SkimmedCall): number {
  return (start.isNested ? 0 : 2) + (missingUuid === undefined ? 1 : 0);
}
