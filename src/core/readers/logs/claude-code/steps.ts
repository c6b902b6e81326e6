import {
  append,
  type Block,
  callIdOf,
  EMPTY_REQUEST,
  type History,
  historyMap,
  isToolCall,
  isToolResult,
  mapBlocks,
  type Message,
  type Reply,
  type Request,
  reviseBlock,
  type Source,
} from '../../../transcript';

/** A Claude Code log is a tree of lines. Steps are that tree with each reply's lines and tool results put together. */
export type Step = PromptStep | ReplyStep | CompactionStep | ClearingStep;

interface StepBase {
  readonly before: Step | null;
  readonly thread: string;
}

export interface PromptStep extends StepBase {
  readonly kind: 'prompt';
  readonly message: Message;
}

export interface ReplyStep extends StepBase {
  readonly kind: 'reply';
  readonly source: Source;
  readonly timeMs: number | null;
  /** Null for a message that Claude Code made up itself, which was no request. */
  readonly model: string | null;
  readonly isNested: boolean;
  readonly blocks: Block[];
  /** By call id. */
  readonly results: Map<string, Block>;
  reply: Reply;
  /** The id of its `api-request` line. */
  requestRef?: unknown;
}

export interface CompactionStep extends StepBase {
  readonly kind: 'compaction';
}

export interface ClearingStep extends StepBase {
  readonly kind: 'clearing';
  readonly callIds: ReadonlySet<unknown>;
}

interface Context {
  readonly history: History;
  readonly followsCompaction: boolean;
}

const EMPTY_CONTEXT: Context = { history: null, followsCompaction: false };

/** Every reply was billed, on an abandoned branch too; its context is its ancestors alone. */
export function requestsOf(
  steps: readonly Step[],
  complete: (request: Request, reference: unknown) => Request,
): Request[] {
  const contexts = new Map<Step | null, Context>();
  const requests: Request[] = [];
  for (const step of steps) {
    const context = contexts.get(step.before) ?? EMPTY_CONTEXT;
    if (step.kind === 'reply' && step.model !== null)
      requests.push(complete(requestOf(step, context), step.requestRef));
    contexts.set(step, contextAfter(step, context));
  }
  return requests;
}

function requestOf(step: ReplyStep, { history, followsCompaction }: Context): Request {
  const { model, thread, timeMs, source } = step;
  return {
    ...EMPTY_REQUEST,
    model,
    thread,
    timeMs,
    source,
    history,
    reply: { ...step.reply, message: { role: 'assistant', blocks: [...step.blocks], source } },
    isPartial: true,
    ...(step.isNested && { isNested: true }),
    ...(followsCompaction && { followsCompaction: true }),
  };
}

function contextAfter(step: Step, context: Context): Context {
  switch (step.kind) {
    case 'prompt':
      return { ...context, history: append(context.history, step.message) };
    case 'reply':
      return {
        history: appendExchange(context.history, step),
        followsCompaction: step.model === null && context.followsCompaction,
      };
    case 'compaction':
      return { history: null, followsCompaction: true };
    case 'clearing':
      return { history: clearResults(context.history, step.callIds), followsCompaction: true };
  }
}

function appendExchange(history: History, { blocks, results, source, model }: ReplyStep): History {
  // A call that was interrupted has no result, and Claude Code cannot have sent it back without one.
  const sent = blocks.filter((block) => !isToolCall(block) || results.has(callIdOf(block) ?? ''));
  if (sent.length === 0) return history;
  const answered = append(history, { role: 'assistant', blocks: sent, source, writtenBy: model ?? undefined });
  const resultBlocks = [...results.values()];
  const [first] = resultBlocks;
  return first ? append(answered, { role: 'user', blocks: resultBlocks, source: first.source }) : answered;
}

function clearResults(history: History, callIds: ReadonlySet<unknown>): History {
  const clear = (block: Block): Block =>
    isToolResult(block) && callIds.has(callIdOf(block))
      ? reviseBlock(block, { ...block.data, content: '[cleared]' }, 'cleared by Claude Code')
      : block;
  return historyMap((message) => mapBlocks(message, clear))(history);
}
