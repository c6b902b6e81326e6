import { createHistorySize } from '../providers/history-size';
import { providerOf } from '../providers/registry';
import { createGraft, createTurns, type History, historyFold, prefixOf } from '../transcript';
import { count, definePolicy, PIN_OPTION, withHistory, withNote } from './policy';

interface Cut {
  readonly firstKeptTurn: number;
  readonly head: History;
  /** How many messages come before the kept tail, the pinned ones included. */
  readonly length: number;
  readonly droppedTokens: number;
}

export const tokenWindow = definePolicy({
  name: 'token-window',
  title: 'Token window',
  description: 'Keeps the opening turns and as many of the latest as fit a token budget.',
  options: {
    budget: count(8000, 1, 'Most tokens of history, pinned turns included'),
    pin: PIN_OPTION,
    trimTo: count(0, 0, 'Size to cut down to once over the budget; 0 means the budget'),
  },
  editsHistory: () => true,
  check: ({ budget, trimTo }) => (trimTo > budget ? `trimTo must be at most budget (${budget})` : undefined),
  create({ budget, pin, trimTo }, { model, engine }) {
    const turns = createTurns();
    const sizeOf = createHistorySize(model, engine.meter);
    const graft = createGraft();
    // The first message after a cut may need framing that it did not need where it stood.
    const { wholeTokens, cutTokens } = providerOf(model).historyFramingOf(model);
    const keptTokens = (history: History, { droppedTokens }: Cut): number =>
      sizeOf(history) - droppedTokens + (droppedTokens > 0 ? cutTokens : wholeTokens);

    const cutOf = historyFold<Cut>({ firstKeptTurn: pin, head: null, length: 0, droppedTokens: 0 }, (before, node) => {
      if (node.message.role === 'assistant' || keptTokens(node, before) <= budget) return before;
      let cut = before;
      while (cut.firstKeptTurn < turns.count(node) - 1 && keptTokens(node, cut) > (trimTo || budget)) {
        const head = cut.length > 0 ? cut.head : prefixOf(node, turns.startOf(node, pin));
        const length = turns.startOf(node, cut.firstKeptTurn + 1);
        const droppedTokens = sizeOf(prefixOf(node, length)) - sizeOf(head);
        cut = { firstKeptTurn: cut.firstKeptTurn + 1, head, length, droppedTokens };
      }
      return cut;
    });

    return (draft) => {
      const { history } = draft.request;
      const cut = cutOf(history);
      const trimmed = withHistory(draft, graft(history, cut.length, cut.head));
      if (keptTokens(history, cut) <= budget) return trimmed;
      return withNote(
        trimmed,
        'The pinned turns and the newest turn are over the budget by themselves, and are sent whole.',
      );
    };
  },
});
