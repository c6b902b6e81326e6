// What the text editor shows beside a file: CodeLenses, gutter spans and the status bar.
import { breakpointState, sectionTokens, slotsOf } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import type { Analysis } from '../../core/traffic/analyze';
import { totalUsd } from '../../core/traffic/bill';
import { missText } from '../../core/traffic/miss';
import { type SpanState, spanStateOf } from '../../core/traffic/spans';
import { expiryOf, isBodyStep, type Step } from '../../core/traffic/step';
import { assumptionsOf, totalsOf } from '../../core/traffic/totals';
import { cachedTokens, hitRate, promptTokens, rangeOf, writtenTokens } from '../../core/transcript';
import { countOf, formatCompact, formatCount, formatShare, formatUsd } from '../../core/wording';
import { unpricedTextOf } from '../analyze';
import { placedUsage } from './hover';
import type { Checked } from './views';

const MOST_MARKED_REQUESTS = 2000;

export function marksOf(analysis: Analysis): Omit<Checked, 'findings'> {
  const { steps: requests } = analysis;
  const [only] = requests.length === 1 ? requests : [];
  return {
    lenses: only ? breakpointLenses(only, analysis) : requests.slice(-MOST_MARKED_REQUESTS).flatMap(requestLens),
    spans: only ? blockSpans(only) : requests.slice(-MOST_MARKED_REQUESTS).flatMap(requestSpan),
    status: statusOf(analysis),
    unknownModel:
      requests.find(({ layout }) => isSimulated(layout.model) && !layout.model.isListed)?.layout.request.model ??
      undefined,
  };
}

function breakpointLenses(request: Step, { transcript }: Analysis): Checked['lenses'] {
  const { layout } = request;
  const usage = placedUsage(request);
  return layout.breakpoints.flatMap((breakpoint, index) => {
    const { block, endTokens } = breakpoint.slot;
    const source = block.marker?.source ?? block.source;
    if (!source || !usage) return [];
    const state = breakpointState(breakpoint, layout, usage);
    const size = countOf(endTokens, 'token');
    const fate =
      state === 'below-minimum'
        ? `under the minimum of ${formatCount(layout.model.minimumTokens ?? 0)}`
        : request.recorded
          ? state
          : 'cached';
    const title = transcript.template
      ? `Fixed opening · ${size}`
      : `Breakpoint ${index + 1}${breakpoint.isAutomatic ? ' (automatic)' : ''} · ${size} · ${breakpoint.ttl} · ${fate}`;
    return { range: rangeOf(source), title };
  });
}

function requestLens(request: Step): Checked['lenses'] {
  const { index, layout, usage, cost, miss } = request;
  const { source } = layout.request;
  const placed = placedUsage(request);
  if (!source || !usage) return [];
  const breakpoints =
    !isBodyStep(request) || !placed
      ? []
      : layout.breakpoints.map(
          (breakpoint, nth) => `breakpoint ${nth + 1} ${breakpointState(breakpoint, layout, placed).replace('-', ' ')}`,
        );
  const parts = [
    `Request ${index}`,
    `${formatCompact(promptTokens(usage))} tokens`,
    `${formatShare(hitRate(usage))} read`,
    ...(cost ? [formatUsd(totalUsd(cost))] : []),
  ];
  return [{ range: rangeOf(source), title: [...parts, ...(miss ? [missText(miss)] : breakpoints)].join(' · ') }];
}

function blockSpans(request: Step): Checked['spans'] {
  const usage = placedUsage(request);
  const spans: { range: Checked['spans'][number]['range']; state: SpanState; section: string }[] = [];
  for (const slot of usage ? slotsOf(request.layout) : []) {
    const { source } = slot.block;
    if (!source || !usage) continue;
    const [range, state, last] = [rangeOf(source), spanStateOf(slot, usage), spans.at(-1)];
    const continues =
      last?.state === state && last.section === slot.section && last.range.end.offset <= range.start.offset;
    if (continues) last.range = { start: last.range.start, end: range.end };
    else spans.push({ range, state, section: slot.section });
  }
  return spans;
}

/** In a log each request is a line, so it is marked by what became of most of it. */
function requestSpan({ layout: { request }, usage }: Step): Checked['spans'] {
  if (!request.source || !usage || cachedTokens(usage) === 0) return [];
  return [{ range: rangeOf(request.source), state: usage.cacheRead >= writtenTokens(usage) ? 'read' : 'written' }];
}

function statusOf(analysis: Analysis): Checked['status'] {
  const { steps: requests } = analysis;
  const last = requests.findLast(({ call }) => !call.isNested);
  if (!last) return { text: 'no requests', details: [], expiresAtMs: null };
  const { layout, usage, provenance } = last;
  const tokens = usage ? promptTokens(usage) : layout.totalTokens;
  const isGuess = !usage || provenance === 'estimated';
  const totals = totalsOf(requests);
  const unpricedText = unpricedTextOf(requests);
  const cost = unpricedText ? `over ${formatUsd(totalUsd(totals.knownCost))}` : formatUsd(totalUsd(totals.cost));
  const isLog = requests.length > 1;
  const share = !usage
    ? ''
    : isLog
      ? ` · ${formatShare(hitRate(totals.usage))} read from cache`
      : ` · ${formatShare(cachedTokens(usage) / (tokens || 1))} cached`;
  const sections = Object.entries(sectionTokens(layout)).map(([name, size]) => `${name} ${formatCount(size)}`);
  return {
    text: `${isGuess ? '~' : ''}${formatCompact(tokens)} tokens${share}`,
    details: [
      `${isLog ? 'Last request: ' : ''}${countOf(tokens, 'token')} on ${layout.model.name} (${usage ? provenance : "by Claude's tokenizer"})`,
      sections.join(' · '),
      ...(isLog ? [`${countOf(requests.length, 'request')}, ${cost}`] : []),
      ...(unpricedText ? [unpricedText] : []),
      ...assumptionsOf(analysis),
    ],
    expiresAtMs: usage && cachedTokens(usage) > 0 ? expiryOf(last) : null,
  };
}
