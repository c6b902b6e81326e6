import type { Slot } from '../../providers/slot';
import { callIdOf, holds, isToolResult } from '../../transcript';
import { formatCount } from '../../wording';
import { atSlot, type Rule } from '../rule';

const MOST_TOKENS = 10_000;

export const oversizedToolResult: Rule = {
  id: 'oversized-tool-result',
  title: 'Oversized tool result',
  severity: 'info',
  *check({ steps, analysis: { engine } }) {
    const seenSlots = new Set<Slot>();
    const seenIds = new Set<string | undefined>();
    for (const request of steps) {
      if (!holds(request.layout.request.history, 'toolResult')) continue;
      for (let slot: Slot | null = request.layout.last; slot && !seenSlots.has(slot); slot = slot.previous) {
        seenSlots.add(slot);
        const { block } = slot;
        if (slot.tokens < MOST_TOKENS || !isToolResult(block) || seenIds.has(callIdOf(block))) continue;
        seenIds.add(callIdOf(block));
        const { tokens } = engine.meter.sizeOf({ ...block, hidden: undefined }, request.layout.model);
        if (tokens < MOST_TOKENS) continue;
        yield {
          ...atSlot(request, slot),
          group: '',
          message: `This result is ${formatCount(tokens)} tokens, and goes with every later request. Cap it at the tool.`,
        };
      }
    }
  },
};
