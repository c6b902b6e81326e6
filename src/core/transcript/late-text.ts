import { append, type History, holds, nodesOf, reappend } from './history';
import { isFromOperator, isUserPrompt } from './message';

/** Every call of a turn goes through it, so a longer one would take the square of its length. */
const MOST_TURN_MESSAGES = 64;

/**
 * A history as later requests will begin, if it holds text that was meant for this call or turn alone: system messages
 * in its last turn, or text behind the breakpoint in its last message or in the one that opens the turn. That is where
 * a clock belongs. Undefined if it has none.
 */
export function withoutLateText(history: History): History | undefined {
  let prompt = history;
  while (history && prompt && !isUserPrompt(prompt.message) && history.length - prompt.length < MOST_TURN_MESSAGES)
    prompt = prompt.parent;
  let node = history;
  const opening = withoutTextBehindMarker(prompt);
  if (prompt && (opening !== prompt || holds(history, 'systemMessage'))) {
    const turn = nodesOf(history, prompt.length);
    const kept = turn.filter(({ message }) => !isFromOperator(message));
    if (opening !== prompt || kept.length < turn.length) node = kept.reduce(reappend, opening);
  }
  node = withoutTextBehindMarker(node);
  return node === history || node?.message.role !== 'user' ? undefined : node;
}

/** The same, or the history itself if it has none. */
export function settledHistoryOf(history: History): History {
  return withoutLateText(history) ?? history;
}

function withoutTextBehindMarker(node: History): History {
  if (node?.message.role !== 'user') return node;
  const { blocks } = node.message;
  const keptCount = blocks.findLastIndex(({ marker, type }) => marker !== undefined || type !== 'text') + 1;
  if (keptCount === blocks.length || !blocks[keptCount - 1]?.marker) return node;
  return append(node.parent, { ...node.message, blocks: blocks.slice(0, keptCount) });
}
