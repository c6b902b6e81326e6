import { stepsByTemplate } from '../../report/template-sorter';
import { formatCount, formatShare } from '../../wording';
import type { Rule, RuleContext } from '../rule';

const LEAST_REQUESTS = 3;
const LEAST_TOKENS = 5000;
const LEAST_SHARE = 0.75;

export const overheadDominates: Rule = {
  id: 'overhead-dominates',
  title: 'Fixed overhead dominates',
  severity: 'info',
  *check({ bodies, analysis }) {
    // Templates are learnt only if one of them could qualify.
    if (bodies.length < LEAST_REQUESTS || !bodies.some((body) => dominates([body]))) return;
    for (const [name, own] of stepsByTemplate(bodies, analysis.engine)) {
      if (own.length < LEAST_REQUESTS || !dominates(own)) continue;
      const [[first], { meanTokens, share }] = [own, overheadOf(own)];
      yield {
        request: first,
        path: [first.layout.request.system.length > 0 ? 'system' : 'tools'],
        group: name ?? '',
        message:
          `Tools and system are ${formatShare(share)} of ${own.length < bodies.length ? "this prompt's" : 'all'} input, about ${formatCount(meanTokens)} tokens a request. ` +
          'Shortening them saves more than trimming the history can.',
      };
    }
  },
};

function overheadOf(bodies: RuleContext['bodies']): { meanTokens: number; share: number } {
  const tokens = bodies.reduce((sum, { layout }) => sum + layout.head.endTokens, 0);
  const share = tokens / bodies.reduce((sum, { layout }) => sum + layout.totalTokens, 0);
  return { meanTokens: tokens / bodies.length, share };
}

function dominates(bodies: RuleContext['bodies']): boolean {
  const { meanTokens, share } = overheadOf(bodies);
  return meanTokens >= LEAST_TOKENS && share >= LEAST_SHARE;
}
