import type { Slot } from '../../providers/slot';
import { type Analysis, stepAt } from '../analyze';
import type { Step } from '../step';
import { firstDivergence } from './divergence';

/** The last block of what a request repeats of the call that it was judged against. */
export function lastSlotSentAgain({ layout, comparedIndex }: Step, analysis: Analysis): Slot | undefined {
  let slot: Slot | null = layout.last;
  if (analysis.transcript.kind === 'body') {
    // The request before it ended where the last reply begins.
    while (slot && slot.role !== 'assistant') slot = slot.previous;
    while (slot?.role === 'assistant') slot = slot.previous;
    return slot ?? undefined;
  }
  const earlier = stepAt(analysis, comparedIndex)?.layout;
  if (!earlier) return undefined;
  const depth = firstDivergence(earlier, layout)?.before[0]?.depth ?? earlier.last.depth + 1;
  while (slot && (slot.depth >= depth || !slot.isKeyed)) slot = slot.previous;
  return slot ?? undefined;
}
