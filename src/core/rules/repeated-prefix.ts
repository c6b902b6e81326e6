import { providerOf } from '../providers/registry';
import type { Slot } from '../providers/slot';
import type { Analysis } from '../stepper/analyze';
import { missCostUsd, termsOf } from '../stepper/bill';
import { firstDivergence } from '../stepper/judge/divergence';
import { causeOfDivergence } from '../stepper/judge/miss-cause';
import type { Step } from '../stepper/step';
import { NO_USAGE } from '../transcript';
import { formatDuration, formatUsd } from '../wording';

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

/** Why a breakpoint would only add the price of a write to this request, as a sentence; undefined if it would pay. */
export function obstacleToCaching({ layout, link, index, call, model }: Step, { steps }: Analysis): string | undefined {
  // The first request of a log has only the next one to be held against.
  const other = steps[link?.parentIndex ?? index - 1] ?? steps[index + 1];
  if (!other) return undefined;
  const divergence = firstDivergence(other.layout, layout);
  if (divergence && causeOfDivergence(divergence) === 'volatile-value')
    return 'A clock or id in the system prompt changes between requests, so a breakpoint alone would only add the price of a write. Move that value after the breakpoint as you add it.';
  if (call.timeMs === null || other.call.timeMs === null) return undefined;
  const gapSeconds = Math.abs(call.timeMs - other.call.timeMs) / 1000;
  const { lifetimeSeconds, markers } = providerOf(model);
  if (gapSeconds <= lifetimeSeconds['5m']) return undefined;
  const apart = `These requests are ${formatDuration(gapSeconds)} apart`;
  return gapSeconds > lifetimeSeconds['1h']
    ? `${apart}, longer than any lifetime, so a breakpoint would only add the price of a write.`
    : `${apart}, so only the ${markers?.longLifetimeText} would be read. Its writes cost more, so compare first.`;
}

/** What reading `tokens` from the cache would save over sending them plain, with a sentence that says so. */
export function savingOf({ layout, call }: Step, tokens: number): { costUsd: number | null; text: string } {
  const costUsd = missCostUsd(layout.model, { ...NO_USAGE, input: layout.totalTokens }, tokens, termsOf(call));
  return { costUsd, text: costUsd === null ? '' : ` Reading them would save ${formatUsd(costUsd)} a request.` };
}
