import { CLAUDE_CODE } from '../readers/logs/claude-code/client';
import type { Engine } from '../engine';
import type { LineTree } from '../readers/logs/claude-code/line-tree';
import { type ClaudeCodeSkim, laterReply, type SkimmedCall } from '../readers/logs/claude-code/skim';
import { parseTimestamp } from '../readers/timestamp';
import { EMPTY_REQUEST, MAIN_THREAD, promptTokens, type Request } from '../transcript';
import type { Work } from '../work';
import { remembered } from '../remembered';
import { Stepper } from '../stepper/stepper';
import type { ConversationRow, Ledger } from './ledger';

type Start = SkimmedCall['start'];

interface Conversation {
  /** Tells it from the conversations of the same name in other files. */
  readonly thread: string;
  readonly row: ConversationRow;
}

interface Log {
  /** When its last call started. */
  readonly endMs: number;
  readonly promptByThread: ReadonlyMap<string, string>;
}

/** Claude Code logs as one traffic: a resumed conversation repeats the replies of the file that it goes on from. */
export class SkimmedLogs {
  private readonly byReplyId = new Map<string, SkimmedCall>();
  private readonly trees: LineTree<never>[] = [];
  private readonly logs = new Map<string, Log>();
  private readonly conversations = new Map<string, Map<string, Conversation>>();
  private readonly requests = new Map<string | null, Request>();

  constructor(
    private readonly engine: Engine,
    private readonly ledger: Ledger,
  ) {}

  add({ file, byReplyId, tree, logLabels, endMs }: ClaudeCodeSkim): void {
    this.trees.push(tree);
    this.logs.set(file, { endMs, promptByThread: logLabels.promptByThread });
    this.ledger.labelsByFile.set(
      file,
      logLabels.labels((uuid) => tree.placeOf(uuid) !== undefined),
    );
    for (const [id, copy] of byReplyId) {
      const known = this.byReplyId.get(id);
      const [home, other] = known && this.isAtHome(known, copy) ? [known, copy] : [copy, known];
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

  /**
   * Whether a call that is in two logs belongs to the log of `known`. It belongs to the one that shows more of it, or
   * else to the one that ended first, since the other resumed that one.
   */
  private isAtHome(known: SkimmedCall, copy: SkimmedCall): boolean {
    const endMsOf = ({ file }: SkimmedCall): number => this.logs.get(file)?.endMs ?? 0;
    return (rankOf(known) - rankOf(copy) || endMsOf(copy) - endMsOf(known)) >= 0;
  }

  private step(stepper: Stepper, skimmed: SkimmedCall, start: Start, index: number): void {
    const { file, model, reply } = skimmed;
    const { timeMs, continues, isNested, followsCompaction, toolChange } = start;
    const { thread, row } = this.conversationOf(skimmed, start);
    const request = this.requestTo(model);
    const call = {
      request,
      known: 'usage',
      client: CLAUDE_CODE,
      timeMs,
      thread,
      continues,
      reply,
      isNested,
      followsCompaction,
      toolChange,
    } as const;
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

  private conversationOf(skimmed: SkimmedCall, start: Start): Conversation {
    const { file } = skimmed;
    const name = start.thread ?? MAIN_THREAD;
    const byName = remembered(this.conversations, file, () => new Map<string, Conversation>());
    return remembered(byName, name, () => {
      const row =
        name === MAIN_THREAD
          ? { title: this.ledger.labelsByFile.get(file)?.title, inherits: this.inheritanceOf(skimmed, start) }
          : { title: this.logs.get(file)?.promptByThread.get(name), isNested: start.isNested };
      return { thread: `${file}\n${name}`, row: { file, name, ...row } };
    });
  }

  /** `first` is the first call that is at home in its log. */
  private inheritanceOf(first: SkimmedCall, { continues }: Start): ConversationRow['inherits'] {
    const parent = this.byReplyId.get(continues ?? '');
    if (!parent) return first.missingUuid === undefined ? undefined : {};
    const { file, reply } = parent;
    const title = this.ledger.labelsByFile.get(file)?.title;
    const tokens = reply.bill && promptTokens(reply.bill.context);
    return file === first.file ? undefined : { file, title, tokens, isRepeated: first.missingUuid === undefined };
  }

  private requestTo(model: string | null): Request {
    return remembered(this.requests, model, () => ({ ...EMPTY_REQUEST, model }));
  }
}

/** Higher for a copy that shows more: in the call's own log rather than its parent's, and with the line before it. */
function rankOf({ start, missingUuid }: SkimmedCall): number {
  return (start.isNested ? 0 : 2) + (missingUuid === undefined ? 1 : 0);
}
