import { providerOf, USUAL_MARKERS } from '../../providers/registry';
import { stepAt } from '../../stepper/analyze';
import { clientRemedyOf } from '../../stepper/judge/miss';
import type { BodyStep, Step } from '../../stepper/step';
import { cachedTokens, hasBody, promptTokens } from '../../transcript';
import { formatCount } from '../../wording';
import { fixOf } from '../fixes/json-edits';
import { addMarker, markableAtOrBefore } from '../fixes/markers';
import { lastSlotSentAgain } from '../../stepper/judge/sent-again';
import { type MarkingReport, obstacleToCaching, placeInMessages, withReplayedSaving } from '../marking';
import { atSlot, eachRequest, type Report, type Rule, type RuleContext } from '../rule';

const LEAST_TOKENS = 1024;

export const historyNeverCached: Rule = {
  id: 'history-never-cached',
  title: 'History never cached',
  severity: 'warning',
  *check(context) {
    const reports = context.bodies.flatMap((request) => [...unmarkedHistory(request, context)]);
    const isLarge = reports.some(({ advice }) => (advice?.tokens ?? 0) >= LEAST_TOKENS);
    for (const report of withReplayedSaving(reports, context.analysis))
      yield isLarge ? report : { ...report, severity: 'info' };
    yield* eachRequest('steps', flatRead)(context);
    yield* eachRequest('bodies', pinnedRead)(context);
  },
};

function* unmarkedHistory(request: BodyStep, { analysis }: RuleContext): Iterable<MarkingReport> {
  const { breakpoints, last, head } = request.layout;
  const final = breakpoints.at(-1)?.slot;
  const repeated = final && !analysis.transcript.template ? lastSlotSentAgain(request, analysis) : undefined;
  const place = repeated && placeInMessages(request, repeated, analysis);
  const isLast = typeof place !== 'object';
  const end = markableAtOrBefore(isLast ? last : place);
  const action = isLast ? 'Mark the last message' : 'Mark the last block that is sent again';
  if (!final || !repeated || !end || (final.section === 'messages' && breakpoints.at(-1)?.implicit)) return;
  const advice =
    clientRemedyOf('not-cached', request.call.client) ??
    (isLast && providerOf(request.model).implicitTtlOf
      ? 'Use implicit mode, or mark the last message and keep the markers before it.'
      : `${action}.`);
  const counted = repeated.endTokens - Math.max(final.endTokens, head.endTokens);
  // The judge had the bill too. Its figure is this one's only if the head is cached.
  const isHeadCached = final.depth >= (markableAtOrBefore(head)?.depth ?? 0);
  const tokens = (isHeadCached && request.uncachedRepeat?.tokens) || counted;
  if (tokens < LEAST_TOKENS && !request.uncachedRepeat) return;
  const obstacle = obstacleToCaching(request, analysis);
  if (obstacle) {
    const message = `${formatCount(tokens)} tokens of history are sent again after the last breakpoint. ${obstacle}`;
    yield { ...atSlot(request, end), severity: 'info', group: 'obstacle', message };
    return;
  }
  yield {
    ...atSlot(request, end),
    group: '',
    advice: { head: false, message: place, tokens },
    message: `${formatCount(tokens)} tokens of history are sent again after the last breakpoint, uncached. ${advice}`,
    fixes: () =>
      breakpoints.length < USUAL_MARKERS.mostCount ? [fixOf(action, false, addMarker(end.block, '5m'))] : [],
  };
}

/** Such a log shows no markers, but a read that stays flat while the prompt grows shows that none moves along. */
function* flatRead(request: Step): Iterable<Report> {
  const { call, recorded, uncachedRepeat } = request;
  if (hasBody(call) || !recorded || !uncachedRepeat || cachedTokens(recorded) === 0) return;
  const remedy = clientRemedyOf('not-cached', call.client) ?? 'Mark the last message.';
  yield {
    request,
    path: [],
    group: 'usage',
    costUsd: uncachedRepeat.costUsd,
    message: `What is cached stays at ${formatCount(cachedTokens(recorded))} tokens while the prompt grows, so ${formatCount(uncachedRepeat.tokens)} tokens of history are sent again uncached. ${remedy}`,
  };
}

/** For a vendor that takes no markers, a gateway makes an explicit cache of the marked head, and then only that is read. */
function* pinnedRead(request: BodyStep, { analysis }: RuleContext): Iterable<Report> {
  const { call, model, recorded, link } = request;
  const before = stepAt(analysis, link?.parentIndex)?.recorded;
  if (providerOf(model).markers || !recorded?.cacheRead || recorded.cacheRead !== before?.cacheRead) return;
  const tokens = promptTokens(before) - recorded.cacheRead;
  if (tokens < LEAST_TOKENS || !call.request.system.some(({ marker }) => marker)) return;
  yield {
    request,
    path: ['messages', 0],
    group: 'pinned',
    message: `The read stays at ${formatCount(recorded.cacheRead)} tokens while the prompt grows, so ${formatCount(tokens)} tokens of history are sent again uncached. A gateway such as LiteLLM probably turns the cache_control markers into an explicit cache, which never grows. Leave them out for this model, so that its implicit cache can hold the history.`,
  };
}
