import {
  append,
  type Bill,
  type Block,
  type Call,
  callIdOf,
  createBlock,
  EMPTY_REQUEST,
  type History,
  isToolCall,
  isToolResult,
  MAIN_THREAD,
  type Source,
  textBlock,
  textOf,
  withMarker,
} from '../../transcript';
import { spreadOver } from '../dialects/counts';
import { ORPHAN_NOTE } from './parts';
import { type BilledApart, callApart } from './call-apart';

export interface LoggedReply {
  readonly blocks: readonly Block[];
  readonly source: Source;
  readonly id?: string;
  readonly bill?: Bill;
  readonly copyKey?: number;
  readonly startMs?: number | null;
  /** Most logs stamp a reply when it ends. The call then started when its prompt was written. */
  readonly endMs?: number | null;
}

/**
 * A program's own record of one conversation, turned into calls. Such a record leaves out what the program added when
 * sending, so a missing prompt or tool result gets a stand-in, and every request is one that the API would take.
 */
export class LoggedConversation {
  model: string | null = null;
  tools: readonly Block[] = [];
  system: readonly Block[] = [];
  settings: Call['loggedSettings'];
  /** Set it to go on from an earlier point. */
  history: History = null;
  private promptMs: number | null = null;
  private followsCompaction = false;
  private followsRewrite = false;
  /** After a rewrite, the messages may no longer show which call the next one goes on from. */
  private latestReplyId: string | undefined;
  /** The results of one reply may come a message each, and need not all be gone through for the next. */
  private unanswered?: { readonly history: History; readonly open: Set<string | undefined> };

  /** The conversations of one file share `calls`, which keeps them in file order. */
  constructor(
    readonly calls: Call[] = [],
    private readonly thread = MAIN_THREAD,
  ) {}

  /** Adds what the user or the tools said. */
  prompt(blocks: readonly Block[], source: Source, timeMs: number | null = null): void {
    if (blocks.length === 0) return;
    this.promptMs = timeMs;
    const open = this.openCalls();
    const [results, others]: [Block[], Block[]] = [[], []];
    for (const block of blocks.map((marked) => withMarker(marked, undefined))) {
      if (!isToolResult(block)) others.push(block);
      else if (open.delete(callIdOf(block))) results.push(block);
      else others.push(textBlock(textOf(block) || '[empty]', { source: block.source, note: ORPHAN_NOTE }));
    }
    const missing = others.length > 0 ? [...open].map(missingResult) : [];
    this.history = append(this.history, { role: 'user', blocks: [...results, ...missing, ...others], source });
    this.unanswered = others.length === 0 ? { history: this.history, open } : undefined;
  }

  /** Adds a reply, and the call that it answers. */
  reply({ blocks, source, id, bill, copyKey, startMs, endMs }: LoggedReply): void {
    this.completePrompt(source);
    const { model, tools, system, history, thread } = this;
    this.calls.push({
      request: { ...EMPTY_REQUEST, model, tools, system, history, source },
      known: 'messages',
      timeMs: startMs ?? this.promptMs ?? endMs ?? null,
      thread,
      ...(copyKey !== undefined && { copyKey }),
      ...(this.settings && { loggedSettings: this.settings }),
      reply: { id: id ?? null, bill, message: blocks.length > 0 ? { role: 'assistant', blocks, source } : undefined },
      ...(this.followsCompaction && { followsCompaction: true }),
      ...(this.followsRewrite && { followsRewrite: true, continues: this.latestReplyId }),
    });
    this.followsCompaction = false;
    this.followsRewrite = false;
    this.latestReplyId = id;
    this.promptMs = null;
    this.recall(blocks, source);
  }

  /** Adds words of the model's that were no call here, such as those copied from an earlier conversation. */
  recall(blocks: readonly Block[], source: Source): void {
    if (blocks.length === 0) return;
    this.completePrompt(source);
    this.history = append(this.history, { role: 'assistant', blocks, source, writtenBy: this.model ?? undefined });
  }

  /** Adds a call that is no part of the conversation. */
  billApart(billed: Omit<BilledApart, 'model'>, model = this.model): void {
    this.calls.push(callApart({ ...billed, model }));
  }

  /** The client changed earlier messages. */
  rewrite(history: History): void {
    this.history = history;
    this.followsRewrite = true;
  }

  /** The client compacted: what is added next is the whole history. */
  restart(): void {
    this.history = null;
    this.followsCompaction = true;
  }

  /** For a run that records only its total: the calls from `firstIndex` on become one, which bears all of it. */
  billTogether(bill: Bill, source: Source, firstIndex = 0, callCount = this.calls.length - firstIndex): void {
    if (this.calls.length === firstIndex) this.reply({ blocks: [], source });
    const last = this.calls.splice(firstIndex).at(-1) as Call;
    this.calls.push({ ...last, reply: { id: null, ...last.reply, bill: spreadOver(callCount, bill) } });
  }

  private openCalls(): Set<string | undefined> {
    return this.unanswered?.history === this.history ? this.unanswered.open : openCallsOf(this.history);
  }

  private completePrompt(source: Source): void {
    const blocks = [...this.openCalls()].map(missingResult);
    if (blocks.length === 0 && this.history?.message.role !== 'user')
      blocks.push(textBlock('[Not in the log: a prompt]', { type: 'opaque' }));
    if (blocks.length > 0) this.history = append(this.history, { role: 'user', blocks, source });
  }
}

function missingResult(id: string | undefined): Block {
  return createBlock({ type: 'tool_result', tool_use_id: id, content: '[Not in the log: a result]' });
}

/** The ids of the last reply's tool calls that have no result yet. */
function openCallsOf(history: History): Set<string | undefined> {
  const answered = new Set<string | undefined>();
  let node = history;
  for (; node?.message.blocks.every(isToolResult); node = node.parent) {
    for (const block of node.message.blocks) answered.add(callIdOf(block));
  }
  const calls = node?.message.role === 'assistant' ? node.message.blocks.filter(isToolCall) : [];
  return new Set(calls.map(callIdOf).filter((id) => !answered.has(id)));
}
