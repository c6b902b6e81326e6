/** `old` is Claude 3 to 4.6, `new` is Opus 4.7 and later. No single multiplier converts between them. */
export type TokenizerFamily = 'old' | 'new';

export type CounterMethod = 'vocabulary' | 'estimate';

/** How a model treats the two ends of a message's text. */
export interface MessageEdges {
  /** Trailing whitespace is stripped. */
  readonly trim: boolean;
  /** The text is read as if a space came before it. */
  readonly head: boolean;
}

/** Counts plain text. Request framing is added in `framing.ts`. */
export interface TextCounter {
  readonly method: CounterMethod;
  /** Text standing alone: a file, a selection, a tool result. */
  count(text: string, family: TokenizerFamily): number;
  /** Text as the body of a message. */
  countMessage(text: string, family: TokenizerFamily, edges: MessageEdges): number;
}
