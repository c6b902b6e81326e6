// Typing words into a prompt changes no code, so the requests are updated without following the code again.
import { changeBetween } from '../text-change';
import { isFixed, type Piece, type Sketch, type Sketches, type Span } from './sketch';

/** What could end a string, or open an escape, an interpolation or a placeholder. */
const MEANS_MORE_THAN_TEXT = /[\\"'`${}%\r\n]/;
/** A shorter string may be a key, a format or the name of a model. */
const LEAST_PROMPT_CHARACTERS = 200;

/** The sketches of `after`, if it differs from `before` only by plain text inside a prompt. */
export function retyped(found: Sketches, file: string, before: string, after: string): Sketches | undefined {
  const { start, oldEnd, newEnd } = changeBetween(before, after);
  const typed = after.slice(start, newEnd);
  if (found.searchesText || MEANS_MORE_THAN_TEXT.test(typed + before.slice(Math.max(0, start - 1), oldEnd + 1)))
    return undefined;
  const holdsChange = ({ span }: Piece): boolean => span.file === file && span.start < start && oldEnd < span.end;
  const isInPrompt = (piece: Piece): boolean =>
    isFixed(piece) &&
    piece.text.length === piece.span.end - piece.span.start &&
    piece.literal.end - piece.literal.start >= LEAST_PROMPT_CHARACTERS;
  const holders = found.sketches.flatMap(({ blocks }) =>
    blocks.flatMap(({ pieces, section }) =>
      pieces.filter(holdsChange).map((piece) => section !== 'tools' && isInPrompt(piece)),
    ),
  );
  if (holders.length === 0 || holders.includes(false)) return undefined;

  const shifted = (offset: number): number => (offset > start ? offset + newEnd - oldEnd : offset);
  const moved = (span: Span): Span =>
    span.file === file ? { file, start: shifted(span.start), end: shifted(span.end) } : span;
  const placed = <Thing extends { readonly span: Span }>(thing: Thing): Thing => ({
    ...thing,
    span: moved(thing.span),
  });
  const movedPiece = (piece: Piece): Piece => {
    if (!isFixed(piece)) return { ...placed(piece), cause: piece.cause && placed(piece.cause) };
    const { text, span, literal } = piece;
    const edited = holdsChange(piece)
      ? text.slice(0, start - span.start) + typed + text.slice(oldEnd - span.start)
      : text;
    return { ...piece, text: edited, span: moved(span), literal: moved(literal) };
  };
  const sketches = found.sketches.map((sketch): Sketch => ({
    ...placed(sketch),
    modelSpan: moved(sketch.modelSpan),
    automatic: sketch.automatic && placed(sketch.automatic),
    blocks: sketch.blocks.map((block) => ({
      ...placed(block),
      pieces: block.pieces.map(movedPiece),
      marker: block.marker && placed(block.marker),
    })),
  }));
  return { ...found, sketches };
}
