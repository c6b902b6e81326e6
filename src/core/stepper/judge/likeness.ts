import type { Layout } from '../../providers/layout';
import { textOf } from '../../transcript';
import { type Divergence, firstDivergence, partingOf, textChange } from './divergence';
import type { CallFacts } from './call-facts';
import type { Slot } from '../../providers/slot';

/** So few are searched sooner than a set of them is made. */
const MOST_SLOTS_SEARCHED = 24;

/** How much of an earlier request another one repeats, where it does not continue it. */
export interface Likeness {
  readonly earlier: CallFacts;
  readonly divergence: Divergence;
  /** Of what the earlier request cached from the divergence on. */
  readonly cachedTokens: number;
  /** How much of that comes again, wherever it now stands. */
  readonly repeatedTokens: number;
}

export function closeness({ divergence, repeatedTokens }: Likeness): number {
  return divergence.sharedTokens + repeatedTokens;
}

/** Of equally alike candidates, the first. */
export function mostAlike(candidates: readonly CallFacts[], layout: Layout): Likeness | undefined {
  let best: Likeness | undefined;
  for (const earlier of candidates) {
    if (earlier.model.id !== layout.model.id) continue;
    const likeness = likenessOf(earlier, layout, best ? closeness(best) : -1);
    if (likeness && (!best || closeness(likeness) > closeness(best))) best = likeness;
  }
  const divergence = best?.earlier.layout && firstDivergence(best.earlier.layout, layout);
  return best && divergence ? { ...best, divergence } : undefined;
}

/** Undefined too if it cannot be closer than `closenessToBeat`, which spares most comparisons of text. */
function likenessOf(earlier: CallFacts, layout: Layout, closenessToBeat: number): Likeness | undefined {
  if (!earlier.layout) return undefined;
  const divergence = partingOf(earlier.layout, layout);
  const [old, current] = [divergence.before[0], divergence.after[0]];
  if (!old || !current) return undefined;
  const cachedDepth = earlier.layout.breakpoints.at(-1)?.slot.depth ?? 0;
  const cached = divergence.before.filter((slot) => slot.depth <= cachedDepth);
  if (cached.length === 0) return { earlier, divergence, cachedTokens: 0, repeatedTokens: 0 };
  const cachedTokens = cached.reduce((sum, slot) => sum + slot.tokens, 0);
  if (divergence.sharedTokens + cachedTokens <= closenessToBeat) return undefined;
  const isSentAgain = finderIn(divergence.after);
  let repeatedTokens = isSentAgain(old) ? 0 : similarTokens(old, current);
  for (const slot of cached) if (isSentAgain(slot)) repeatedTokens += slot.tokens;
  return { earlier, divergence, cachedTokens, repeatedTokens };
}

function finderIn(slots: readonly Slot[]): (slot: Slot) => boolean {
  if (slots.length <= MOST_SLOTS_SEARCHED) return ({ block }) => slots.some((slot) => slot.block.hash === block.hash);
  const hashes = new Set(slots.map((slot) => slot.block.hash));
  return ({ block }) => hashes.has(block.hash);
}

function similarTokens(old: Slot, current: Slot): number {
  const { before, startIndex, sharedEndLength } = textChange(textOf(old.block), textOf(current.block));
  return Math.round((old.tokens * (startIndex + sharedEndLength)) / (before.length || 1));
}
