// What the editor shows beside and over source: the size of each prompt string, and each marker's prefix.
import { groupBy } from '../../core/group-by';
import { meetsMinimum } from '../../core/providers/layout';
import { fixedTextOf, isBlank, isFixed, type Span } from '../../core/readers/source/sketch';
import type { Prefix, SourceAnalysis, SourceRequest } from '../../core/rules/source/analysis';
import { steadyPrefixesOf } from '../../core/rules/source/changing';
import { LEAST_MINIMUM_TOKENS, shortfallOf } from '../../core/rules/source/shared-rules';
import { prefixCostOf, termsOf } from '../../core/stepper/bill';
import { type SourceRange, textBlock, unsentCall } from '../../core/transcript';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { Checked, HoverText } from '../editor/views';

/** A shorter string has a hover, but a lens over each would crowd the code. */
const LEAST_LENS_CHARACTERS = 200;
const MOST_LINES_NAMED = 3;
const PLACES = { tools: 'a tool', system: 'the system prompt', messages: 'a message' };

export interface SourceMark {
  readonly range: SourceRange;
  readonly lens?: () => string;
  readonly section: () => HoverText['sections'][number];
}

function sizeText(tokens: number, isLeast: boolean): string {
  return `${isLeast ? 'at least ' : ''}${countOf(tokens, 'token')}`;
}

function endTokensOf({ prefix }: { prefix: Prefix }): number {
  return prefix.breakpoint.slot.endTokens;
}

/** Of the requests that have a marker, the one with a known model and the shortest prefix is shown. */
function markerMarks(requests: readonly SourceRequest[]): SourceMark[] {
  const uses = requests.flatMap((request) =>
    request.prefixes.map((prefix) => ({ request, prefix, range: request.rangeAt(prefix.marker.span) })),
  );
  return [...groupBy(uses, ({ range }) => range.start.offset).values()].map((all) => {
    const named = all.filter(({ request }) => request.sketch.model !== null);
    const shown = named.length > 0 ? named : all;
    const { request, prefix, range } = shown.reduce((least, use) =>
      endTokensOf(use) < endTokensOf(least) ? use : least,
    );
    const [{ layout, sketch }, { breakpoint, marker }] = [request, prefix];
    const tokens = breakpoint.slot.endTokens;
    const isLeast = shown.some(
      (use) =>
        use.prefix.holes.length > 0 || (use.request.layout.model.id === layout.model.id && endTokensOf(use) > tokens),
    );
    // A hole with nothing before it still has a token or two of framing, which would pass for a count.
    const isUnknown =
      isLeast && !sketch.blocks.slice(0, prefix.blockIndex + 1).some(({ pieces }) => pieces.some(isFixed));
    const size = isUnknown ? 'size not known' : sizeText(tokens, isLeast);
    const minimum = sketch.model === null ? null : layout.model.minimumTokens;
    const shortfall = shown.every((use) => shortfallOf(use.request, use.prefix))
      ? shortfallOf(request, prefix)
      : undefined;
    const holes = all.flatMap((use) => use.prefix.holes);
    const unfollowed = [
      ...new Set(
        holes
          .filter(({ cause }) => cause?.kind !== 'clock' && cause?.kind !== 'random')
          .map(({ span }) => request.rangeAt(span).start.line),
      ),
    ].sort((a, b) => a - b);
    const gap =
      unfollowed.length > 0
        ? `not followed: ${unfollowed.length > 1 ? 'lines' : 'line'} ${unfollowed.slice(0, MOST_LINES_NAMED).join(', ')}${unfollowed.length > MOST_LINES_NAMED ? ' and more' : ''}`
        : undefined;
    const isSpoilt = shown.every((use) => !steadyPrefixesOf(use.request).includes(use.prefix));
    const isCached = minimum !== null && meetsMinimum(breakpoint, layout);
    const price = isCached ? prefixCostOf(layout, breakpoint, termsOf(unsentCall(layout.request))) : null;
    const limit = minimum === null ? undefined : `minimum of ${formatCount(minimum)} on ${layout.model.name}`;
    const fate = shortfall
      ? `under ${limit ? `the ${limit}` : "every model's minimum"}`
      : limit
        ? `${isCached ? 'over the ' : ''}${limit}`
        : 'model not known';
    const priceText =
      price &&
      `${isLeast ? 'At least: write' : 'Write'} ${formatUsd(price.writeUsd)} · read ${formatUsd(price.readUsd)} · uncached ${formatUsd(price.uncachedUsd)}`;
    return {
      range,
      lens: () =>
        [
          'Breakpoint',
          size,
          gap,
          marker.ttl,
          fate,
          price &&
            (isSpoilt ? 'changes between calls' : `read ${formatUsd(price.readUsd)}${isLeast ? ' or more' : ''}`),
        ]
          .filter(Boolean)
          .join(' · '),
      section: () => ({
        title: `Breakpoint ${layout.breakpoints.indexOf(breakpoint) + 1} of ${layout.breakpoints.length}${breakpoint.isAutomatic ? ', automatic' : ''}`,
        lines: [
          `Prefix: ${size}.${isLeast ? ' The rest is decided when the code runs, and may differ between requests.' : ''}`,
          limit
            ? `Minimum on ${layout.model.name}: ${formatCount(minimum ?? 0)}.`
            : `${sketch.model === null ? 'The source does not show the model' : `The minimum of ${sketch.model} is not known`}. No model caches fewer than ${formatCount(LEAST_MINIMUM_TOKENS)} tokens.`,
          marker.ttl
            ? `Lifetime: ${marker.ttl === '1h' ? '1 hour' : '5 minutes'}, renewed by each read.`
            : 'The source does not show the lifetime.',
          shortfall ? 'Too short to cache: every request pays for it in full.' : (priceText ?? []),
        ].flat(),
      }),
    };
  });
}

/** A string that several requests send is described in one whose model is known and that caches something. */
function rankOf(request: SourceRequest): number {
  return (
    2 * Number(request.sketch.model === null) + Number(request.prefixes.every((prefix) => shortfallOf(request, prefix)))
  );
}

function stringMarks(requests: readonly SourceRequest[]): SourceMark[] {
  const marks = new Map<number, SourceMark>();
  for (const request of requests.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const { sketch, layout, analysis, prefixes } = request;
    for (const [blockIndex, { pieces, section }] of sketch.blocks.entries())
      for (const own of groupBy(pieces.filter(isFixed), ({ literal }) => `${literal.file} ${literal.start}`).values()) {
        const { literal } = own[0];
        if (literal.file !== sketch.span.file || literal.end === literal.start || marks.has(literal.start)) continue;
        const isInside = ({ file, start }: Span): boolean =>
          file === literal.file && literal.start <= start && start < literal.end;
        // A string that is used twice in a block is counted once.
        const again = own.findIndex((piece, index) => index > 0 && piece.span.start <= own[0].span.start);
        const once = again < 0 ? own : own.slice(0, again);
        const text = fixedTextOf(once);
        const size = (): string => {
          const isFilledIn = pieces.indexOf(once.at(-1) ?? own[0]) - pieces.indexOf(own[0]) >= once.length;
          const isLeast =
            own.some(({ isTemplate }) => isTemplate) ||
            isFilledIn ||
            pieces.some((piece) => isBlank(piece) && isInside(piece.span));
          return sizeText(analysis.engine.meter.sizeOf(textBlock(text), layout.model, 'system').tokens, isLeast);
        };
        const covering = prefixes.findIndex(
          (prefix) => prefix.blockIndex >= blockIndex && !shortfallOf(request, prefix),
        );
        const isMarked = prefixes.some((prefix) => prefix.blockIndex >= blockIndex);
        const cover =
          covering >= 0
            ? `before breakpoint ${covering + 1}`
            : isMarked
              ? 'too short to cache'
              : prefixes.length > 0
                ? 'after the last breakpoint'
                : 'no breakpoint seen';
        marks.set(literal.start, {
          range: request.rangeAt(literal),
          lens:
            text.length >= LEAST_LENS_CHARACTERS && section !== 'tools'
              ? () => `Prompt · ${size()} · ${cover}`
              : undefined,
          section: () => ({
            title: `Prompt text · ${size()}`,
            lines: [
              `Part of ${PLACES[section]} in the request on line ${request.rangeAt().start.line}: ${cover}.`,
              `${analysis.engine.meter.method === 'estimate' ? 'Estimated' : 'Counted offline'} for ${layout.model.name}${sketch.model === null ? ', as the source does not show the model' : ''}.`,
            ],
          }),
        });
      }
  }
  return [...marks.values()];
}

export function sourceMarksOf({ requests }: SourceAnalysis): SourceMark[] {
  return [...stringMarks(requests), ...markerMarks(requests)];
}

export function lensesOf(marks: readonly SourceMark[]): Checked['lenses'] {
  return marks.flatMap(({ range, lens }) => (lens ? { range, title: lens() } : []));
}

/** The innermost string or marker at an offset. */
export function sourceHoverAt(marks: readonly SourceMark[], offset: number): HoverText | undefined {
  const [found] = marks
    .filter(({ range }) => range.start.offset <= offset && offset < range.end.offset)
    .sort((a, b) => b.range.start.offset - a.range.start.offset);
  return found && { range: found.range, sections: [found.section()] };
}
