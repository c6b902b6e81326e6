import { append, type History, type HistoryNode, lengthOf, prefixOf, reappend } from './history';
import type { Message } from './message';

/**
 * A reduce over a history's messages that remembers its steps, so that the next request of a conversation costs only
 * its new messages. `step` must be pure. Interleaved conversations each want a fold of their own.
 */
export function historyFold<State>(
  initial: State,
  step: (state: State, node: HistoryNode) => State,
  fromLength = 0,
): (history: History) => State {
  // Both are by the number of messages after `fromLength`.
  const nodes: History[] = [null];
  const states: State[] = [initial];
  // One list for all calls, since most have a node or two to put in it. A step may call its own fold.
  const fresh: History[] = [null];
  return (history) => {
    const othersCount = fresh.length;
    let known = history;
    let index = Math.max(0, lengthOf(history) - fromLength);
    for (; index > 0 && (index >= nodes.length || nodes[index] !== known); index--) {
      fresh.push(known);
      known = (known as HistoryNode).parent;
    }
    let state = states[index] as State;
    while (fresh.length > othersCount) {
      const node = fresh.pop() as HistoryNode;
      state = step(state, node);
      nodes[++index] = node;
      states[index] = state;
    }
    return state;
  };
}

export type MessageRewrite = (message: Message, node: HistoryNode) => Message | null;

/** Rewrites each message, dropping those rewritten to null. Whatever precedes the first change stays shared. */
export function historyMap(rewrite: MessageRewrite): (history: History) => History {
  return historyFold<History>(null, (mapped, node) => extend(mapped, node, rewrite(node.message, node)));
}

/** Puts `message` after `base` in place of a node's own, and shares or reuses the node where it can. */
export function extend(base: History, node: HistoryNode, message: Message | null): History {
  if (message === null) return base;
  if (message !== node.message) return append(base, message);
  return base === node.parent ? node : reappend(base, node);
}

/** Puts `base` in place of a history's first `cutLength` messages. */
export type Graft = (history: History, cutLength: number, base: History) => History;

/** Creates a graft that reuses its work for as long as the cut and the base stay the same. */
export function createGraft(): Graft {
  let latest: { cutLength: number; base: History; fold: (history: History) => History } | undefined;
  return (history, cutLength, base) => {
    if (lengthOf(base) === cutLength && prefixOf(history, cutLength) === base) return history;
    if (latest?.cutLength !== cutLength || latest.base !== base) {
      latest = { cutLength, base, fold: historyFold<History>(base, reappend, cutLength) };
    }
    return latest.fold(history);
  };
}

/** Rewrites only the first `length` messages: the shape of every "old ones go, recent ones stay" edit. */
export function prefixMap(rewrite: MessageRewrite): (history: History, length: number) => History {
  const map = historyMap(rewrite);
  const graft = createGraft();
  return (history, length) => graft(history, length, map(prefixOf(history, length)));
}
