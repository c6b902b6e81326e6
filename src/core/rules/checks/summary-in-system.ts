import { MISS_CAUSES } from '../../stepper/judge/miss-cause';
import { summaryIn } from '../../stepper/judge/suspects';
import { textOf } from '../../transcript';
import { moveSummaryToMessage } from '../fixes/move-text';
import { missReports } from '../miss-report';
import type { Rule } from '../rule';

export const summaryInSystem: Rule = {
  id: 'summary-in-system',
  title: 'Summary or state in the system prompt',
  severity: 'info',
  *check(context) {
    yield* missReports(context, 'summary-in-system');
    const [request, second] = context.bodies;
    if (!request || second || request.layout.breakpoints.length === 0 || context.analysis.transcript.template) return;
    const body = request.layout.request;
    for (const [index, block] of body.system.entries()) {
      const text = textOf(block);
      const span = summaryIn(text);
      if (!span) continue;
      yield {
        request,
        path: ['system', index],
        range: block.source?.record.rangeOfText(block.source.path, text, span.start, span.end),
        message: `This looks like a summary or task state. Each time it changes, the system prompt and all messages are written again. ${MISS_CAUSES['summary-in-system'].remedy}`,
        fixes: () => [moveSummaryToMessage(block, span, request.layout)],
      };
    }
  },
};
