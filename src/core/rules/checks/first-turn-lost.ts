import { stepAt } from '../../stepper/analyze';
import { firstDivergence } from '../../stepper/judge/divergence';
import { prefixOf, withoutLateText } from '../../transcript';
import { atSlot, eachRequest, type Rule } from '../rule';

export const firstTurnLost: Rule = {
  id: 'first-turn-lost',
  title: 'First turn lost',
  severity: 'info',
  isForDevelopers: true,
  check: eachRequest('bodies', function* (request, { analysis }) {
    const { link, layout } = request;
    const previous = stepAt(analysis, link?.parentIndex)?.layout;
    if (!link || !previous || layout.compaction || link.inheritedLength >= (previous.request.history?.length ?? 0))
      return;
    const kept = (link.leavesLateText && withoutLateText(previous.request.history)) ?? previous.request.history;
    if (prefixOf(kept, 1)?.hash === prefixOf(layout.request.history, 1)?.hash) return;
    const first = firstDivergence(previous, layout)?.after.find((slot) => slot.section === 'messages');
    if (first)
      yield {
        ...atSlot(request, first),
        group: '',
        message: 'The opening turn was trimmed away. It often holds the task and its constraints: pin it.',
      };
  }),
};
