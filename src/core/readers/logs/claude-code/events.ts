import {
  append,
  type Block,
  type Call,
  callIdOf,
  EMPTY_REQUEST,
  type History,
  historyMap,
  isToolCall,
  isToolResult,
  mapBlocks,
  type Message,
  type Reply,
  reviseBlock,
  type Source,
} from '../../../transcript';
import { ApiRequests, completed } from './api-requests';

/** A Claude Code log is a tree of lines. Events are that tree with each reply's lines and tool results put together. */
export type LogEvent = PromptEvent | ReplyEvent | CompactionEvent | ClearingEvent;

interface EventBase {
  readonly before: LogEvent | null;
  /** The `history` after this event, remembered with the one before it. It is cleared when the event changes. */
  made?: { readonly from: History; readonly history: History };
}

interface PromptEvent extends EventBase {
  readonly kind: 'prompt';
  readonly message: Message;
}

export interface ReplyEvent extends EventBase {
  readonly kind: 'reply';
  readonly source: Source;
  readonly place: Omit<Call, 'request' | 'known'>;
  /** Null for a message that Claude Code made up itself, which was no call. */
  readonly model: string | null;
  readonly blocks: Block[];
  /** By tool call id. */
  readonly results: Map<string, Block>;
  reply: Reply;
  /** The id of its `api-request` line. */
  requestRef?: unknown;
  /** Kept from one reading to the next, so that whoever follows a growing log can tell what is new. */
  sent?: { readonly from: History; readonly reference: unknown; readonly call: Call; answered?: Call };
}

interface CompactionEvent extends EventBase {
  readonly kind: 'compaction';
}

interface ClearingEvent extends EventBase {
  readonly kind: 'clearing';
  readonly callIds: ReadonlySet<unknown>;
}

/** Every reply was billed, on an abandoned branch too; its context is its ancestors alone. */
export function callsOfEvents(events: readonly LogEvent[], apiRequests: ApiRequests): Call[] {
  const calls: Call[] = [];
  for (const event of events) {
    const from = event.before?.made?.history ?? null;
    if (event.kind === 'reply' && event.model !== null) calls.push(callOfReply(event, from, apiRequests));
    if (event.made?.from !== from) event.made = { from, history: historyAfter(event, from) };
  }
  return calls;
}

// A new field after an opening spread can give each object a shape of its own in Node.js 20, which slows every later
// pass over the calls. So the request and the reply name theirs first.
function callOfReply(event: ReplyEvent, from: History, apiRequests: ApiRequests): Call {
  const { model, source, place } = event;
  const reference = apiRequests.find(event.requestRef);
  if (event.sent?.from !== from || event.sent.reference !== reference) {
    const call: Call = { ...place, request: { source, ...EMPTY_REQUEST, model, history: from }, known: 'messages' };
    event.sent = { from, reference, call: reference ? completed(call, reference) : call };
  }
  return (event.sent.answered ??= {
    ...event.sent.call,
    reply: { message: { role: 'assistant', blocks: [...event.blocks], source }, ...event.reply },
  });
}

function historyAfter(event: LogEvent, history: History): History {
  switch (event.kind) {
    case 'prompt':
      return append(history, event.message);
    case 'reply':
      return appendExchange(history, event);
    case 'compaction':
      return null;
    case 'clearing':
      return clearResults(history, event.callIds);
  }
}

function appendExchange(history: History, { blocks, results, source, model }: ReplyEvent): History {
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
