const FORMAT_VERSION = 1;
const HEADER_WORDS = 5;
const CODE_POINTS = 0x110000;

export const SYMBOL_BITS = 12;
export const MATCH_BITS = 14;
export const LENGTH_BITS = 8;

/** The pieces of one family as an Aho-Corasick automaton in a double array, built by `scripts/vocabulary/compile.mjs`. */
export interface Vocabulary {
  /** The automaton's symbol for each code point; 0 for one that is in no piece. */
  readonly symbols: Uint16Array;
  /**
   * Two words per state, the root first: `base << SYMBOL_BITS | symbol` and `fallback << MATCH_BITS | match`.
   * A symbol leads to state `base + symbol` if that state carries the same symbol.
   */
  readonly states: Uint32Array;
  /** Linked lists of the lengths of the pieces that end in a state: `next << LENGTH_BITS | length`. 0 ends a list. */
  readonly matches: Uint32Array;
  /** Tokens for a code point spelled in bytes rather than covered by a piece. */
  byteTokens(codePoint: number): number;
}

/** Reads the compact form: 32-bit words holding the version, the four section lengths and the sections. */
export function readVocabulary(bytes: Uint8Array): Vocabulary {
  const words = new Uint32Array(new Uint8Array(bytes).buffer, 0, bytes.length >>> 2);
  let offset = HEADER_WORDS;
  const section = (index: number): Uint32Array => words.subarray(offset, (offset += words[index] ?? 0));
  const [alphabet, bytePrefixes, matches, states] = [section(1), new Set(section(2)), section(3), section(4)];
  if (words[0] !== FORMAT_VERSION || offset !== words.length) {
    throw new Error('A vocabulary file is damaged or from another version. Rebuild or reinstall Prefix Lens.');
  }

  const symbols = new Uint16Array(CODE_POINTS);
  alphabet.forEach((codePoint, index) => (symbols[codePoint] = index + 1));
  const knownByteTokens = new Uint8Array(CODE_POINTS);
  return {
    symbols,
    states,
    matches,
    byteTokens: (codePoint) => (knownByteTokens[codePoint] ||= countByteTokens(codePoint, bytePrefixes)),
  };
}

/** One token for the longest known run of leading UTF-8 bytes, and one for each byte after it. */
function countByteTokens(codePoint: number, bytePrefixes: ReadonlySet<number>): number {
  const bytes = new TextEncoder().encode(String.fromCodePoint(codePoint));
  let prefix = 0;
  let prefixLength = 1;
  for (const [index, byte] of bytes.entries()) {
    prefix = prefix * 256 + byte;
    if (bytePrefixes.has(prefix)) prefixLength = index + 1;
  }
  return 1 + bytes.length - prefixLength;
}
