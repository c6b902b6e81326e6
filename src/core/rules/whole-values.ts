import type { TextChange } from '../stepper/judge/divergence';

/** Scripts that have no spaces are left out, or a whole sentence would be one value. */
const LETTER = String.raw`(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_])`;
/** A word, or a number, time, date, id or name such as `1,200.50`, `09:15` or `gpt-5.6`; else one character. */
const VALUE = new RegExp(String.raw`${LETTER}+(?:(?:[-.:@]|(?<=\d)[,/](?=\d))${LETTER}+)*|[^]`, 'gu');
/** How far from a change the ends of its value are looked for. */
const REACH = 100;

/** The text in pieces that mean nothing when cut. */
export function valuesIn(text: string): string[] {
  return text.match(VALUE) ?? [];
}

/** The same change, widened so that it neither starts nor ends inside a value of either text. */
export function withWholeValues(change: TextChange): TextChange {
  const { before, after, startIndex, sharedEndLength } = change;
  const texts = [before, after];
  return {
    ...change,
    startIndex: Math.min(...texts.map((text) => valueAround(text, startIndex).start)),
    sharedEndLength: Math.min(
      ...texts.map((text) => text.length - valueAround(text, text.length - sharedEndLength).end),
    ),
  };
}

/** Empty, at `index`, if that is between two values. */
function valueAround(text: string, index: number): { start: number; end: number } {
  let start = Math.max(0, index - REACH);
  for (const { length } of valuesIn(text.slice(start, index + REACH))) {
    if (start < index && index < start + length) return { start, end: start + length };
    start += length;
  }
  return { start: index, end: index };
}
