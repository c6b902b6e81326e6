import { type Block, callIdOf, isToolCall, isToolResult } from './block';
import { type History, type HistoryNode, longestPrefix } from './history';
import { historyFold } from './history-fold';
import type { Message } from './message';

/** Where a history can be cut without parting a call from its results. */
export interface Turns {
  count(history: History): number;
  /** The number of messages before turn `index` (from 0), or the whole length if there is no such turn. */
  startOf(history: History, index: number): number;
}

interface TurnState {
  readonly count: number;
  readonly hasUnansweredCall: boolean;
  /** Asynchronous calls whose results are still coming. */
  readonly runningIds: readonly string[];
}

/** A turn is a user message with what answers it. Inside a tool loop, each call with its results is a turn too. */
export function createTurns(): Turns {
  const stateOf = historyFold<TurnState>({ count: 0, hasUnansweredCall: false, runningIds: [] }, advance);
  return {
    count: (history) => stateOf(history).count,
    startOf: (history, index) => longestPrefix(history, (prefix) => stateOf(prefix).count <= index),
  };
}

function advance(state: TurnState, { message, parent }: HistoryNode): TurnState {
  const isOpen = state.hasUnansweredCall || state.runningIds.length > 0;
  const startsTurn = parent === null || (!isOpen && opensTurn(message, parent.message));
  let { runningIds } = state;
  for (const block of message.blocks) if (isToolResult(block)) runningIds = trackRunning(runningIds, block);
  return {
    count: state.count + (startsTurn ? 1 : 0),
    hasUnansweredCall: message.role === 'assistant' && (state.hasUnansweredCall || message.blocks.some(isToolCall)),
    runningIds,
  };
}

function trackRunning(runningIds: readonly string[], result: Block): readonly string[] {
  if (runningIds.length === 0 && result.data.status !== 'running') return runningIds;
  const id = callIdOf(result) ?? '';
  const others = runningIds.filter((other) => other !== id);
  return result.data.status === 'running' ? [...others, id] : others;
}

function opensTurn(message: Message, previous: Message): boolean {
  if (answersEarlierCall(message)) return false;
  if (message.role === 'assistant') return message.blocks.some(isToolCall);
  return message.role === 'user' && (previous.role !== 'user' || previous.blocks.some(isToolResult));
}

function answersEarlierCall({ blocks }: Message): boolean {
  if (blocks.every((block) => block.data.tool_use_id === undefined)) return false;
  const ownCalls = new Set(blocks.map((block) => block.data.id));
  return blocks.some((block) => block.data.tool_use_id !== undefined && !ownCalls.has(block.data.tool_use_id));
}
