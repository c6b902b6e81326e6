import {
  asObject,
  asString,
  type Block,
  hasGap,
  type History,
  historyFold,
  type HistoryNode,
  isToolResult,
  isTurnScoped,
  partsOf,
  splitGap,
} from '../../transcript';
import type { TokenMeter } from '../meter';
import type { Model } from '../model';
import { NO_TOKENS, ORIGIN, place, type Size, type Slot, type SlotContent } from '../slot';
import { FRAMINGS } from './counting/framing';
import { jointTokens } from './counting/measure';

/** How far a history has been laid out. The API merges neighbouring messages of one role, so `run` spans them. */
export interface Cursor {
  slot: Slot;
  /** The latest compaction block. The model reads nothing between the head and it. */
  compaction: Slot | null;
  hasAnyCall: boolean;
  runRole: string | null;
  runCallCount: number;
  runFirstCall: Block | null;
  runLastBlock: Block | null;
}

/** Spelt out, since a spread here is the slowest line of a replay. */
function copyOf({ slot, compaction, hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock }: Cursor): Cursor {
  return { slot, compaction, hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock };
}

const isCall = (block: Block): boolean => block.type.endsWith('tool_use');

/** Lays out histories after one head. */
export function createMessageLayout(
  head: Slot,
  tools: readonly Block[],
  model: Model,
  meter: TokenMeter,
): (history: History) => Cursor {
  const framing = FRAMINGS[model.framing];
  const start: Cursor = {
    slot: head,
    compaction: null,
    hasAnyCall: false,
    runRole: null,
    runCallCount: 0,
    runFirstCall: null,
    runLastBlock: null,
  };
  const nameTokens = (call: Block | null): number => meter.counter.count(asString(call?.data.name) ?? '', model.family);

  function openRun(cursor: Cursor, role: string): number {
    const isFirst = cursor.runRole === null;
    cursor.runRole = role;
    cursor.runCallCount = 0;
    cursor.runFirstCall = cursor.runLastBlock = null;
    if (isFirst) return framing.base - framing.trailer;
    return role === 'assistant' ? 0 : framing.laterUserMessage;
  }

  function callFraming(cursor: Cursor, call: Block): number {
    const once = cursor.hasAnyCall ? 0 : framing.anyCall;
    cursor.hasAnyCall = true;
    cursor.runFirstCall ??= call;
    if (++cursor.runCallCount === 1) return framing.messageWithCalls + once;
    // With several calls, each result is labelled with its tool's name.
    const opening =
      cursor.runCallCount === 2 ? framing.secondCall + nameTokens(cursor.runFirstCall) : framing.furtherCall;
    return opening + nameTokens(call);
  }

  function blockFraming(cursor: Cursor, block: Block): number {
    const last = cursor.runLastBlock;
    if (isCall(block)) return callFraming(cursor, block);
    if (block.type !== 'text') return loadedToolTokens(block);
    if (last?.type === 'text') return jointTokens(last, block, model, meter.counter, 'message');
    return last && isToolResult(last) ? framing.textAfterResults : 0;
  }

  /** A deferred tool is billed from where a reference brings it in. */
  function loadedToolTokens({ data }: Block): number {
    if (tools.length === 0 || (data.type !== 'tool_addition' && typeof data.content !== 'object')) return 0;
    const references = [
      asObject(data.tool),
      ...partsOf(data),
      ...partsOf({ content: asObject(data.content).tool_references }),
    ];
    const names = references.filter(({ type }) => type === 'tool_reference').map((part) => part.tool_name ?? part.name);
    const loaded = tools.filter((tool) => tool.data.defer_loading === true && names.includes(tool.data.name));
    return loaded.reduce((sum, tool) => sum + meter.sizeOf(tool, model).tokens, 0);
  }

  function sizeIn(cursor: Cursor, block: Block, role: string): Size {
    const own = meter.sizeOf(block, model);
    const added = (role === cursor.runRole ? 0 : openRun(cursor, role)) + blockFraming(cursor, block);
    cursor.runLastBlock = block;
    return added === 0 ? own : { tokens: Math.max(0, own.tokens + added), caveat: own.caveat };
  }

  function layOut(before: Cursor, { message, length }: HistoryNode): Cursor {
    const { role, blocks } = message;
    let cursor = copyOf(before);
    for (let blockIndex = 0; blockIndex < blocks.length; blockIndex++) {
      let block = blocks[blockIndex] as Block;
      if (hasGap(block) && !block.isUnread) {
        const { gap, shown } = splitGap(block);
        const size = meter.sizeOf(gap, model);
        cursor.slot = place(cursor.slot, {
          block: gap,
          section: 'messages',
          role,
          messageIndex: length - 1,
          blockIndex: -1,
          isKeyed: false,
          size,
        });
        block = shown;
      }
      const previous = cursor.slot;
      const restarts = block.type === 'compaction' && typeof block.data.content === 'string';
      if (restarts) cursor = copyOf(start);
      const size = block.isUnread ? NO_TOKENS : sizeIn(cursor, block, role);
      const isKeyed = !block.isUnread && !isTurnScoped(message);
      const content: SlotContent = {
        block,
        section: 'messages',
        role,
        messageIndex: length - 1,
        blockIndex,
        isKeyed,
        size,
      };
      cursor.slot = place(previous, content, cursor.slot);
      if (restarts) cursor.compaction = cursor.slot;
    }
    return cursor;
  }

  return historyFold(start, layOut);
}

/** Lays out histories with nothing before them. */
export function createBareLayout(model: Model, meter: TokenMeter): (history: History) => Slot {
  const layOut = createMessageLayout(ORIGIN, [], model, meter);
  return (history) => layOut(history).slot;
}
