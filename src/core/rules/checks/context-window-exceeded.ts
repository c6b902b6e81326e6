import { contextEditOf } from '../../providers/anthropic/unread';
import { marginTokens } from '../../traffic/provenance';
import { asNumber } from '../../transcript';
import { formatCount } from '../../wording';
import { eachRequest, type Rule } from '../rule';

export const contextWindowExceeded: Rule = {
  id: 'context-window-exceeded',
  title: 'Over the context window',
  severity: 'error',
  check: eachRequest('unproven', function* (request, { analysis }) {
    const { layout } = request;
    const { model, totalTokens, request: body } = layout;
    const isWidened = body.betas.some((beta) => beta.startsWith('context-1m')) || body.model?.endsWith('[1m]');
    if (model.contextWindowTokens === null || isWidened || contextEditOf(body, 'compact')) return;
    // Before 4.5, the reply had to fit as well.
    const replyTokens = model.generation < 4.5 ? (asNumber(body.params.max_tokens) ?? 0) : 0;
    const excess = totalTokens + replyTokens - model.contextWindowTokens;
    if (excess <= 0) return;
    const isCertain = excess > marginTokens(layout.last, layout, analysis.engine);
    yield {
      request,
      path: ['messages'],
      severity: isCertain ? 'error' : 'warning',
      message:
        `The prompt${replyTokens > 0 ? ' with max_tokens' : ''} ${isCertain ? 'is' : 'may be'} ${formatCount(excess)} tokens over the ` +
        `${formatCount(model.contextWindowTokens)} that ${model.name} takes.`,
    };
  }),
};
