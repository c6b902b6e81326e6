// What the source shows to differ between requests, before a breakpoint.
import { groupBy } from '../../group-by';
import { isPerCallName } from '../../readers/source/evaluate/changing';
import { type Blank, type Cause, fixedTextOf, isBlank, isFixed, type SketchedBlock } from '../../readers/source/sketch';
import { countOf } from '../../wording';
import type { Prefix, SourceContext, SourceReport, SourceRequest } from './analysis';

/** Less fixed text than this after a time is the wording of one turn. */
const LEAST_SHARED_CHARACTERS = 1000;

interface Covered {
  readonly blank: Blank;
  readonly cause: Cause;
  readonly block: SketchedBlock;
  readonly blockIndex: number;
}

/** The holes with a cause that the last breakpoint covers. */
function coveredIn({ sketch, prefixes }: SourceRequest): Covered[] {
  return sketch.blocks
    .slice(0, (prefixes.at(-1)?.blockIndex ?? -1) + 1)
    .flatMap((block, blockIndex) =>
      block.pieces
        .filter(isBlank)
        .flatMap((blank) => (blank.cause ? { blank, cause: blank.cause, block, blockIndex } : [])),
    );
}

function byCall(requests: readonly SourceRequest[]): SourceRequest[][] {
  return [...groupBy(requests, ({ sketch }) => sketch.span.start).values()];
}

function lossOf({ prefixes }: SourceRequest, blockIndex: number): string {
  const kept = prefixes.findLastIndex((prefix) => prefix.blockIndex < blockIndex);
  const tokens = (prefixes.at(-1)?.breakpoint.slot.endTokens ?? 0) - (prefixes[kept]?.breakpoint.slot.endTokens ?? 0);
  const lost = kept < 0 ? 'the cached prefix' : `all that is cached after breakpoint ${kept + 1}`;
  return `${lost} (at least ${countOf(tokens, 'token')}) is written again instead of read`;
}

/**
 * An argument may be a setting that never changes. It counts only if it is one by its name, or is context that some
 * calls add and others do not; and only where it shares the first breakpoint with text that would otherwise be kept.
 */
function isPerCall(
  { cause, block, blockIndex }: Covered,
  request: SourceRequest,
  others: readonly SourceRequest[],
): boolean {
  const isLayered = request.prefixes.some(
    (prefix) => prefix.blockIndex < blockIndex && prefix.breakpoint.slot.section === 'system',
  );
  const standsAlone =
    !block.pieces.some(isFixed) &&
    !request.sketch.blocks.slice(0, blockIndex).some(({ section }) => section === 'system');
  if (isLayered || standsAlone) return false;
  if (cause.kind === 'retrieved' || isPerCallName(cause.name)) return true;
  const isSystemMarked = request.prefixes.some((prefix) => prefix.blockIndex === blockIndex);
  const lacksIt = (other: SourceRequest): boolean =>
    other.prefixes.length > 0 && !coveredIn(other).some((each) => each.cause.span.start === cause.span.start);
  return isSystemMarked && /context/i.test(cause.name ?? '') && others.some(lacksIt);
}

/** An id or a raw time stamp that several requests share is there to give one run a cache of its own. */
function namesOneRun({ kind, name = '', requestCount = 1 }: Cause): boolean {
  return (
    requestCount > 1 && (kind === 'random' || (kind === 'clock' && /(?:time\.time(?:_ns)?|Date\.now)$/.test(name)))
  );
}

/** It lasts for a whole conversation, and no system text after it is cached for other conversations to share. */
function costsOnlyItsOwnRun({ cause, blockIndex }: Covered, { sketch, prefixes }: SourceRequest): boolean {
  const lastShared = prefixes.findLast(({ breakpoint }) => breakpoint.slot.section === 'system');
  return (cause.requestCount ?? 1) > 1 && sketch.opensConversation && (lastShared?.blockIndex ?? Infinity) < blockIndex;
}

/** A time in a message is history, and is sent again unchanged, unless it opens marked text that all calls share. */
function isHistory({ blank, cause, block, blockIndex }: Covered, { sketch, prefixes }: SourceRequest): boolean {
  if (block.section !== 'messages') return false;
  if (!sketch.opensConversation || (cause.requestCount ?? 1) > 1 || !/^(?:clock|random)$/.test(cause.kind)) return true;
  const end = prefixes.findLast(({ breakpoint }) => !breakpoint.isAutomatic)?.blockIndex ?? -1;
  const pieces = sketch.blocks.slice(blockIndex, end + 1).flatMap((each) => each.pieces);
  return fixedTextOf(pieces.slice(pieces.indexOf(blank))).length < LEAST_SHARED_CHARACTERS;
}

function firstChangingIn(request: SourceRequest, ways: readonly SourceRequest[]): Covered | undefined {
  return coveredIn(request).find((covered) => {
    const { kind } = covered.cause;
    if (isHistory(covered, request) || namesOneRun(covered.cause) || costsOnlyItsOwnRun(covered, request)) return false;
    return (
      kind === 'clock' ||
      kind === 'random' ||
      ((kind === 'argument' || kind === 'retrieved') && isPerCall(covered, request, ways))
    );
  });
}

/** The prefixes that end before any time or random value, and so can be read. */
export function steadyPrefixesOf(request: SourceRequest): Prefix[] {
  const found = firstChangingIn(request, [request]);
  const isCertain = found?.cause.kind === 'clock' || found?.cause.kind === 'random';
  return request.prefixes.filter(({ blockIndex }) => !isCertain || blockIndex < found.blockIndex);
}

export function* volatileValues({ requests }: SourceContext): Iterable<SourceReport> {
  for (const ways of byCall(requests))
    for (const request of ways) {
      const found = firstChangingIn(request, ways);
      if (!found) continue;
      const { blank, cause, block, blockIndex } = found;
      const range = request.rangeAt(blank.span, cause.span, block.span);
      const line = cause.span.file === request.sketch.span.file ? request.rangeAt(cause.span).start.line : undefined;
      const inFile = ` in ${cause.span.file.split(/[\\/]/).at(-1)}`;
      const where = line === undefined ? inFile : line === range.start.line ? '' : ` on line ${line}`;
      const messageFor = (place: string): string => {
        const what = {
          clock: `The time, read${place || ' here'},`,
          random: `A random value, made${place || ' here'},`,
          retrieved: `What is looked up for each question${place}`,
        }[cause.kind as string];
        return `${what ?? `"${cause.name}" belongs to one call, and`} comes before a breakpoint. Whenever it changes, ${lossOf(request, blockIndex)}. Move it after the last breakpoint${cause.kind === 'clock' ? ', or give only the date' : cause.kind === 'random' ? '' : ', in the role that it has now'}.`;
      };
      // A helper that only reads the clock is not at fault. The text that takes its value in is.
      const isImported = line === undefined && blank.span.file !== request.sketch.span.file;
      const isReadThere = blank.span.file === cause.span.file;
      const place = isReadThere
        ? { span: cause.span, message: messageFor('') }
        : { span: blank.span, message: messageFor(inFile) };
      const imported = isImported ? place : undefined;
      yield { range, message: messageFor(where), imported };
    }
}

export function* unorderedTools({ requests }: SourceContext): Iterable<SourceReport> {
  for (const request of requests) {
    const found = coveredIn(request).find(
      ({ block, cause }) => block.section === 'tools' && cause.kind === 'unordered',
    );
    if (found)
      yield {
        range: request.rangeAt(found.cause.span, found.block.span),
        message:
          'The tools are built from this set, which Python orders differently in each process. Tools come first in the prompt, so one process cannot read what another has cached, even after a restart. Wrap the set in sorted().',
      };
  }
}

export function* slidingHistories({ requests }: SourceContext): Iterable<SourceReport> {
  const windowIn = (request: SourceRequest): Covered | undefined =>
    coveredIn(request).find(({ block, cause }) => block.section === 'messages' && cause.kind === 'window');
  const marksMessages = ({ prefixes }: SourceRequest): boolean =>
    prefixes.at(-1)?.breakpoint.slot.section === 'messages';
  for (const ways of byCall(requests)) {
    // A history that is cut only now and then, and by a good deal, keeps its cache in between.
    const isAlwaysCut = ways.filter(marksMessages).every(windowIn);
    for (const request of ways) {
      const cause = windowIn(request)?.cause;
      if (cause && (isAlwaysCut || cause.slidesWhenFull))
        yield {
          range: request.rangeAt(cause.span),
          message:
            'Once the history is full, this drops its oldest message on every turn. The breakpoint in the messages then never finds its prefix, so the whole history is written again each time. Trim in large steps, or mark only the system prompt.',
        };
    }
  }
}
