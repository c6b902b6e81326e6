import { automaticTtl, type Ttl, within } from '../../transcript';
import { type Edits, fixOf, replaceValue } from '../fixes/json-edits';
import { markableAtOrBefore, markerText, setTtl } from '../fixes/markers';
import { atMarker, eachRequest, type Rule } from '../rule';

export const ttlOrder: Rule = {
  id: 'ttl-order',
  title: 'Lifetimes out of order',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const { breakpoints, last, request: body } = request.layout;
    const automatic = automaticTtl(body);
    const setAutomatic = (ttl: Ttl): Edits => replaceValue(within(body.source, 'cache_control'), markerText(ttl));
    const lastTtl = markableAtOrBefore(last)?.block.marker?.ttl;
    if (automatic && lastTtl && automatic !== lastTtl) {
      yield {
        request,
        path: ['cache_control'],
        message: `The top-level cache_control (${automatic}) lands on a block that is marked ${lastTtl}. They must agree.`,
        fixes: () => [fixOf(`Make it ${lastTtl}`, false, setAutomatic(lastTtl))],
      };
    }
    const firstShort = breakpoints.findIndex(({ ttl }) => ttl === '5m');
    const lastLong = breakpoints.findLastIndex(({ ttl }) => ttl === '1h');
    const late = breakpoints.slice(firstShort).find(({ ttl }) => ttl === '1h');
    if (firstShort < 0 || !late) return;
    const retime = (ttl: Ttl): Edits[] =>
      breakpoints
        .slice(firstShort, lastLong + 1)
        .filter((breakpoint) => breakpoint.ttl !== ttl)
        .map(({ slot, isAutomatic }) => (isAutomatic ? setAutomatic(ttl) : setTtl(slot.block, ttl)));
    yield {
      ...(late.isAutomatic ? { request, path: ['cache_control'] } : atMarker(request, late.slot)),
      group: '',
      message:
        'A one-hour breakpoint follows a five-minute one. The longer lifetimes must come first, in the order tools, system, messages.',
      fixes: () => [
        fixOf('Make the earlier breakpoints one hour', false, ...retime('1h')),
        fixOf('Make the later breakpoints five minutes', false, ...retime('5m')),
      ],
    };
  }),
};
