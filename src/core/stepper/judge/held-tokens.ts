// Which of the tokens that a request paid for had been sent before.
import { commonLength, NOISE_TOKENS } from '../../transcript';
import type { CallFacts } from './call-facts';
import type { Divergence } from './divergence';
import { finderIn } from './likeness';

/** What a request repeats of its parent after its own last breakpoint. `first` is null if it repeats all of it. */
export function unmarkedTokens(
  { layout: earlier }: CallFacts,
  { layout, known }: CallFacts,
  first: Divergence | null | undefined,
): number {
  const last = layout?.breakpoints.at(-1);
  if (!earlier || !layout || !last || known !== 'body') return 0;
  const sharedTokens = first?.sharedTokens ?? earlier.totalTokens;
  // The same messages behind a changed head are sent again too.
  const sameMessages = commonLength(earlier.request.history, layout.request.history);
  let slot = last.slot.section === 'messages' || sameMessages === 0 ? null : layout.last;
  while (slot && slot.messageIndex >= sameMessages) slot = slot.previous;
  return Math.max(0, Math.max(sharedTokens, slot?.endTokens ?? 0) - last.slot.endTokens);
}

/** The new turn of a request that has dropped some of its parent's text. Usage alone would take it for that text. */
export function newTokensAfterCut(
  parent: CallFacts,
  { layout, known }: CallFacts,
  { before, after }: Divergence,
  countsUnmarked: boolean,
): number {
  if (!layout || known !== 'body' || parent.known !== 'body') return 0;
  const keptTokens = after.findLast(finderIn(before))?.endTokens ?? Infinity;
  if ((before.at(-1)?.endTokens ?? 0) - keptTokens <= NOISE_TOKENS.body) return 0;
  const endTokens = countsUnmarked ? layout.totalTokens : (layout.breakpoints.at(-1)?.slot.endTokens ?? 0);
  return Math.max(0, endTokens - keptTokens);
}
