import type { ClaudeFamily, TokenizerFamily } from '../transcript';

export type { ClaudeFamily, TokenizerFamily };

export type CounterMethod = 'vocabulary' | 'estimate';

/** How a model treats the two ends of a message's text. */
export interface MessageEdges {
  /** Trailing whitespace is stripped. */
  readonly trim: boolean;
  /** The text is read as if a space came before it. */
  readonly head: boolean;
}

/** Counts plain text. Each provider adds its own framing. */
export interface TextCounter<Family = TokenizerFamily> {
  readonly method: CounterMethod;
  /** Text standing alone: a file, a selection, a tool result. */
  count(text: string, family: Family): number;
  /** Text as the body of a message. */
  countMessage(text: string, family: Family, edges: MessageEdges): number;
}

export type ClaudeCounter = TextCounter<ClaudeFamily>;

export function withO200k(claude: ClaudeCounter, countO200k: (text: string) => number): TextCounter {
  return {
    method: claude.method,
    count: (text, family) => (family === 'o200k' ? countO200k(text) : claude.count(text, family)),
    countMessage: (text, family, edges) =>
      family === 'o200k' ? countO200k(text) : claude.countMessage(text, family, edges),
  };
}

/**
 * Rules of thumb, used only where the text or the tokenizer is not at hand. 1.3 is published. 0.85 lies between
 * the ratios that were measured on this project's docs (0.88) and on its code (0.82).
 */
const RELATIVE_SIZES: Readonly<Record<TokenizerFamily, number>> = { old: 1, new: 1.3, o200k: 0.85 };

/** What to multiply a size by, to carry it over to another tokenizer. */
export function scaleBetween(from: TokenizerFamily, to: TokenizerFamily): number {
  return RELATIVE_SIZES[to] / RELATIVE_SIZES[from];
}
