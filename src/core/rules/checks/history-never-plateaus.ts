import { historyTokens } from '../../providers/layout';
import { conversationsOf } from '../../transcript';
import { formatCount } from '../../wording';
import type { Rule } from '../rule';

const LEAST_REQUESTS = 20;
const LEAST_TOKENS = 20_000;

export const historyNeverPlateaus: Rule = {
  id: 'history-never-plateaus',
  title: 'History never plateaus',
  severity: 'info',
  *check({ steps }) {
    if (steps.length < LEAST_REQUESTS) return;
    for (const indexes of conversationsOf(steps.map(({ call }) => call))) {
      const conversation = indexes.flatMap((index) => steps[index] ?? []);
      const sizes = conversation.map(({ layout }) => historyTokens(layout));
      const [last, size = 0] = [conversation.at(-1), sizes.at(-1)];
      const firstHalfPeak = sizes.slice(0, sizes.length >> 1).reduce((peak, other) => Math.max(peak, other), 0);
      if (!last || sizes.length < LEAST_REQUESTS || size < Math.max(LEAST_TOKENS, firstHalfPeak * 1.5)) continue;
      yield {
        request: last,
        path: ['messages'],
        message:
          `After ${sizes.length} requests the history is ${formatCount(size)} tokens and still growing, so the total grows with its square. ` +
          'Compare trimming policies in the preview.',
      };
    }
  },
};
