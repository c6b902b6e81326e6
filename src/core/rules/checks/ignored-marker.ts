import { cachedTokens } from '../../transcript';
import { formatCount } from '../../wording';
import { lastSlotSentAgain } from '../../stepper/judge/sent-again';
import { eachRequest, type Rule } from '../rule';

export const ignoredMarker: Rule = {
  id: 'ignored-marker',
  title: 'Marker that Converse ignores',
  severity: 'warning',
  check: eachRequest('bodies', function* (request, { analysis }) {
    const { call, layout, recorded } = request;
    const [path] = call.ignoredMarkerPaths ?? [];
    if (!path) return;
    const isCached = layout.breakpoints.length > 0 || (recorded !== null && cachedTokens(recorded) > 0);
    const tokens = isCached ? 0 : (lastSlotSentAgain(request, analysis)?.endTokens ?? 0);
    const isCostly = tokens >= (layout.model.minimumTokens ?? Infinity);
    const effect = isCostly ? `${formatCount(tokens)} tokens are sent again at the full price` : 'it caches nothing';
    yield {
      request,
      path,
      severity: isCached ? 'info' : 'warning',
      group: String(isCached),
      costUsd: isCached ? undefined : request.waste.costUsd,
      message: isCached
        ? 'Converse ignores this cache_control field and caches only at cachePoint elements. Remove it.'
        : `Converse ignores this cache_control field, so ${effect}. Put a {"cachePoint": {"type": "default"}} element after the system prompt and after the last message.`,
    };
  }),
};
