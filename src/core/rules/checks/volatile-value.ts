import { meetsMinimum, slotsOf } from '../../providers/layout';
import { isBestCase } from '../../providers/registry';
import { volatileValuesIn } from '../../stepper/judge/suspects';
import { textOf } from '../../transcript';
import { excerptOf } from '../../wording';
import { moveValuesToEnd } from '../fixes/move-text';
import { missReports } from '../miss-report';
import { atSlot, type Rule } from '../rule';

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
    const coveredDepth = layout.breakpoints.findLast((breakpoint) => meetsMinimum(breakpoint, layout))?.slot.depth ?? 0;
    // All of a saved prompt is sent again, whatever its role. In a request, a date in a message is only history.
    const isPrompt = context.analysis.transcript.kind === 'prompt';
    const repeated = isBestCase(layout.model) ? 'paid for in full' : 'written again';
    for (const slot of slotsOf(isPrompt ? layout : { ...layout, last: layout.head })) {
      const isSentAgain = isPrompt || slot.section === 'system';
      if (!isSentAgain || !slot.isKeyed || slot.depth > coveredDepth) continue;
      const { block } = slot;
      const text = textOf(block);
      const [span] = volatileValuesIn(text);
      if (!span) continue;
      yield {
        ...atSlot(request, slot),
        range: block.source?.record.rangeOfText(block.source.path, text, span.start, span.end),
        message: `"${excerptOf(text.slice(span.start, span.end), 60)}" looks as if it changes between requests. If it does, everything from here on is ${repeated} each time.`,
        fixes: () => [moveValuesToEnd([block], layout)],
      };
    }
  },
};
