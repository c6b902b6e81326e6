import { remembered } from '../../remembered';

/** A word is looked up by this many of its first characters. */
const OPENING_LENGTH = 4;
const OPENING_BITS = 4;
const OPENING_MASK = (1 << (OPENING_LENGTH * OPENING_BITS)) - 1;

/** Shifts a character in, and the oldest one out. Different openings may have one code. */
function nextCode(code: number, unit: number): number {
  return ((code << OPENING_BITS) ^ unit) & OPENING_MASK;
}

/** Finds which of many words a text holds in one pass over it, where `includes` would take a pass for each word. */
export function createWordFinder(words: readonly string[]): (text: string) => Set<string> {
  const short = words.filter((word) => word.length < OPENING_LENGTH);
  const byOpening = new Map<number, string[]>();
  // Nearly every place in a text starts no word, and an array says so sooner than a map.
  const isOpening = new Uint8Array(OPENING_MASK + 1);
  for (const word of new Set(words)) {
    if (word.length < OPENING_LENGTH) continue;
    let code = 0;
    for (let index = 0; index < OPENING_LENGTH; index++) code = nextCode(code, word.charCodeAt(index));
    remembered(byOpening, code, () => []).push(word);
    isOpening[code] = 1;
  }
  return (text) => {
    const found = new Set(short.filter((word) => text.includes(word)));
    for (let end = 1, code = 0; end <= text.length; end++) {
      code = nextCode(code, text.charCodeAt(end - 1));
      if (isOpening[code] === 0) continue;
      for (const word of byOpening.get(code) ?? []) if (text.startsWith(word, end - OPENING_LENGTH)) found.add(word);
    }
    return found;
  };
}
