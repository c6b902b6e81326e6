import { type Breakpoint, breakpointState } from '../../core/providers/layout';
import { isBestCase, providerOf } from '../../core/providers/registry';
import { lastMarked, type Slot } from '../../core/providers/slot';
import type { Analysis } from '../../core/traffic/analyze';
import { prefixCostOf, termsOf, totalUsd } from '../../core/traffic/bill';
import { missText } from '../../core/traffic/miss';
import { shortfallsOf } from '../../core/traffic/shortfalls';
import { alignedUsage, kindOfSlot, placeOfSlot, spanStateOf } from '../../core/traffic/spans';
import type { Step } from '../../core/traffic/step';
import {
  promptTokens,
  rangeOf,
  replayIndexesOf,
  type Source,
  type SourceRange,
  type SourceRecord,
  type Usage,
  within,
  writtenTokens,
} from '../../core/transcript';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import { OpenFile } from './open-file';
import type { HoverText } from './views';

type Section = HoverText['sections'][number];

interface Target {
  readonly source: Source;
  readonly sections: () => Section[];
}

/** What the request read and wrote, in the positions of our own count. Null for another vendor's model. */
export function placedUsage({ call, layout, predicted, provenance }: Step): Usage | null {
  const billed = provenance === 'recorded' ? call.reply?.bill?.context : undefined;
  return predicted && billed ? alignedUsage(billed, layout, predicted) : predicted;
}

/** The preview leaves out rejected and nested calls, so its number for a request can be lower. */
export function requestNamesOf({ transcript }: Analysis): string[] {
  return replayIndexesOf(transcript.calls).map((shown, index) =>
    shown === index ? `Request ${index}` : `Request ${index} (${shown ?? 'not'} in the preview)`,
  );
}

/** What is at this place in the text? */
export function hoverAt({ checked, source }: OpenFile, offset: number): HoverText | undefined {
  if (source) return source.hoverAt(offset);
  return checked && (checked.hover ??= createHover(checked.analysis))(offset);
}

/** Finds the innermost marker, block or request at an offset. A block is described in the first request that sends it. */
function createHover(analysis: Analysis): (offset: number) => HoverText | undefined {
  const byRecord = new Map<SourceRecord, Target[]>();
  const add = (source: Source | undefined, sections: Target['sections']): void => {
    if (source && !byRecord.get(source.record)?.push({ source, sections }))
      byRecord.set(source.record, [{ source, sections }]);
  };
  const [seen, names] = [new Set<Slot>(), requestNamesOf(analysis)];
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
      add(own.block.source, () => [blockSection(own, request, analysis), ...breakpointsAt(own)]);
    }
    const automatic = layout.breakpoints.find(({ isAutomatic, implicit }) => isAutomatic && !implicit);
    if (automatic) add(within(layout.request.source, 'cache_control'), () => breakpointsAt(automatic.slot));
    if (analysis.steps.length > 1) add(layout.request.source, () => [requestSection(request, names[request.index])]);
  }
  const sizeOf = ({ start, end }: SourceRange): number => end.offset - start.offset;
  return (offset) => {
    const holds = ({ start, end }: SourceRange): boolean => start.offset <= offset && offset < end.offset;
    const targets = [...byRecord].flatMap(([record, own]) => (holds(record.rangeOf([])) ? own : []));
    const [found] = targets
      .map(({ source, sections }) => ({ range: withKey(source), sections }))
      .filter(({ range }) => holds(range))
      .sort((a, b) => sizeOf(a.range) - sizeOf(b.range));
    return found && { range: found.range, sections: found.sections() };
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
  const { slot, ttl, isAutomatic, implicit } = breakpoint;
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
  const origin = implicit ? (implicit === 'opening' ? ', assumed' : ', implicit') : isAutomatic ? ', automatic' : '';
  return {
    title: analysis.transcript.template
      ? `If a breakpoint ends ${analysis.transcript.template.firstVariable ? 'the fixed opening' : 'this text'}`
      : `Breakpoint ${number}${origin}`,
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

function blockSection(slot: Slot, request: Step, { steps: requests, engine, transcript }: Analysis): Section {
  const { layout, index } = request;
  const { block, tokens, endTokens, caveat } = slot;
  const usage = placedUsage(request);
  const number =
    layout.breakpoints.findIndex(
      (breakpoint) =>
        breakpoint.slot.depth >= slot.depth && usage && breakpointState(breakpoint, layout, usage) !== 'below-minimum',
    ) + 1;
  const state =
    usage && (requests.length > 1 || request.recorded)
      ? `; ${spanStateOf(slot, usage)} in request ${index}`
      : ': the first call writes it to the cache, as the gutter shows, and later calls read it';
  const covered = `Covered by breakpoint ${number}${layout.breakpoints[number - 1]?.slot.block.marker?.isInferred ? ' (inferred)' : ''}${state}.`;
  const cover = transcript.template
    ? slot.depth <= (lastMarked(layout.last)?.depth ?? 0)
      ? 'It can be cached for as long as it stays the same.'
      : 'From the first variable on, nothing can be cached.'
    : number > 0
      ? isBestCase(layout.model)
        ? `It is cached at best, as ${layout.model.name} promises no hit.`
        : covered
      : layout.totalTokens < (layout.model.minimumTokens ?? 0) && providerOf(layout.model).implicitTtlOf
        ? `The prompt is under the minimum of ${formatCount(layout.model.minimumTokens ?? 0)} tokens, so it is not cached.`
        : 'No breakpoint covers it, so it is never cached.';
  const method = block.hidden
    ? 'sized from usage'
    : caveat || !usage || engine.meter.method === 'estimate'
      ? 'estimated'
      : 'counted offline';
  return {
    title: `${countOf(tokens, 'token')} · ${kindOfSlot(slot)} · ${placeOfSlot(slot)}`,
    lines: [
      `Offset ${formatCount(endTokens - tokens)} to ${formatCount(endTokens)} of ${formatCount(layout.totalTokens)} (${method}).`,
      ...(usage && !block.isUnread ? [cover] : []),
      ...[
        block.note,
        block.hidden ? undefined : caveat,
        usage ? undefined : "Counted by Claude's tokenizer, which is not this model's.",
      ].flatMap((text) => text ?? []),
    ],
  };
}

function requestSection({ layout, usage, provenance, cost, miss }: Step, name: string | undefined): Section {
  const split =
    usage &&
    `${provenance !== 'recorded' && isBestCase(layout.model) ? 'At most ' : ''}${formatCount(usage.cacheRead)} read · ${formatCount(writtenTokens(usage))} written · ${formatCount(usage.input)} uncached`;
  return {
    title: `${name} · ${layout.model.name}`,
    lines:
      usage && split
        ? [
            `${countOf(promptTokens(usage), 'token')} (${provenance}), ${cost ? formatUsd(totalUsd(cost)) : 'price not known'}`,
            split,
            ...(miss ? [missText(miss)] : []),
          ]
        : ['No usage is recorded.'],
  };
}
