import { summaryStartIn } from '../../traffic/suspects';
import { textOf } from '../../transcript';
import { moveToFirstMessage } from '../fixes/content';
import { fixOf } from '../fixes/json-edits';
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
      const start = summaryStartIn(text);
      if (start < 0) continue;
      yield {
        request,
        path: ['system', index],
        range: block.source?.record.rangeOfText(block.source.path, text, start, text.length),
        message:
          'This looks like a summary or task state. Each time it changes, the system prompt and all messages are written again. Put it in a message.',
        fixes: () => [fixOf('Move it to the first message', true, moveToFirstMessage(block, start, body))],
      };
    }
  },
};
