import { cachedTokens } from '../../transcript';
import { formatCount } from '../../wording';
import { fixOf } from '../fixes/json-edits';
import { addMarker, markableAtOrBefore } from '../fixes/markers';
import { resentPrefixOf, savingOf } from '../resent';
import { atSlot, eachRequest, type Rule } from '../rule';

const LEAST_TOKENS = 1024;

export const noBreakpoint: Rule = {
  id: 'no-breakpoint',
  title: 'No breakpoint on a large prefix',
  severity: 'warning',
  check: eachRequest('whole', function* (request, { analysis }) {
    const { breakpoints, model, head, last, request: body } = request.layout;
    if (
      breakpoints.length > 0 ||
      analysis.transcript.template ||
      (request.recorded && cachedTokens(request.recorded) > 0)
    )
      return;
    const resent = resentPrefixOf(request, analysis);
    const end = markableAtOrBefore(resent ?? head);
    const least = Math.max(LEAST_TOKENS, model.minimumTokens ?? Infinity);
    if (!end || end.endTokens < least) return;
    const { costUsd, text } = savingOf(request, end.endTokens);
    const targets = new Set(
      [head, ...(resent?.section === 'messages' ? [last] : [])].flatMap((slot) => markableAtOrBefore(slot) ?? []),
    );
    yield {
      ...atSlot(request, markableAtOrBefore(head) ?? end),
      // A lone request may be sent only once, and a bare list gets its markers elsewhere.
      severity: resent && body.model !== null ? 'warning' : 'info',
      group: String(resent !== undefined),
      costUsd: resent && costUsd,
      message: `${formatCount(end.endTokens)} tokens ${resent ? 'are sent again' : 'of tools and system go with every request,'} with no breakpoint, so none is cached.${text}`,
      fixes: () => [
        fixOf(
          'Add breakpoints',
          false,
          ...[...targets].filter((slot) => slot.endTokens >= least).map(({ block }) => addMarker(block, '5m')),
        ),
      ],
    };
  }),
};
