import { providerOf } from '../../providers/registry';
import { remedyOfWaste } from '../../stepper/judge/miss';
import { type BodyStep, readsUnmarkedOpening, type Step } from '../../stepper/step';
import { cachedTokens, hasBody } from '../../transcript';
import { formatCount } from '../../wording';
import { fixOf } from '../fixes/json-edits';
import { addMarker, isMarkable, markableAtOrBefore } from '../fixes/markers';
import { lastSlotSentAgain } from '../../stepper/judge/sent-again';
import { type MarkingReport, obstacleToCaching, placeInMessages, withReplayedSaving } from '../marking';
import { atSlot, eachRequest, type Report, type Rule, type RuleContext } from '../rule';

const LEAST_TOKENS = 1024;

export const noBreakpoint: Rule = {
  id: 'no-breakpoint',
  title: 'No breakpoint on a large prefix',
  severity: 'warning',
  *check(context) {
    yield* withReplayedSaving(
      context.bodies.flatMap((request) => [...unmarkedBody(request, context)]),
      context.analysis,
    );
    yield* eachRequest('steps', unmarkedByUsage)(context);
  },
};

function* unmarkedBody(request: BodyStep, { analysis }: RuleContext): Iterable<MarkingReport> {
  const { breakpoints, model, head, last, request: body } = request.layout;
  if (readsUnmarkedOpening(request)) yield unmarkedOpening(request);
  if (
    breakpoints.length > 0 ||
    !providerOf(model).markers ||
    // The rule ignored-marker reports such a request.
    request.call.ignoredMarkerPaths?.length ||
    analysis.transcript.template ||
    (request.recorded && cachedTokens(request.recorded) > 0)
  )
    return;
  const repeated = lastSlotSentAgain(request, analysis);
  const end = markableAtOrBefore(repeated ?? head);
  const least = Math.max(LEAST_TOKENS, model.minimumTokens ?? Infinity);
  if (!end || end.endTokens < least) return;
  const place = atSlot(request, markableAtOrBefore(head) ?? end);
  const obstacle = obstacleToCaching(request, analysis);
  if (obstacle) {
    const message = `${formatCount(end.endTokens)} tokens are sent with no breakpoint. ${obstacle}`;
    yield { ...place, severity: 'info', group: 'obstacle', message };
    return;
  }
  const message = repeated && placeInMessages(request, repeated, analysis);
  const targets = new Set(
    [head, message === 'last' ? last : message].flatMap((slot) => markableAtOrBefore(slot) ?? []),
  );
  yield {
    ...place,
    // A lone request may be sent only once, and a bare list gets its markers elsewhere.
    severity: repeated && body.model !== null ? 'warning' : 'info',
    group: String(repeated !== undefined),
    advice: repeated && { head: true, message, tokens: end.endTokens },
    message: `${formatCount(end.endTokens)} tokens ${repeated ? 'are sent again' : 'of tools and system go with every request,'} with no breakpoint, so none is cached.`,
    fixes: () => [
      fixOf(
        'Add breakpoints',
        false,
        ...[...targets].filter((slot) => slot.endTokens >= least).map(({ block }) => addMarker(block, '5m')),
      ),
    ],
  };
}

/** Such a log shows no markers, but its usage shows that there were none. */
function* unmarkedByUsage(request: Step): Iterable<Report> {
  const { call, recorded, uncachedRepeat, layout } = request;
  if (hasBody(call) || !recorded || !uncachedRepeat || cachedTokens(recorded) > 0 || !providerOf(layout.model).markers)
    return;
  yield {
    request,
    path: [],
    group: 'usage',
    costUsd: uncachedRepeat.costUsd,
    message: `${formatCount(uncachedRepeat.tokens)} tokens were sent again with no caching. ${remedyOfWaste('not-cached', undefined, call.client)}`,
  };
}

function unmarkedOpening(request: Step): Report {
  const { head } = request.layout;
  const where = isMarkable(head) ? 'here' : 'on them, in a developer message, as "instructions" takes none';
  return {
    ...atSlot(request, head),
    severity: 'info',
    group: 'opening',
    message: `${formatCount(head.endTokens)} tokens of tools and instructions are shared with no marker. They have been seen to be read all the same, but OpenAI does not promise it. Put a prompt_cache_breakpoint ${where}.`,
  };
}
