import { marginTokens } from '../../stepper/provenance';
import { contextWindowOf } from '../../stepper/step';
import { asNumber, contextEditOf } from '../../transcript';
import { formatCount } from '../../wording';
import { eachRequest, type Rule } from '../rule';

export const contextWindowExceeded: Rule = {
  id: 'context-window-exceeded',
  title: 'Over the context window',
  severity: 'error',
  check: eachRequest('unproven', function* (request, { analysis }) {
    const { layout } = request;
    const { model, totalTokens, request: body } = layout;
    const windowTokens = contextWindowOf(request);
    if (windowTokens === null || contextEditOf(body, 'compact')) return;
    // Before 4.5, the reply had to fit as well.
    const replyTokens = model.generation < 4.5 ? (asNumber(body.params.max_tokens) ?? 0) : 0;
    const excess = totalTokens + replyTokens - windowTokens;
    if (excess <= 0) return;
    const isCertain = excess > marginTokens(layout.last, layout, analysis.engine);
    yield {
      request,
      path: ['messages'],
      severity: isCertain ? 'error' : 'warning',
      message:
        `The prompt${replyTokens > 0 ? ' with max_tokens' : ''} ${isCertain ? 'is' : 'may be'} ${formatCount(excess)} tokens over the ` +
        `${formatCount(windowTokens)} that ${model.name} takes.`,
    };
  }),
};
