import { type Block, callIdOf, isToolCall } from './block';
import type { HistoryNode } from './history';
import { asObject, asString } from './json';

// A result follows its call at once, though the two may be split over a few neighbouring messages.
const MOST_MESSAGES_BACK = 64;

/** The call that a result in this message answers. */
export function callOf(result: Block, node: HistoryNode): Block | undefined {
  const id = callIdOf(result);
  const leastLength = node.length - MOST_MESSAGES_BACK;
  for (let earlier = node.parent; earlier && earlier.length >= leastLength; earlier = earlier.parent) {
    const call = earlier.message.blocks.find((block) => isToolCall(block) && callIdOf(block) === id);
    if (call) return call;
  }
  return undefined;
}

/** The id of the code execution call that made this call; undefined if the model made it itself. */
export function codeCallerOf({ data }: Block): string | undefined {
  return asString(asObject(data.caller).tool_id);
}
