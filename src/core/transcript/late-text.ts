import { append, type History, type HistoryNode, holds, nodesOf, reappend } from './history';
import { isFromOperator, isUserPrompt } from './message';

/** Every call of a turn goes through it, so a longer one would take the square of its length. */
const MOST_TURN_MESSAGES = 64;

/**
 * A history as later requests will begin, if it holds text that was meant for this call alone: system messages in its
 * last turn, or text behind the breakpoint in its last message. That is where a clock belongs. Undefined if it has none.
 */
export function withoutLateText(history: History): History | undefined {
  const node = history && holds(history, 'systemMessage') ? withoutTurnsSystemMessages(history) : history;
  if (node?.message.role !== 'user') return undefined;
  const { blocks } = node.message;
  const keptCount = blocks.findLastIndex(({ marker, type }) => marker !== undefined || type !== 'text') + 1;
  if (keptCount < blocks.length && blocks[keptCount - 1]?.marker)
    return append(node.parent, { ...node.message, blocks: blocks.slice(0, keptCount) });
  return node === history ? undefined : node;
}

function withoutTurnsSystemMessages(history: HistoryNode): HistoryNode {
  let prompt: History = history;
  while (prompt && !isUserPrompt(prompt.message) && history.length - prompt.length < MOST_TURN_MESSAGES)
    prompt = prompt.parent;
  const turn = nodesOf(history, prompt?.length ?? history.length);
  const kept = turn.filter(({ message }) => !isFromOperator(message));
  return prompt && kept.length < turn.length ? kept.reduce(reappend, prompt) : history;
}
