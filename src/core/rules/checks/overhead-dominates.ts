import { formatCount, formatShare } from '../../wording';
import type { Rule } from '../rule';

const LEAST_REQUESTS = 3;
const LEAST_TOKENS = 5000;
const LEAST_SHARE = 0.75;

export const overheadDominates: Rule = {
  id: 'overhead-dominates',
  title: 'Fixed overhead dominates',
  severity: 'info',
  *check({ bodies }) {
    const [first] = bodies;
    const overheadTokens = bodies.reduce((sum, { layout }) => sum + layout.head.endTokens, 0);
    const share = overheadTokens / bodies.reduce((sum, { layout }) => sum + layout.totalTokens, 0);
    if (
      !first ||
      bodies.length < LEAST_REQUESTS ||
      overheadTokens / bodies.length < LEAST_TOKENS ||
      share < LEAST_SHARE
    )
      return;
    yield {
      request: first,
      path: [first.layout.request.system.length > 0 ? 'system' : 'tools'],
      message:
        `Tools and system are ${formatShare(share)} of all input, about ${formatCount(overheadTokens / bodies.length)} tokens a request. ` +
        'Shortening them saves more than trimming the history can.',
    };
  },
};
