import {
  append,
  type Block,
  type Call,
  chainHash,
  changedBlock,
  createTurns,
  type History,
  historyOf,
  isFromOperator,
  lengthOf,
  MAIN_THREAD,
  mapBlocks,
  markLastMessage,
  type Message,
  messagesOf,
  movingMarker,
  type Request,
  settledHistoryOf,
  textOf,
  withoutMarkers,
  withRequest,
} from '../../transcript';
import { prepareTraffic, type Traffic } from '../../traffic/traffic';
import { createClientWindow } from './client-window';

export const MOST_PROJECTED_TURNS = 10_000;
export const TOO_SHORT_TEXT = 'A projection needs a conversation of at least two requests.';

interface ProjectionOptions {
  /** The calls of the conversation to lengthen, if it is not the main one. */
  readonly indexes?: readonly number[];
  /** Words that were said once and must stay so. An exchange that holds any is repeated only if all do. */
  readonly saidOnce?: readonly string[];
}

/**
 * Lengthens a conversation to `turnCount` turns by repeating its own exchanges, with their pauses and their changes to the
 * system prompt, in the application's own window. The opening request is not repeated: it usually holds the task or a
 * document, and is larger than the rest.
 */
export function project(
  traffic: Traffic,
  turnCount: number,
  { indexes = traffic.main, saidOnce = [] }: ProjectionOptions = {},
): Traffic {
  const calls = lengthenedCalls(traffic, turnCount, indexes, saidOnce);
  const projected = prepareTraffic({ ...traffic.analysis.transcript, kind: 'log', calls }, traffic.engine);
  return { ...projected, unlogged: indexes.map((index) => traffic.unlogged[index]), projectedFrom: indexes.length };
}

/** Keeps the calls at `kept` as they happened, and lengthens each of `conversations`, which are among them. */
export function projectAll(
  traffic: Traffic,
  turnCount: number,
  conversations: readonly (readonly number[])[],
  kept: readonly number[],
): Traffic {
  const { transcript } = traffic.analysis;
  const added = conversations.flatMap((indexes) => {
    const { thread, cache, endpoint } = traffic.recorded[indexes.at(-1) as number] as Call;
    const calls = lengthenedCalls(traffic, turnCount, indexes, []);
    return calls.slice(indexes.length).map((call) => ({ ...call, thread, cache, endpoint }));
  });
  const calls = [...kept.map((index) => transcript.calls[index] as Call), ...added];
  const projected = prepareTraffic({ ...transcript, calls }, traffic.engine);
  return added.length > 0 ? { ...projected, projectedFrom: kept.length } : projected;
}

/** Whether a conversation has an exchange to repeat. */
export function canLengthen({ untrimmed }: Traffic, indexes: readonly number[]): boolean {
  return exchangesOf(indexes.map((index) => untrimmed[index] as Call)).length > 0;
}

function lengthenedCalls(
  traffic: Traffic,
  turnCount: number,
  indexes: readonly number[],
  saidOnce: readonly string[],
): Call[] {
  if (turnCount > MOST_PROJECTED_TURNS)
    throw new RangeError(`A projection can have at most ${MOST_PROJECTED_TURNS} turns.`);
  const windowed = createClientWindow(traffic, indexes.at(-1) ?? -1);
  // Already sized from usage, which must not happen twice.
  const calls = indexes.flatMap((index): Call[] => {
    const call = traffic[windowed ? 'recorded' : 'untrimmed'][index];
    return call
      ? [{ request: call.request, known: 'body', timeMs: call.timeMs, isBatch: call.isBatch, thread: MAIN_THREAD }]
      : [];
  });
  const last = traffic.untrimmed[indexes.at(-1) ?? -1];
  const all = exchangesOf(indexes.flatMap((index) => traffic.untrimmed[index] ?? []));
  const repeatable = all.filter(({ messages }) =>
    messages.every(({ blocks }) => blocks.every((block) => !saidOnce.some((words) => textOf(block).includes(words)))),
  );
  const exchanges = repeatable.length > 0 ? repeatable : all;
  if (!last || exchanges.length === 0) throw new RangeError(TOO_SHORT_TEXT);

  const turns = createTurns();
  const settled = settledHistoryOf(last.request.history);
  const marker = movingMarker(settled);
  let { timeMs } = last;
  let history = historyOf(messagesOf(settled).map(withoutMarkers));
  for (let added = 0; turns.count(history) < turnCount && added < MOST_PROJECTED_TURNS; added++) {
    const { messages, gapMs, late, head } = exchanges[added % exchanges.length] as Exchange;
    history = messages.reduce<History>(
      (before, message) =>
        append(
          before,
          mapBlocks(message, (block) => distinctCopy(block, added)),
        ),
      history,
    );
    timeMs = timeMs === null ? null : timeMs + gapMs;
    const sent = windowed?.(history) ?? history;
    calls.push({
      ...withRequest(calls.at(-1) as Call, {
        ...(head && {
          tools: head.tools,
          system: head.system.map((block) => (head.changed.has(block) ? distinctCopy(block, added) : block)),
        }),
        history: historyOf(late, marker ? markLastMessage(sent, marker) : sent),
      }),
      timeMs,
    });
  }
  return calls;
}

interface Exchange {
  readonly messages: readonly Message[];
  readonly gapMs: number;
  /** The system messages that end its request, and that the next one leaves out. */
  readonly late: readonly Message[];
  /** Set if its request changed the tools or the system prompt, with the system blocks that were new in it. */
  readonly head?: Pick<Request, 'tools' | 'system'> & { readonly changed: ReadonlySet<Block> };
}

/** An agent's log shows too little of its system prompt to say what changes in it. */
function changedHeadOf({ request: earlier }: Call, { request: { tools, system }, client }: Call): Exchange['head'] {
  const hashesOf = (blocks: readonly Block[]): string => blocks.map(({ hash }) => hash).join();
  if (client || hashesOf([...tools, ...system]) === hashesOf([...earlier.tools, ...earlier.system])) return undefined;
  const changed = new Set(system.filter((block) => earlier.system.every(({ hash }) => hash !== block.hash)));
  return { tools, system, changed };
}

function exchangesOf(calls: readonly Call[]): Exchange[] {
  const settled = calls.map(({ request }) => settledHistoryOf(request.history));
  return calls.slice(1).flatMap((call, index): Exchange[] => {
    const previous = calls[index] as Call;
    const [earlierLength, own] = [lengthOf(settled[index] ?? null), settled[index + 1] ?? null];
    const messages = messagesOf(own, earlierLength).map(withoutMarkers);
    const isSettled = own === call.request.history;
    const late = isSettled ? [] : messagesOf(call.request.history, earlierLength).filter(isFromOperator);
    const gapMs = Math.max(0, (call.timeMs ?? 0) - (previous.timeMs ?? Infinity));
    return messages[0]?.role === 'assistant' ? [{ messages, gapMs, late, head: changedHeadOf(previous, call) }] : [];
  });
}

/** A real turn is new to the cache, so a copy keeps its text and size but gets a hash and a call id of its own. */
function distinctCopy(block: Block, serial: number): Block {
  const key = ['tool_use_id', 'id'].find((candidate) => typeof block.data[candidate] === 'string');
  const data = key ? { ...block.data, [key]: `${String(block.data[key])}_${serial}` } : block.data;
  return changedBlock(block, { data, hash: chainHash(block.hash, serial + 1) });
}
