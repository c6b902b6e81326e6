// OpenAI's tokenizer. It is large, so it is a bundle of its own, dist/o200k.js, which `loadCounter` loads on first use.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { countingInPieces } from '../core';

/** In a user's text, the name of a special token is plain text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** The time to merge one unbroken run grows with its square, so a very long one is counted in pieces. */
const LONG_RUN = /(\p{L}{2000}|[^\p{L}\p{N}]{2000})/u;

/** The tokenizer first splits a text, and only white space or a slash stays joined to the line feed before it. */
const countInPieces = countingInPieces((text) => countTokens(text, AS_TEXT), /[^\s/]/);

export function countO200k(text: string): number {
  return text.split(LONG_RUN).reduce((sum, piece) => sum + countInPieces(piece), 0);
}
