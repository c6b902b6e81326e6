import type { History } from '../transcript';
import type { TokenMeter } from './meter';
import type { Model } from './model';
import { providerOf } from './registry';

export type HistorySize = (history: History) => number;

/** The tokens of all that a history holds, read by the model or not, so it only ever grows with the history. */
export function createHistorySize(model: Model, meter: TokenMeter): HistorySize {
  const sizesOf = providerOf(model).createHistorySizes(model, meter);
  return (history) => sizesOf(history).heldTokens;
}

/** The tokens that the model reads of a history: from the latest compaction block on. */
export function createReadSize(model: Model, meter: TokenMeter): HistorySize {
  const sizesOf = providerOf(model).createHistorySizes(model, meter);
  return (history) => sizesOf(history).readTokens;
}
