import { createGraft, createTurns, prefixOf } from '../transcript';
import { count, definePolicy, PIN_OPTION, withHistory } from './policy';

export const slidingWindow = definePolicy({
  name: 'sliding-window',
  title: 'Sliding window',
  description: 'Keeps the opening turns and the latest ones, and drops those between.',
  options: {
    turns: count(20, 1, 'Recent turns that are always kept'),
    pin: PIN_OPTION,
    step: count(1, 1, 'Turns dropped at a time; the window grows in between'),
  },
  editsHistory: () => true,
  create({ turns: keptTurns, pin, step }) {
    const turns = createTurns();
    const graft = createGraft();
    return (draft) => {
      const { history } = draft.request;
      const droppedTurns = Math.floor((turns.count(history) - pin - keptTurns) / step) * step;
      if (droppedTurns <= 0) return draft;
      const head = prefixOf(history, turns.startOf(history, pin));
      return withHistory(draft, graft(history, turns.startOf(history, pin + droppedTurns), head));
    };
  },
});
