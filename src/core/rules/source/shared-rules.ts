// The ordinary rules, applied to source code. They report only what is certain despite the holes in a request.
import { groupBy } from '../../group-by';
import { KNOWN_MODELS } from '../../providers/catalogue';
import { changeBetween } from '../../readers/text-change';
import { fixedTextOf, isBlank } from '../../readers/source/sketch';
import { marginTokens } from '../../stepper/provenance';
import { shortfallsOf } from '../../stepper/shortfalls';
import { countOf, formatCount } from '../../wording';
import { editLosesCache } from '../checks/edit-loses-cache';
import { tooManyBreakpoints } from '../checks/too-many-breakpoints';
import { ttlOrder } from '../checks/ttl-order';
import { contextOf } from '../context';
import { rangeOfPlace } from '../lint';
import type { Rule } from '../rule';
import type { Prefix, SourceContext, SourceReport, SourceRequest } from './analysis';
import { steadyPrefixesOf } from './changing';

export const LEAST_MINIMUM_TOKENS = Math.min(...KNOWN_MODELS.flatMap(({ minimumTokens }) => minimumTokens ?? []));

function reportsOf(rule: Rule, { analysis }: SourceRequest, baseline?: SourceRequest): SourceReport[] {
  // What a sketch lacks could look like a fault that the API rejects, so no baseline counts as rejected.
  const context = { ...contextOf(analysis, baseline?.analysis), warmedNothing: () => false };
  return [...rule.check(context)].map((report) => ({ ...report, range: rangeOfPlace(report) }));
}

export function tooManyMarkers({ requests }: SourceContext): SourceReport[] {
  return requests.flatMap((request) => (request.sketch.managesMarkers ? [] : reportsOf(tooManyBreakpoints, request)));
}

export function lifetimesOutOfOrder({ requests }: SourceContext): SourceReport[] {
  const markers = groupBy(
    requests.flatMap(({ prefixes }) => prefixes),
    ({ marker }) => marker.span.start,
  );
  // Two lifetimes that each depend on a setting may well depend on it together.
  const isCertain = ({ marker }: Prefix): boolean =>
    marker.ttl !== null && (markers.get(marker.span.start) ?? []).every((other) => other.marker.ttl === marker.ttl);
  return requests.flatMap((request) =>
    request.prefixes.every(isCertain) && !request.sketch.managesMarkers ? reportsOf(ttlOrder, request) : [],
  );
}

/** Why a prefix certainly caches nothing; undefined if it may cache something. */
export function shortfallOf(
  { sketch, layout, analysis: { engine } }: SourceRequest,
  { breakpoint, holes }: Prefix,
): string | undefined {
  const { slot } = breakpoint;
  const minimum = sketch.model === null ? null : layout.model.minimumTokens;
  const unseenTokens = holes.reduce((sum, { mostTokens = Infinity }) => sum + mostTokens, 0);
  if (slot.endTokens + unseenTokens + marginTokens(slot, layout, engine) >= (minimum ?? LEAST_MINIMUM_TOKENS))
    return undefined;
  return minimum === null
    ? `This prefix is about ${countOf(slot.endTokens, 'token')}, and no model caches fewer than ${formatCount(LEAST_MINIMUM_TOKENS)}, so it caches nothing.`
    : shortfallsOf(layout, engine).find((each) => each.breakpoint === breakpoint)?.message;
}

/** Only where no request that has the marker caches anything. A short prefix that a later one covers costs nothing. */
export function* shortPrefixes({ requests }: SourceContext): Iterable<SourceReport> {
  const unmarkedCalls = new Set(
    requests.filter(({ prefixes }) => prefixes.length === 0).map(({ sketch }) => sketch.span.start),
  );
  // Code that measures the prompt before it marks it knows better, and an empty prompt is there to be replaced.
  const isInDoubt = (request: SourceRequest): boolean =>
    (request.sketch.managesMarkers && unmarkedCalls.has(request.sketch.span.start)) ||
    cachedPartOf(request).text === '';
  // Where some callers name the model, the call is judged by theirs.
  const namingCalls = new Set(requests.flatMap(({ sketch }) => (sketch.model === null ? [] : sketch.span.start)));
  const judged = requests.filter(({ sketch }) => sketch.model !== null || !namingCalls.has(sketch.span.start));
  const marked = judged.flatMap((request) =>
    request.prefixes.map(({ marker }) => ({ request, marker, last: request.prefixes.at(-1) })),
  );
  for (const uses of groupBy(marked, ({ marker }) => `${marker.span.file} ${marker.span.start}`).values()) {
    const messages = uses.map(({ request, last }) => last && !isInDoubt(request) && shortfallOf(request, last));
    const index = Math.max(
      0,
      uses.findIndex(({ request }) => request.sketch.model !== null),
    );
    const [use, message] = [uses[index], messages[index]];
    if (use && message && use.marker === use.last?.marker && messages.every(Boolean))
      yield {
        range: use.request.rangeAt(use.marker.span),
        message: `${message} Remove the marker, or put it after more text that stays the same.`,
      };
  }
}

function cachedPartOf({ sketch, prefixes }: SourceRequest): { text: string; holes: number } {
  const pieces = sketch.blocks.slice(0, (prefixes.at(-1)?.blockIndex ?? -1) + 1).flatMap((block) => block.pieces);
  return { text: fixedTextOf(pieces), holes: pieces.filter(isBlank).length };
}

/** Text that became a hole, or a hole that became text, may be the same text in another place. */
function isComparable(before: SourceRequest, now: SourceRequest): boolean {
  const [old, current] = [cachedPartOf(before), cachedPartOf(now)];
  const holesGained = current.holes - old.holes;
  const isMoved = holesGained * (current.text.length - old.text.length) < 0;
  return !isMoved && (before.sketch.model === null) === (now.sketch.model === null);
}

/** Whether one stretch of less than half its cached text is all that differs. */
function isMostlyKept(before: SourceRequest, now: SourceRequest): boolean {
  const { text } = cachedPartOf(before);
  const { start, oldEnd } = changeBetween(text, cachedPartOf(now).text);
  return oldEnd - start < text.length / 2;
}

export function* costlyEdits({ requests, baseline }: SourceContext): Iterable<SourceReport> {
  const byRoute = new Map(
    baseline.flatMap((request) => request.sketch.routes.map((route) => [route, request] as const)),
  );
  const keysOf = ({ prefixes }: SourceRequest): string => prefixes.map(({ breakpoint }) => breakpoint.slot.key).join();
  const unchanged = new Set(requests.map(keysOf));
  // A route is named after its functions, so it goes when one is renamed.
  const routes = new Set(requests.flatMap(({ sketch }) => sketch.routes));
  const gone = baseline.filter(({ sketch }) => !sketch.routes.some((route) => routes.has(route)));
  const warm = new Set(baseline.map(keysOf));
  // The first report at a place stays, so an edit is priced on a model that some caller names.
  const isUnnamed = ({ sketch }: SourceRequest): number => Number(sketch.model === null);
  for (const request of requests.toSorted((a, b) => isUnnamed(a) - isUnnamed(b))) {
    const before =
      request.sketch.routes.map((route) => byRoute.get(route)).find(Boolean) ??
      (warm.has(keysOf(request)) ? undefined : gone.find((each) => isMostlyKept(each, request)));
    // A prefix that some request still sends stays warm.
    if (!before || unchanged.has(keysOf(before)) || !isComparable(before, request)) continue;
    // One that a clock broke on every call was never warm.
    const keys = new Set(request.prefixes.map(({ breakpoint }) => breakpoint.slot.key));
    const steady = steadyPrefixesOf(before);
    if (steady.length < before.prefixes.length && steady.every(({ breakpoint }) => keys.has(breakpoint.slot.key)))
      continue;
    const isAtLeast = before.prefixes.some(({ holes }) => holes.length > 0);
    const assumption =
      request.sketch.model === null
        ? ` The source does not show the model, so ${request.layout.model.name} is assumed.`
        : '';
    for (const report of reportsOf(editLosesCache, request, before))
      yield {
        ...report,
        // What the source does not show is paid for again too, which may outweigh what the edit saves.
        ...(isAtLeast && report.severity === 'info' && { severity: 'warning', costUsd: null }),
        message: `${report.message}${isAtLeast ? ' The source does not show the whole prefix, so the cost is the least it can be.' : ''}${assumption}`,
      };
  }
}
