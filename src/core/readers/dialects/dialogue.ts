import { USUAL_MARKERS } from '../../providers/registry';
import {
  append,
  type Bill,
  type Block,
  type Call,
  EMPTY_REQUEST,
  type History,
  historyMap,
  type JsonObject,
  MAIN_THREAD,
  messagesOf,
  type Request,
  type Source,
  unsentCall,
  withoutMarkers,
  withRequest,
} from '../../transcript';

export interface BilledReply {
  readonly id?: string;
  readonly bill: Bill;
  readonly source: Source;
  readonly facts?: Pick<Call, 'copyKey' | 'loggedSettings'>;
}

/**
 * Turns another format's messages, given in order, into calls. It keeps them as they are written, so that the rules can
 * find their faults. For an agent's log that leaves parts out, use `LoggedConversation`, which fills them in.
 */
export class Dialogue {
  model: string | null = null;
  tools: readonly Block[] = [];
  system: readonly Block[] = [];
  betas: readonly string[] = [];
  private history: History = null;
  private timeMs: number | null = null;
  private followsCompaction = false;
  /** What the reply that is being read answers, and what it has said so far. */
  private answering?: { history: History; timeMs: number | null; blocks: Block[] };
  private readonly billed: Call[] = [];

  /** Any role that is not the model's or an opening system prompt is the user's, as tool results are. */
  add(role: string, blocks: readonly Block[], source: Source, timeMs: number | null = null): void {
    if (role === 'assistant') {
      this.answering ??= { history: this.history, timeMs: this.timeMs ?? timeMs, blocks: [] };
      for (const block of blocks) this.answering.blocks.push(block);
    } else this.timeMs = timeMs;
    if (blocks.length === 0) return;
    if (!this.history && (role === 'system' || role === 'developer')) this.system = [...this.system, ...blocks];
    else this.history = append(this.history, { role: role === 'assistant' ? role : 'user', blocks, source });
  }

  /** Closes the reply that was added last. With usage, it makes a request; these formats never show all of one. */
  endReply(reply?: BilledReply): void {
    const { history, timeMs, blocks } = this.answering ?? { history: this.history, timeMs: this.timeMs, blocks: [] };
    this.answering = undefined;
    if (!reply) return;
    const { id = null, bill, source, facts } = reply;
    this.billed.push({
      request: { ...this.body(source), history },
      known: 'messages',
      timeMs,
      thread: MAIN_THREAD,
      ...facts,
      reply: { id, bill, message: blocks.length > 0 ? { role: 'assistant', blocks, source } : undefined },
      ...(this.followsCompaction && { followsCompaction: true }),
    });
    this.followsCompaction = false;
  }

  /** The client compacted: what is added next is the whole history. */
  restart(): void {
    this.history = null;
    this.answering = undefined;
    this.followsCompaction = true;
  }

  /** The billed calls, or without any the whole conversation as one. */
  calls(source: Source, params: JsonObject = {}): Call[] {
    const last = this.billed.at(-1);
    if (!last) return [unsentCall({ ...this.body(source), params })];
    if (!holdsTooManyMarkers(last.request.history)) return [...this.billed];
    // The API took these calls, so the program moved its markers along, and the file kept every place where one had been.
    const unmarked = historyMap(withoutMarkers);
    return this.billed.map((call) => withRequest(call, { history: unmarked(call.request.history) }));
  }

  private body(source: Source): Request {
    const { model, tools, system, history, betas } = this;
    return { ...EMPTY_REQUEST, model, tools, system, history, betas, source };
  }
}

function holdsTooManyMarkers(history: History): boolean {
  const marked = messagesOf(history).flatMap(({ blocks }) => blocks.filter(({ marker }) => marker?.data));
  return marked.length > USUAL_MARKERS.mostCount;
}

/** Leaves out what a body does not say. */
export function definedOf(params: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(params).filter(([, value]) => value !== undefined && value !== null));
}
