// What the text editor shows beside a file: CodeLenses and gutter spans.
import { breakpointState, slotsOf } from '../../core/providers/layout';
import { isSimulated } from '../../core/providers/model';
import { providerOf } from '../../core/providers/registry';
import type { Analysis } from '../../core/stepper/analyze';
import { totalUsd } from '../../core/stepper/bill';
import { missText } from '../../core/stepper/judge/miss';
import { type SpanState, spanStateOf } from '../../core/stepper/spans';
import { isBodyStep, type Step } from '../../core/stepper/step';
import { cachedTokens, hitRate, promptTokens, rangeOf, type Source, writtenTokens } from '../../core/transcript';
import { countOf, formatCompact, formatCount, formatShare, formatUsd } from '../../core/wording';
import { placedUsage } from './steps';
import type { Checked } from './views';

const MOST_MARKED_REQUESTS = 2000;

export function marksOf(analysis: Analysis): Omit<Checked, 'findings' | 'status'> {
  const { steps: requests } = analysis;
  const [only] = requests.length === 1 ? requests : [];
  const latest = requests.slice(-MOST_MARKED_REQUESTS);
  const spans = only ? blockSpans(only) : latest.flatMap(requestSpan);
  return {
    lenses: only
      ? breakpointLenses(only, analysis)
      : latest.flatMap((request) => requestLens(request, `Request ${request.index}`)),
    // What an agent caches of an instruction file is not known.
    spans: analysis.transcript.template?.isInstructions ? [] : spans,
    unknownModel:
      requests.find(({ layout }) => isSimulated(layout.model) && !layout.model.isListed)?.layout.request.model ??
      undefined,
  };
}

function breakpointLenses(request: Step, { transcript: { template } }: Analysis): Checked['lenses'] {
  const { layout } = request;
  const { markers } = providerOf(layout.model);
  const usage = placedUsage(request);
  return layout.breakpoints.flatMap((breakpoint, index) => {
    const { block, endTokens } = breakpoint.slot;
    const source = block.marker?.source ?? block.source;
    if (!source || !usage) return [];
    const [range, size] = [rangeOf(source), countOf(endTokens, 'token')];
    if (template) return { range, title: `${template.firstVariable ? 'Fixed opening' : 'Whole prompt'} · ${size}` };
    if (!markers) return { range, title: `Cached up to here, at best · ${size}` };
    const name = `Breakpoint ${index + 1}${breakpoint.isAutomatic ? ' (automatic)' : ''}`;
    const fate = fateText(breakpointState(breakpoint, layout, usage), request);
    return { range, title: [name, size, markers.ttls[breakpoint.ttl], fate].join(' · ') };
  });
}

function fateText(state: ReturnType<typeof breakpointState>, { layout, recorded }: Step): string {
  if (state === 'below-minimum') return `under the minimum of ${formatCount(layout.model.minimumTokens ?? 0)}`;
  return recorded ? state : 'cached: the first call writes it, later ones read it';
}

function requestLens(request: Step, name: string | undefined): Checked['lenses'] {
  const { layout, usage, cost, miss } = request;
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
    name,
    `${formatCompact(promptTokens(usage))} tokens`,
    `${formatShare(hitRate(usage))} read`,
    ...(cost ? [formatUsd(totalUsd(cost))] : []),
  ];
  return [{ range: rangeOf(source), title: [...parts, ...(miss ? [missText(miss)] : breakpoints)].join(' · ') }];
}

function blockSpans(request: Step): Checked['spans'] {
  const usage = placedUsage(request);
  if (!usage) return [];
  const runs: { first: Source; last: Source; state: SpanState; section: string }[] = [];
  for (const slot of slotsOf(request.layout)) {
    const { source } = slot.block;
    if (!source) continue;
    const state = spanStateOf(slot, usage);
    const run = runs.at(-1);
    if (run?.state === state && run.section === slot.section && precedes(run.last, source)) run.last = source;
    else runs.push({ first: source, last: source, state, section: slot.section });
  }
  return runs.map(({ first, last, ...run }) => ({
    range: { start: rangeOf(first).start, end: rangeOf(last).end },
    ...run,
  }));
}

/** The items of a list stand in order, so most blocks need not be looked up in the text. */
function precedes(one: Source, other: Source): boolean {
  let depth = 0;
  while (depth < one.path.length && one.path[depth] === other.path[depth]) depth++;
  const index = one.path[depth];
  const otherIndex = other.path[depth];
  return one.record === other.record && typeof index === 'number' && typeof otherIndex === 'number'
    ? index < otherIndex
    : rangeOf(one).end.offset <= rangeOf(other).start.offset;
}

/** In a log each request is a line, so it is marked by what became of most of it. */
function requestSpan({ layout: { request }, usage }: Step): Checked['spans'] {
  if (!request.source || !usage || cachedTokens(usage) === 0) return [];
  return [{ range: rangeOf(request.source), state: usage.cacheRead >= writtenTokens(usage) ? 'read' : 'written' }];
}
