import { type History, historyFold } from '../../transcript';
import type { Model } from '../model';
import { ORIGIN, type Slot } from '../slot';
import type { TokenMeter } from './counting/meter';
import { createMessageLayout } from './layout-messages';

export type HistorySize = (history: History) => number;

/** The tokens of all that a history holds, read by the model or not, so it only ever grows with the history. */
export function createHistorySize(model: Model, meter: TokenMeter): HistorySize {
  const layOut = createMessageLayout(ORIGIN, [], model, meter);
  return historyFold(0, (before, node) => {
    let tokens = before;
    let slot: Slot | null = layOut(node).slot;
    for (; slot?.messageIndex === node.length - 1; slot = slot.previous) tokens += slot.tokens;
    return tokens;
  });
}

/** The tokens that the model reads of a history: from the latest compaction block on. */
export function createReadSize(model: Model, meter: TokenMeter): HistorySize {
  const layOut = createMessageLayout(ORIGIN, [], model, meter);
  return (history) => layOut(history).slot.endTokens;
}
