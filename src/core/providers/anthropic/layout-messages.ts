import {
  type Block,
  hasGap,
  type History,
  historyFold,
  type HistoryNode,
  isTurnScoped,
  splitGap,
} from '../../transcript';
import { hiddenSizeOf } from '../hidden-size';
import type { TokenMeter } from '../meter';
import type { Model } from '../model';
import { type HistorySizes, place, type Size, type Slot, type SlotContent } from '../slot';
import { createBlockSizing, NO_RUN, type Run } from './block-sizes';

/** How far a history has been laid out. */
export interface Cursor extends Run {
  slot: Slot;
  /** The latest compaction block. The model reads nothing between the head and it. */
  compaction: Slot | null;
}

/** Spelt out, since a spread here is the slowest line of a replay. */
function cursorAt(slot: Slot, compaction: Slot | null, run: Run): Cursor {
  const { hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock } = run;
  return { hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock, slot, compaction };
}

function restartsAt({ type, data }: Block): boolean {
  return type === 'compaction' && typeof data.content === 'string';
}

/** Lays out histories after one head. */
export function createMessageLayout(
  head: Slot,
  tools: readonly Block[],
  model: Model,
  meter: TokenMeter,
): (history: History) => Cursor {
  const sizeIn = createBlockSizing(tools, model, meter);

  function layOut(before: Cursor, { message, length }: HistoryNode): Cursor {
    const { role, blocks } = message;
    let cursor = cursorAt(before.slot, before.compaction, before);
    for (let blockIndex = 0; blockIndex < blocks.length; blockIndex++) {
      let block = blocks[blockIndex] as Block;
      if (hasGap(block) && !block.isUnread) {
        const { gap, shown } = splitGap(block);
        const size = hiddenSizeOf(block.hidden, model);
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
      const restarts = restartsAt(block);
      if (restarts) cursor = cursorAt(head, null, NO_RUN);
      const size = sizeIn(cursor, block, role);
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

  return historyFold(cursorAt(head, null, NO_RUN), layOut);
}

interface Sums extends Run {
  heldTokens: number;
  readTokens: number;
}

/** Adds up what a layout would. A policy sizes all of a history that it then cuts short, so this keeps no slots. */
export function createClaudeHistorySizes(model: Model, meter: TokenMeter): (history: History) => HistorySizes {
  const sizeIn = createBlockSizing([], model, meter);
  return historyFold(sumsAt(0, 0, NO_RUN), (before, { message: { role, blocks } }) => {
    let sums = sumsAt(before.heldTokens, before.readTokens, before);
    for (const block of blocks) {
      if (hasGap(block) && !block.isUnread) add(sums, hiddenSizeOf(block.hidden, model));
      if (restartsAt(block)) sums = sumsAt(sums.heldTokens, 0, NO_RUN);
      add(sums, sizeIn(sums, block, role));
    }
    return sums;
  });
}

function sumsAt(heldTokens: number, readTokens: number, run: Run): Sums {
  const { hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock } = run;
  return { hasAnyCall, runRole, runCallCount, runFirstCall, runLastBlock, heldTokens, readTokens };
}

function add(sums: Sums, { tokens }: Size): void {
  sums.heldTokens += tokens;
  sums.readTokens += tokens;
}
