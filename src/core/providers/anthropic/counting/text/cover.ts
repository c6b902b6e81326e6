import type { MarkedTextSink } from './mark';
import { LENGTH_BITS, MATCH_BITS, SYMBOL_BITS, type Vocabulary } from './vocabulary';

const SYMBOL_MASK = (1 << SYMBOL_BITS) - 1;
const MATCH_MASK = (1 << MATCH_BITS) - 1;
const LENGTH_MASK = (1 << LENGTH_BITS) - 1;
const ROOT = 0;

// The cheapest cover up to each recent position, as a ring: no piece reaches further back. Covers run one at a time.
const recentTokens = new Int32Array(1 << LENGTH_BITS);

/** Finds the fewest tokens that spell the marked text written to it, in one pass and constant memory. */
export class CheapestCover implements MarkedTextSink {
  tokens = 0;
  private state = ROOT;
  private position = 0;

  constructor(private readonly vocabulary: Vocabulary) {
    recentTokens[0] = 0;
  }

  write(codePoints: Int32Array, length: number): void {
    const { vocabulary } = this;
    const { symbols, states, matches } = vocabulary;
    let { tokens, state, position } = this;
    for (let index = 0; index < length; index++) {
      const codePoint = codePoints[index] ?? 0;
      state = advance(states, state, symbols[codePoint] ?? 0);
      position = (position + 1) & LENGTH_MASK;
      tokens += codePoint < 0x80 ? 1 : vocabulary.byteTokens(codePoint);
      for (let match = (states[2 * state + 1] ?? 0) & MATCH_MASK; match !== 0;) {
        const entry = matches[match] ?? 0;
        const withPiece = (recentTokens[(position - (entry & LENGTH_MASK)) & LENGTH_MASK] ?? 0) + 1;
        tokens = Math.min(tokens, withPiece);
        match = entry >>> LENGTH_BITS;
      }
      recentTokens[position] = tokens;
    }
    this.tokens = tokens;
    this.state = state;
    this.position = position;
  }
}

/** The state for the longest ending of the text, `symbol` included, that some piece starts with. */
function advance(states: Uint32Array, from: number, symbol: number): number {
  if (symbol === 0) return ROOT;
  for (let state = from; ; state = (states[2 * state + 1] ?? 0) >>> MATCH_BITS) {
    const child = ((states[2 * state] ?? 0) >>> SYMBOL_BITS) + symbol;
    if (((states[2 * child] ?? 0) & SYMBOL_MASK) === symbol) return child;
    if (state === ROOT) return ROOT;
  }
}
