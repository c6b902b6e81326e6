// OpenAI's tokenizer. It is large, so it is a bundle of its own, dist/o200k.js, which `loadCounter` loads on first use.
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** In a user's text, the name of a special token is plain text. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** The time to merge one unbroken run grows with its square, so a very long one is counted in pieces. */
const LONG_RUN = /(\p{L}{2000}|[^\p{L}\p{N}]{2000})/u;

export function countO200k(text: string): number {
  return text.split(LONG_RUN).reduce((sum, piece) => sum + countTokens(piece, AS_TEXT), 0);
}
