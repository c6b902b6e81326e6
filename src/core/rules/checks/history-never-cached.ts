import { providerOf, USUAL_MARKERS } from '../../providers/registry';
import { formatCount } from '../../wording';
import { fixOf } from '../fixes/json-edits';
import { addMarker, markableAtOrBefore } from '../fixes/markers';
import { obstacleToCaching, repeatedPrefixOf, savingOf } from '../repeated-prefix';
import { atSlot, eachRequest, type Rule } from '../rule';

const LEAST_TOKENS = 1024;

export const historyNeverCached: Rule = {
  id: 'history-never-cached',
  title: 'History never cached',
  severity: 'warning',
  check: eachRequest('bodies', function* (request, { analysis }) {
    const { breakpoints, last, head } = request.layout;
    const final = breakpoints.at(-1)?.slot;
    const repeated = final && !analysis.transcript.template ? repeatedPrefixOf(request, analysis) : undefined;
    const end = markableAtOrBefore(last);
    if (!final || !repeated || !end || (final.section === 'messages' && breakpoints.at(-1)?.implicit)) return;
    const advice = providerOf(request.model).implicitTtlOf
      ? 'Use implicit mode, or mark the last message and keep the markers before it.'
      : 'Mark the last message.';
    const tokens = repeated.endTokens - Math.max(final.endTokens, head.endTokens);
    if (tokens < LEAST_TOKENS) return;
    const obstacle = obstacleToCaching(request, analysis);
    if (obstacle) {
      const message = `${formatCount(tokens)} tokens of history are sent again after the last breakpoint. ${obstacle}`;
      yield { ...atSlot(request, end), severity: 'info', group: 'obstacle', message };
      return;
    }
    const { costUsd, text } = savingOf(request, tokens);
    yield {
      ...atSlot(request, end),
      group: '',
      costUsd,
      message: `${formatCount(tokens)} tokens of history are sent again after the last breakpoint, uncached. ${advice}${text}`,
      fixes: () =>
        breakpoints.length < USUAL_MARKERS.mostCount
          ? [fixOf('Mark the last message', false, addMarker(end.block, '5m'))]
          : [],
    };
  }),
};
