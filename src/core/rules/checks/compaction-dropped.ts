import { stepAt } from '../../stepper/analyze';
import { MISS_CAUSES } from '../../stepper/judge/miss-cause';
import { prefixOf, rangeOf } from '../../transcript';
import { formatCount } from '../../wording';
import { eachRequest, type Rule } from '../rule';

export const compactionDropped: Rule = {
  id: 'compaction-dropped',
  title: 'Compaction block dropped',
  severity: 'warning',
  check: eachRequest('bodies', function* (request, { analysis }) {
    const { layout, link, miss } = request;
    const previous = stepAt(analysis, link?.parentIndex ?? miss?.parentIndex);
    if (!previous || layout.compaction) return;
    const wasJustWritten = previous.call.reply?.message?.blocks.some(
      ({ type, data }) => type === 'compaction' && data.content,
    );
    const messageIndex =
      previous.layout.compaction?.messageIndex ?? (wasJustWritten ? link?.inheritedLength : undefined);
    if (messageIndex === undefined) return;
    const source = prefixOf(layout.request.history, messageIndex + 1)?.message.source;
    yield {
      request,
      path: ['messages', messageIndex, 'content', 0],
      range: () => source && rangeOf(source),
      group: '',
      costUsd: miss?.costUsd,
      message: `The server's compaction block is missing here, so all ${formatCount(layout.totalTokens)} tokens count again. ${MISS_CAUSES['compaction-dropped'].remedy}`,
    };
  }),
};
