import type { ClaudeFamily } from '../../../text-counter';
import { CAPITAL, EDGE, LETTER, lowercaseOf, traitsOf } from './characters';

// Vocabulary pieces spell word boundaries and case with these noncharacters.
const BEGIN = 0xfdd0;
const END = 0xfdd1;
const SHIFT = 0xfdd3;
const CAPS = 0xfdd4;

const SPACE = 0x20;
const APOSTROPHE = 0x27;
const SHORTEST_CAPS_WORD = 4;
const CONTRACTIONS = new Set(['s', 't', 'd', 'm', 'll', 're', 've']);

/** Takes marked text in batches. The array is reused, so it must be read before returning. */
export interface MarkedTextSink {
  write(codePoints: Int32Array, length: number): void;
}

const BATCH_LENGTH = 4096;
// One character yields at most a case marker, BEGIN, itself and END.
const batch = new Int32Array(BATCH_LENGTH + 4);

/** Writes cleaned text to `sink` with word and case markers. With `afterSpace`, as if a space came before it. */
export function markText(text: string, family: ClaudeFamily, afterSpace: boolean, sink: MarkedTextSink): void {
  if (afterSpace && traitsAt(text, 0) & EDGE && !opensWord(text, 0)) text = ` ${text}`;
  let length = 0;
  if (afterSpace && unitAt(text, 0) !== SPACE && !(traitsAt(text, 0) & LETTER)) batch[length++] = BEGIN;

  for (let index = 0; index < text.length;) {
    const unit = text.charCodeAt(index);
    const traits = traitsOf(unit);
    if (traits & LETTER) {
      let wordEnd = index + 1;
      let capitals = traits & CAPITAL ? 1 : 0;
      for (let next; (next = traitsAt(text, wordEnd)) & LETTER; wordEnd++) if (next & CAPITAL) capitals++;

      let loweredEnd = index;
      if (family === 'old' && capitals >= SHORTEST_CAPS_WORD && capitals === wordEnd - index) {
        batch[length++] = CAPS;
        loweredEnd = wordEnd;
      } else if (capitals === 1 && traits & CAPITAL) {
        batch[length++] = SHIFT;
        loweredEnd = index + 1;
      }
      if (!isContraction(text, index, wordEnd)) batch[length++] = BEGIN;
      for (; index < wordEnd; index++) {
        if (length >= BATCH_LENGTH) length = flush(sink, length);
        const letter = text.charCodeAt(index);
        batch[length++] = index < loweredEnd ? lowercaseOf(letter) : letter;
      }
      batch[length++] = END;
    } else if (traits & EDGE) {
      if (unitAt(text, index - 1) === SPACE && opensWord(text, index)) batch[length++] = BEGIN;
      batch[length++] = unit;
      index++;
      if (unitAt(text, index) === SPACE && unitAt(text, index + 1) !== SPACE) batch[length++] = END;
    } else if (unit === SPACE) {
      // END followed by BEGIN stands for the single space between them.
      if (!(traitsAt(text, index - 1) & (LETTER | EDGE) && opensWord(text, index + 1))) batch[length++] = SPACE;
      index++;
    } else {
      const codePoint = text.codePointAt(index) ?? unit;
      batch[length++] = codePoint;
      index += codePoint > 0xffff ? 2 : 1;
    }
    if (length >= BATCH_LENGTH) length = flush(sink, length);
  }
  flush(sink, length);
}

/** Returns the new length of the batch. */
function flush(sink: MarkedTextSink, length: number): number {
  sink.write(batch, length);
  return 0;
}

/** Whether the character at `index` takes BEGIN when a space precedes it. */
function opensWord(text: string, index: number): boolean {
  // An opening quote leaves BEGIN to the word it quotes.
  if (unitAt(text, index) === APOSTROPHE && traitsAt(text, index + 1) & LETTER) return false;
  return (traitsAt(text, index) & (LETTER | EDGE)) !== 0;
}

function isContraction(text: string, wordStart: number, wordEnd: number): boolean {
  return (
    unitAt(text, wordStart - 1) === APOSTROPHE &&
    !(traitsAt(text, wordStart - 2) & EDGE) &&
    CONTRACTIONS.has(text.slice(wordStart, wordEnd))
  );
}

/** NUL, a plain character, beyond either end. Reading out of range would make the engine drop its fast code. */
function unitAt(text: string, index: number): number {
  return index >= 0 && index < text.length ? text.charCodeAt(index) : 0;
}

function traitsAt(text: string, index: number): number {
  return traitsOf(unitAt(text, index));
}
