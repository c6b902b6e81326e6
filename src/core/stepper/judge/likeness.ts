import type { Layout } from '../../providers/layout';
import { textOf } from '../../transcript';
import { type Divergence, firstDivergence, textChange } from './divergence';
import type { CallFacts } from './call-facts';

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
  return candidates
    .filter(({ model }) => model.id === layout.model.id)
    .flatMap((earlier) => likenessOf(earlier, layout) ?? [])
    .sort((a, b) => closeness(b) - closeness(a))[0];
}

function likenessOf(earlier: CallFacts, layout: Layout): Likeness | undefined {
  const divergence = earlier.layout && firstDivergence(earlier.layout, layout);
  const [old, current] = [divergence?.before[0], divergence?.after[0]];
  if (!divergence || !old || !current) return undefined;
  const cachedDepth = earlier.layout?.breakpoints.at(-1)?.slot.depth ?? 0;
  const cached = divergence.before.filter((slot) => slot.depth <= cachedDepth);
  if (cached.length === 0) return { earlier, divergence, cachedTokens: 0, repeatedTokens: 0 };
  const sentAgain = new Set(divergence.after.map((slot) => slot.block.hash));
  const { before, startIndex, sharedEndLength } = textChange(textOf(old.block), textOf(current.block));
  const similarTokens = sentAgain.has(old.block.hash)
    ? 0
    : (old.tokens * (startIndex + sharedEndLength)) / (before.length || 1);
  return {
    earlier,
    divergence,
    cachedTokens: cached.reduce((sum, slot) => sum + slot.tokens, 0),
    repeatedTokens: cached.reduce(
      (sum, slot) => sum + (sentAgain.has(slot.block.hash) ? slot.tokens : 0),
      Math.round(similarTokens),
    ),
  };
}
