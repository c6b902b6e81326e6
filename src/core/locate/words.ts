export interface Word {
  /** With its escapes undone. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** In a script without spaces, each character counts as a word. */
const WORD = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
/** An escape, or the letters that open a Python string. */
const NOTATION =
  /\\(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|[nrt])|(?<=^|[\s(,=+[{])(?:[fr]|rf|fr)(?=["'])/gi;

/**
 * Quotes, operators, line breaks and escapes are passed over. A sentence thus gives the same words in a request as in
 * source, however the source cuts it into strings.
 */
export function wordsOf(written: string): Word[] {
  /** From each of these indexes of the plain text on, the written text is ahead by so much. */
  const shifts: { readonly from: number; readonly by: number }[] = [];
  const plain = written.replace(NOTATION, (notation: string, ...[long, short, byte, index]: unknown[]) => {
    const code = (long ?? short ?? byte) as string | undefined;
    const meant = code === undefined ? ' ' : String.fromCodePoint(parseInt(code, 16));
    const earlier = shifts.at(-1)?.by ?? 0;
    shifts.push({ from: (index as number) - earlier + meant.length, by: earlier + notation.length - meant.length });
    return meant;
  });
  let passed = 0;
  const asWritten = (index: number): number => {
    while ((shifts[passed]?.from ?? Infinity) <= index) passed++;
    return index + (shifts[passed - 1]?.by ?? 0);
  };
  return Array.from(plain.matchAll(WORD), ({ 0: text, index }) => ({
    text,
    start: asWritten(index),
    end: asWritten(index + text.length),
  }));
}
