/** Traits of a UTF-16 code unit, as bits. One with neither LETTER nor EDGE is plain and is never marked. */
export const LETTER = 1;
export const CAPITAL = 2;
/** Punctuation and symbols, which take a word marker on the side that faces a space. */
export const EDGE = 4;
const KNOWN = 8;

const IDEOGRAPHIC_OR_SURROGATE = /[\u3001-\u303f\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\ud800-\udfff\uf900-\ufaff]/;
const LETTERS = /[\p{L}\u16ee-\u16f0\u2160-\u2188\u24b6-\u24e9\ua6e6-\ua6ef]|(?=\p{M})\p{Alphabetic}/u;
const CAPITALS = /(?![\u0130\u1e9e\u03f4])\p{Uppercase}/u;
const EDGES = /[\p{P}\p{S}]|(?!\p{ASCII})[\p{M}\p{Cf}\p{Cn}\p{Nd}\p{No}]/u;

// Filled as characters turn up, because classifying all of them would slow every start.
const traitsByUnit = new Uint8Array(0x10000);
const lowercaseByUnit = new Uint16Array(0x10000);

export function traitsOf(unit: number): number {
  return traitsByUnit[unit] || (traitsByUnit[unit] = KNOWN | classify(String.fromCharCode(unit)));
}

/** Only for a unit with the CAPITAL trait. */
export function lowercaseOf(unit: number): number {
  return (lowercaseByUnit[unit] ||= String.fromCharCode(unit).toLowerCase().charCodeAt(0));
}

function classify(character: string): number {
  if (IDEOGRAPHIC_OR_SURROGATE.test(character)) return 0;
  if (LETTERS.test(character)) {
    return CAPITALS.test(character) && character.toLowerCase() !== character ? LETTER | CAPITAL : LETTER;
  }
  return EDGES.test(character) ? EDGE : 0;
}
