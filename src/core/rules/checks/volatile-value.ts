import { type Layout, meetsMinimum, slotsOf } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import { remembered } from '../../remembered';
import type { Analysis } from '../../stepper/analyze';
import { isBestCase } from '../../providers/registry';
import { volatileValuesIn } from '../../stepper/judge/suspects';
import { textOf } from '../../transcript';
import { excerptOf } from '../../wording';
import { moveValuesToEnd } from '../fixes/move-text';
import { missReports } from '../miss-report';
import { atSlot, type Rule } from '../rule';

interface SuspectValue {
  readonly slot: Slot;
  readonly text: string;
  readonly span: ReturnType<typeof volatileValuesIn>[number];
}

// The same baseline is asked about at every keystroke.
const suspectsByLayout = new WeakMap<Layout, readonly SuspectValue[]>();

/** In each block that is cached to be sent again, the first value that looks as if it changes. */
export function suspectValuesIn(layout: Layout, analysis: Analysis): readonly SuspectValue[] {
  return remembered(suspectsByLayout, layout, () => findSuspectValues(layout, analysis));
}

function findSuspectValues(layout: Layout, { transcript }: Analysis): SuspectValue[] {
  const coveredDepth = layout.breakpoints.findLast((breakpoint) => meetsMinimum(breakpoint, layout))?.slot.depth ?? 0;
  // All of a saved prompt is sent again, whatever its role. In a request, a date in a message is only history.
  const isPrompt = transcript.kind === 'prompt';
  return slotsOf(isPrompt ? layout : { ...layout, last: layout.head }).flatMap((slot) => {
    const isSentAgain = isPrompt || slot.section === 'system';
    if (!isSentAgain || !slot.isKeyed || slot.depth > coveredDepth) return [];
    const text = textOf(slot.block);
    const [span] = volatileValuesIn(text);
    return span ? { slot, text, span } : [];
  });
}

export const volatileValue: Rule = {
  id: 'volatile-value',
  title: 'Changing value before a breakpoint',
  severity: 'info',
  suitsInstructions: true,
  *check(context) {
    yield* missReports(context, 'volatile-value');
    const [request, second] = context.bodies;
    // With several requests, the log itself shows whether the value changes.
    if (!request || second) return;
    const { layout } = request;
    const repeated = isBestCase(layout.model) ? 'paid for in full' : 'written again';
    for (const { slot, text, span } of suspectValuesIn(layout, context.analysis)) {
      const { block } = slot;
      yield {
        ...atSlot(request, slot),
        range: block.source?.record.rangeOfText(block.source.path, text, span.start, span.end),
        message: `"${excerptOf(text.slice(span.start, span.end), 60)}" looks as if it changes between requests. If it does, everything from here on is ${repeated} each time.`,
        fixes: () => [moveValuesToEnd([block], layout)],
      };
    }
  },
};
