import { codeAt } from '../../code-at';
import { remembered } from '../../remembered';

/** A shorter word is searched for by itself. */
const LEAST_LENGTH = 5;
const MOST_WINDOW_LENGTH = 16;
const TRIPLE_MASK = 0x7fff;

/** Of the three characters before `end`. Different triples may have one code. */
function tripleBefore(text: string, end: number): number {
  return ((codeAt(text, end - 3) << 10) ^ (codeAt(text, end - 2) << 5) ^ codeAt(text, end - 1)) & TRIPLE_MASK;
}

/**
 * Finds which of many words a text holds in one pass over it, where `includes` would take a pass for each word. It
 * slides a window as long as the shortest word, whose last three characters say how far it may move on (Wu and Manber).
 */
export function createWordFinder(words: readonly string[]): (text: string) => Set<string> {
  const short = words.filter((word) => word.length < LEAST_LENGTH);
  const long = [...new Set(words)].filter((word) => word.length >= LEAST_LENGTH);
  const windowLength = long.reduce((least, word) => Math.min(least, word.length), MOST_WINDOW_LENGTH);
  const strides = new Uint8Array(TRIPLE_MASK + 1).fill(windowLength - 2);
  const byTriple = new Map<number, string[]>();
  for (const word of long) {
    for (let end = 3; end <= windowLength; end++) {
      const triple = tripleBefore(word, end);
      strides[triple] = Math.min(strides[triple] as number, windowLength - end);
    }
    remembered(byTriple, tripleBefore(word, windowLength), () => []).push(word);
  }
  return (text) => {
    const found = new Set(short.filter((word) => text.includes(word)));
    const { length } = text;
    for (let end = windowLength; end <= length;) {
      const triple = tripleBefore(text, end);
      const stride = strides[triple] as number;
      if (stride === 0)
        for (const word of byTriple.get(triple) ?? []) if (standsAt(text, word, end - windowLength)) found.add(word);
      end += stride || 1;
    }
    return found;
  };
}

/** Compares from the end, since words that open alike, such as paths, differ there. */
function standsAt(text: string, word: string, start: number): boolean {
  if (start + word.length > text.length) return false;
  let index = word.length - 1;
  while (index >= 0 && codeAt(text, start + index) === codeAt(word, index)) index--;
  return index < 0;
}
