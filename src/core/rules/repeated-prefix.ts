import type { Slot } from '../providers/slot';
import type { Analysis } from '../traffic/analyze';
import { missCostUsd, termsOf } from '../traffic/bill';
import { firstDivergence } from '../traffic/divergence';
import type { Step } from '../traffic/step';
import { NO_USAGE } from '../transcript';
import { formatUsd } from '../wording';

/** The end of the part of a request that an earlier request already sent. */
export function repeatedPrefixOf({ layout, link, index }: Step, { steps, transcript }: Analysis): Slot | undefined {
  let slot: Slot | null = layout.last;
  if (transcript.kind === 'body') {
    // The request before it ended where the last reply begins.
    while (slot && slot.role !== 'assistant') slot = slot.previous;
    while (slot?.role === 'assistant') slot = slot.previous;
    return slot ?? undefined;
  }
  const previous = steps[link?.parentIndex ?? index - 1]?.layout;
  if (!previous) return undefined;
  const depth = firstDivergence(previous, layout)?.before[0]?.depth ?? previous.last.depth + 1;
  while (slot && (slot.depth >= depth || !slot.isKeyed)) slot = slot.previous;
  return slot ?? undefined;
}

/** What reading `tokens` from the cache would save over sending them plain, with a sentence that says so. */
export function savingOf({ layout, call }: Step, tokens: number): { costUsd: number | null; text: string } {
  const costUsd = missCostUsd(layout.model, { ...NO_USAGE, input: layout.totalTokens }, tokens, termsOf(call));
  return { costUsd, text: costUsd === null ? '' : ` Reading them would save ${formatUsd(costUsd)} a request.` };
}
