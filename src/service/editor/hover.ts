import { type Breakpoint, breakpointState } from '../../core/providers/layout';
import { isBestCase, providerOf } from '../../core/providers/registry';
import { lastMarked, type Slot } from '../../core/providers/slot';
import type { Analysis } from '../../core/stepper/analyze';
import { prefixCostOf, termsOf, totalUsd } from '../../core/stepper/bill';
import { missText } from '../../core/stepper/judge/miss';
import { shortfallsOf } from '../../core/stepper/shortfalls';
import { kindOfSlot, placeOfSlot, spanStateOf } from '../../core/stepper/spans';
import type { Step } from '../../core/stepper/step';
import {
  promptTokens,
  rangeOf,
  type Source,
  type SourceRange,
  type SourceRecord,
  type Usage,
  within,
  writtenTokens,
} from '../../core/transcript';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { OpenFile } from './open-file';
import { createSectionHover } from './section-hover';
import { placedUsage } from './steps';
import type { HoverText } from './views';

type Section = HoverText['sections'][number];

interface Target {
  readonly source: Source;
  readonly sections: (offset: number) => Section[];
}

/** What is at this place in the text? */
export function hoverAt({ checked, source, record }: OpenFile, offset: number): HoverText | undefined {
  if (record) return record.hoverAt(offset);
  if (source) return source.hoverAt(offset);
  return checked && (checked.hover ??= createHover(checked.analysis))(offset);
}

/** Finds the innermost marker, block or request at an offset. A block is described in the first request that sends it. */
export function createHover(analysis: Analysis): (offset: number) => HoverText | undefined {
  const byRecord = new Map<SourceRecord, Target[]>();
  const add = (source: Source | undefined, sections: Target['sections']): void => {
    if (!source) return;
    const targets = byRecord.get(source.record) ?? [];
    targets.push({ source, sections });
    byRecord.set(source.record, targets);
  };
  const sectionAt = createSectionHover(analysis);
  const seen = new Set<Slot>();
  for (const request of analysis.steps) {
    const { layout } = request;
    const breakpointsAt = (slot: Slot): Section[] =>
      layout.breakpoints
        .filter((breakpoint) => breakpoint.slot === slot && !slot.block.marker?.isInferred)
        .map((breakpoint) => breakpointSection(breakpoint, request, analysis));
    for (let slot: Slot | null = layout.last; slot && !seen.has(slot); slot = slot.previous) {
      const own = slot;
      seen.add(own);
      add(own.block.marker?.source, () => breakpointsAt(own));
      add(own.block.source, (offset) => [
        ...(own.section === 'system' || own.messageIndex === 0 ? sectionAt(request.index, own.block, offset) : []),
        blockSection(own, request, analysis),
        ...breakpointsAt(own),
      ]);
    }
    const automatic = layout.breakpoints.find(({ isAutomatic, implicit }) => isAutomatic && !implicit);
    if (automatic) add(within(layout.request.source, 'cache_control'), () => breakpointsAt(automatic.slot));
    if (analysis.steps.length > 1)
      add(layout.request.source, () => [requestSection(request, `Request ${request.index}`)]);
  }
  const sizeOf = ({ start, end }: SourceRange): number => end.offset - start.offset;
  return (offset) => {
    const holds = ({ start, end }: SourceRange): boolean => start.offset <= offset && offset < end.offset;
    const targets = [...byRecord].flatMap(([record, own]) => (holds(record.rangeOf([])) ? own : []));
    const [found] = targets
      .map(({ source, sections }) => ({ range: withKey(source), sections }))
      .filter(({ range }) => holds(range))
      .sort((a, b) => sizeOf(a.range) - sizeOf(b.range));
    return found && { range: found.range, sections: found.sections(offset) };
  };
}

/** People point at the word `cache_control`, which is outside the range of its value. */
function withKey(source: Source): SourceRange {
  return ['cache_control', 'prompt_cache_breakpoint'].includes(String(source.path.at(-1)))
    ? (source.record.rangeOfProperty?.(source.path) ?? rangeOf(source))
    : rangeOf(source);
}

function breakpointSection(breakpoint: Breakpoint, request: Step, analysis: Analysis): Section {
  const { layout } = request;
  const { model, breakpoints } = layout;
  const { slot, ttl, implicit } = breakpoint;
  const usage = placedUsage(request);
  if (!usage) return { title: 'Breakpoint', lines: [model.assumption ?? ''] };
  const state = breakpointState(breakpoint, layout, usage);
  const shortfall = shortfallsOf(layout, analysis.engine).find((candidate) => candidate.breakpoint === breakpoint);
  const price = prefixCostOf(layout, breakpoint, termsOf(request.call));
  const isLone = analysis.steps.length === 1 && !request.recorded;
  const fate = isLone
    ? 'Written by the first request, and read by those that follow in time.'
    : `${state === 'read' ? 'Read' : 'Written'} by this request.`;
  const minimum = model.minimumTokens === null ? 'not known' : formatCount(model.minimumTokens);
  const prefixText = `Prefix: ${countOf(slot.endTokens, 'token')}. Minimum on ${model.name}: ${minimum}.`;
  const { markers } = providerOf(model);
  if (!markers) {
    const prices = price && `Read ${formatUsd(price.readUsd)} · uncached ${formatUsd(price.uncachedUsd)}`;
    const promise = 'A later request reads at most this much of it: no hit is promised.';
    return { title: 'Cached up to here, at best', lines: [prefixText, promise, prices ?? 'The price is not known.'] };
  }
  const number = `${breakpoints.indexOf(breakpoint) + 1} of ${breakpoints.length} (${markers.limitText})`;
  return {
    title: analysis.transcript.template
      ? `If a breakpoint ends ${analysis.transcript.template.firstVariable ? 'the fixed opening' : 'this text'}`
      : `Breakpoint ${number}${originText(breakpoint)}`,
    lines: [
      prefixText,
      `Lifetime: ${markers.lifetimeTexts[ttl]}.`,
      ...(implicit === 'opening'
        ? ['An entry has been seen here without a marker, but only a marker guarantees it.']
        : []),
      ...(shortfall ? [shortfall.message] : []),
      ...(state === 'below-minimum' ? [] : [fate]),
      price
        ? `Write ${formatUsd(price.writeUsd)} · read ${formatUsd(price.readUsd)} · uncached ${formatUsd(price.uncachedUsd)}`
        : 'The price is not known.',
    ],
  };
}

function originText({ implicit, isAutomatic }: Breakpoint): string {
  if (implicit) return implicit === 'opening' ? ', assumed' : ', implicit';
  return isAutomatic ? ', automatic' : '';
}

function blockSection(slot: Slot, request: Step, analysis: Analysis): Section {
  const { block, tokens, endTokens, caveat } = slot;
  const usage = placedUsage(request);
  const isEstimated = caveat || !usage || analysis.engine.meter.method === 'estimate';
  const counting = isEstimated ? 'estimated' : 'counted offline';
  const method = block.hidden ? 'sized from usage' : counting;
  return {
    title: `${countOf(tokens, 'token')} · ${kindOfSlot(slot)} · ${placeOfSlot(slot)}`,
    lines: [
      `Offset ${formatCount(endTokens - tokens)} to ${formatCount(endTokens)} of ${formatCount(request.layout.totalTokens)} (${method}).`,
      usage && !block.isUnread ? coverText(slot, request, usage, analysis) : undefined,
      block.note,
      block.hidden ? undefined : caveat,
      usage ? undefined : "Counted by Claude's tokenizer, which is not this model's.",
    ].flatMap((text) => text ?? []),
  };
}

/** Whether a block is cached, and by which breakpoint. */
function coverText(
  slot: Slot,
  { layout, index, recorded }: Step,
  usage: Usage,
  { steps, transcript }: Analysis,
): string {
  const { model, breakpoints } = layout;
  if (transcript.template) {
    return slot.depth <= (lastMarked(layout.last)?.depth ?? 0)
      ? 'It can be cached for as long as it stays the same.'
      : 'From the first variable on, nothing can be cached.';
  }
  const covering = breakpoints.find(
    (breakpoint) =>
      breakpoint.slot.depth >= slot.depth && breakpointState(breakpoint, layout, usage) !== 'below-minimum',
  );
  if (!covering) {
    const minimumTokens = model.minimumTokens ?? 0;
    return layout.totalTokens < minimumTokens && providerOf(model).implicitTtlOf
      ? `The prompt is under the minimum of ${formatCount(minimumTokens)} tokens, so it is not cached.`
      : `${providerOf(model).markers ? 'No breakpoint covers it' : 'It is past the end of what this model caches'}, so it is never cached.`;
  }
  if (isBestCase(model)) return `It is cached at best, as ${model.name} promises no hit.`;
  const name = `breakpoint ${breakpoints.indexOf(covering) + 1}${covering.slot.block.marker?.isInferred ? ' (inferred)' : ''}`;
  return steps.length > 1 || recorded
    ? `Covered by ${name}; ${spanStateOf(slot, usage)} in request ${index}.`
    : `Covered by ${name}: the first call writes it to the cache, as the gutter shows, and later calls read it.`;
}

function requestSection({ layout, usage, provenance, cost, miss }: Step, name: string | undefined): Section {
  const title = `${name} · ${layout.model.name}`;
  if (!usage) return { title, lines: ['No usage is recorded.'] };
  const atMost = provenance !== 'recorded' && isBestCase(layout.model) ? 'At most ' : '';
  return {
    title,
    lines: [
      `${countOf(promptTokens(usage), 'token')} (${provenance}), ${cost ? formatUsd(totalUsd(cost)) : 'price not known'}`,
      `${atMost}${formatCount(usage.cacheRead)} read · ${formatCount(writtenTokens(usage))} written · ${formatCount(usage.input)} uncached`,
      ...(miss ? [missText(miss)] : []),
    ],
  };
}
