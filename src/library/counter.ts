import type { TextCounter } from '../core';
import { loadCounter } from '../node/counter';

let loaded: TextCounter | undefined;

/** The one counter of the library, so that its vocabularies are read once. */
export function counter(): TextCounter {
  return (loaded ??= loadCounter());
}
