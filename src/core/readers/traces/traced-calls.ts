import { remembered } from '../../remembered';
import {
  append,
  type Bill,
  type Block,
  type Call,
  conversationsOf,
  type Hash,
  hashValue,
  type History,
  type HistoryNode,
  MAIN_THREAD,
  messagesOf,
  type Source,
  withMarker,
  withoutMarkers,
} from '../../transcript';
import { readTool } from '../dialects/openai-chat';
import type { Item } from '../json/embedded-json';
import { fieldOf, objectIn } from '../json/items';
import { ReadError } from '../read-error';
import { blocksOf, isToolDefinition, messagesIn, parsed, requestOf, toolsIn } from './messages';
import { type SessionFacts, Sessions } from './sessions';

/** A span that may be a call to a model. Its messages may be in any shape. */
export interface TracedCall {
  readonly source: Source;
  readonly model: string | undefined;
  readonly timeMs: number | null;
  readonly bill: Bill | undefined;
  readonly replyId?: string;
  readonly sessionFacts?: SessionFacts;
  readonly system?: Item;
  readonly tools?: Item;
  readonly input: readonly Item[];
  readonly output: readonly Item[];
}

export interface Span {
  readonly id: unknown;
  readonly parentId: unknown;
  /** Undefined for a span that is no call, which still ties its children to its parent. */
  readonly call: TracedCall | undefined;
}

/** Real traces are a few levels deep. The limit keeps a long chain of spans from taking quadratic time. */
const MOST_LEVELS = 200;

/**
 * A parent repeats or sums the usage of its children, so only the innermost calls count. What a wrapper recorded of its
 * one call fills in what that call lacks. A call without usage counts only if none around it has any.
 */
export function innermostOf(spans: readonly Span[]): TracedCall[] {
  const byId = new Map<unknown, Span>(spans.map((span) => [span.id ?? span, span]));
  const ancestorsOf = (span: Span): Span[] => {
    const found = new Set([span]);
    let next = byId.get(span.parentId);
    while (next && !found.has(next) && found.size < MOST_LEVELS) {
      found.add(next);
      next = byId.get(next.parentId);
    }
    return [...found].slice(1);
  };
  const calling = [...byId.values()].filter(({ call }) => call);
  const aboveBilled = new Set(calling.filter(({ call }) => call?.bill).flatMap(ancestorsOf));
  const aboveAny = new Set(calling.flatMap(ancestorsOf));
  return calling.flatMap((span) => {
    const [{ call }, ancestors] = [span, ancestorsOf(span)];
    const isCounted = call?.bill
      ? !aboveBilled.has(span)
      : !aboveAny.has(span) && !ancestors.some((outer) => outer.call?.bill && !aboveBilled.has(outer));
    if (!call || !isCounted) return [];
    const sameUsage = (other: TracedCall | undefined): boolean =>
      hashValue(other?.bill?.usage) === hashValue(call.bill?.usage);
    const wrapper = ancestors.find((outer) => sameUsage(outer.call))?.call;
    const hasInput = call.input.some(({ value }) => value);
    return wrapper && !hasInput ? { ...wrapper, timeMs: call.timeMs, model: call.model ?? wrapper.model } : call;
  });
}

/** In the order in which they started, each with its conversation. `name` names the file to the user. */
export function callsOfTrace(traced: readonly TracedCall[], name: string): Call[] {
  const [shared, sessions] = [new SharedParts(), new Sessions()];
  const calls = traced
    .toSorted((a, b) => (a.timeMs ?? 0) - (b.timeMs ?? 0))
    .map((call) => (call.sessionFacts ? sessions.place(callOf(call, shared), call.sessionFacts) : callOf(call, shared)))
    .filter(({ known, reply }) => known !== 'usage' || reply?.bill);
  if (calls.length === 0)
    throw new ReadError('not-a-transcript', `This ${name} holds no call to a model with usage or messages.`);
  const threads: string[] = [];
  conversationsOf(calls).forEach((indexes, rank) => {
    for (const index of indexes) threads[index] = rank === 0 ? MAIN_THREAD : `conversation ${rank}`;
  });
  return calls.map((call, index) => ({ ...call, thread: call.thread ?? threads[index] }));
}

function callOf(
  { source, model, timeMs, bill, replyId, system, tools, input, output }: TracedCall,
  shared: SharedParts,
): Call {
  // Where the input is a whole body, its system prompt and tools are in it.
  const body = parsed(input[0] ?? { value: undefined, source });
  const sent = input.flatMap((item) => messagesIn(item, 'user'));
  const request = requestOf(
    sent.filter((message) => !isToolDefinition(message)),
    source,
  );
  const listed = sent.filter(isToolDefinition).flatMap((message) => readTool(objectIn(message, 'content')));
  const instructions = blocksOf(messagesIn(system?.value ? system : fieldOf(body, 'system'), 'system'), source);
  const blocks = blocksOf(
    output.flatMap((item) => messagesIn(item, 'assistant')),
    source,
  );
  return {
    request: {
      ...request,
      model: model ?? null,
      params: {},
      tools: shared.blocks([...toolsIn(tools?.value ? tools : fieldOf(body, 'tools')), ...listed]),
      system: shared.blocks(request.system.length > 0 ? request.system : instructions),
      history: shared.history(request.history),
    },
    known: request.history ? 'messages' : 'usage',
    timeMs,
    reply: {
      id: replyId ?? null,
      bill,
      message: blocks.length > 0 ? { role: 'assistant', blocks, source } : undefined,
    },
  };
}

/** Each span repeats the conversation so far. This keeps one copy of it, without the markers, which a trace need not show. */
class SharedParts {
  private readonly nodes = new Map<Hash, HistoryNode>();
  private readonly lists = new Map<Hash, readonly Block[]>();

  history(history: History): History {
    return messagesOf(history).reduce<History>((parent, message) => {
      const node = append(parent, withoutMarkers(message));
      return remembered(this.nodes, node.hash, () => node);
    }, null);
  }

  blocks(blocks: readonly Block[]): readonly Block[] {
    const key = hashValue(blocks.map(({ hash }) => hash));
    return remembered(this.lists, key, () => blocks.map((block) => withMarker(block, undefined)));
  }
}
