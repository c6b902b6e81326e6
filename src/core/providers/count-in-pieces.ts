import { detached, TextMemo } from '../text-memo';

/** About one line in this many ends a piece. Its own length decides, so an edit moves no cut but its own. */
const LINES_PER_PIECE = 16;
/** A line this long is a piece by itself, so that it is remembered whatever stands around it. */
const LONG_LINE_CHARACTERS = 512;

type Count = (text: string) => number;

/**
 * Counts a text as the sum of its paragraphs, and remembers those that come again: prompts that differ by a clock
 * share all the rest. `count` must be additive across a line feed that a character matching `opener` follows.
 */
export function countingInPieces(count: Count, opener: RegExp): Count {
  const known = new TextMemo((piece) => ({ text: detached(piece), tokens: count(piece) }));
  return (text) => {
    let tokens = 0;
    for (let start = 0, end; start < text.length; start = end) {
      end = endOfPiece(text, start, opener);
      const piece = text.slice(start, end);
      tokens += known.entryOf(piece)?.tokens ?? count(piece);
    }
    return tokens;
  };
}

export function endOfPiece(text: string, start: number, opener: RegExp): number {
  for (let lineStart = start; ;) {
    const end = text.indexOf('\n', lineStart) + 1;
    const length = (end > 0 ? end - 1 : text.length) - lineStart;
    const isLong = length >= LONG_LINE_CHARACTERS;
    if (isLong && lineStart > start && opener.test(text.charAt(lineStart))) return lineStart;
    if (end === 0) return text.length;
    if ((isLong || length % LINES_PER_PIECE === 0) && opener.test(text.charAt(end))) return end;
    lineStart = end;
  }
}
