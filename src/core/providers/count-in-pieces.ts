/** A shorter piece is counted sooner than it is looked up. */
const LEAST_REMEMBERED_CHARACTERS = 64;
const MOST_REMEMBERED_CHARACTERS = 4_000_000;
/** About one line in this many ends a piece. Its own length decides, so an edit moves no cut but its own. */
const LINES_PER_PIECE = 16;
const SAMPLED_CHARACTERS = 16;

type Count = (text: string) => number;

/**
 * Counts a text as the sum of its paragraphs, and remembers those that come again: prompts that differ by a clock
 * share all the rest. `count` must be additive across a line feed that a character matching `opener` follows.
 */
export function countingInPieces(count: Count, opener: RegExp): Count {
  const known = new KnownCounts(count);
  return (text) => {
    let tokens = 0;
    for (let start = 0, end; start < text.length; start = end) {
      end = endOfPiece(text, start, opener);
      tokens += known.countOf(text.slice(start, end));
    }
    return tokens;
  };
}

export function endOfPiece(text: string, start: number, opener: RegExp): number {
  for (let lineStart = start, end; (end = text.indexOf('\n', lineStart) + 1) > 0; lineStart = end) {
    if ((end - 1 - lineStart) % LINES_PER_PIECE === 0 && opener.test(text.charAt(end))) return end;
  }
  return text.length;
}

/** Finds a piece by a few of its characters and then compares it whole, which is far quicker than hashing it. */
class KnownCounts {
  private recent = new Map<number, { readonly piece: string; readonly tokens: number }>();
  /** What is not asked for again before `recent` next fills up is forgotten. */
  private older: KnownCounts['recent'] = new Map();
  private characters = 0;

  constructor(private readonly count: Count) {}

  countOf(piece: string): number {
    if (piece.length < LEAST_REMEMBERED_CHARACTERS || piece.length > MOST_REMEMBERED_CHARACTERS)
      return this.count(piece);
    const key = sampleOf(piece);
    let entry = this.recent.get(key);
    if (entry?.piece === piece) return entry.tokens;
    entry = this.older.get(key);
    // A copy, since a slice would keep the whole text that it was cut from in memory.
    if (entry?.piece !== piece) entry = { piece: ` ${piece}`.slice(1), tokens: this.count(piece) };
    if ((this.characters += piece.length) > MOST_REMEMBERED_CHARACTERS)
      [this.older, this.recent, this.characters] = [this.recent, new Map(), piece.length];
    this.recent.set(key, entry);
    return entry.tokens;
  }
}

function sampleOf(piece: string): number {
  const stride = Math.floor(piece.length / SAMPLED_CHARACTERS);
  let sample = piece.length;
  for (let index = 0; index < piece.length; index += stride)
    sample = (Math.imul(sample, 31) + piece.charCodeAt(index)) | 0;
  return sample >> 1;
}
