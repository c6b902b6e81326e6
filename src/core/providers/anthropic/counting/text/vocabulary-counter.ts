import type { ClaudeCounter, ClaudeFamily } from '../../../text-counter';
import { cleanText } from './clean';
import { CheapestCover } from './cover';
import { markText } from './mark';
import { countWithTail, trimMessage } from './message';
import { readVocabulary, type Vocabulary } from './vocabulary';
import { countingInPieces, endOfPiece } from '../../../count-in-pieces';

/** No piece of a vocabulary goes on from a line feed to anything else, and no marker looks back past one. */
const OPENER = /[^\n]/;

/** `load` returns a family's compact vocabulary file. It is called when that family is first counted. */
export function createVocabularyCounter(load: (family: ClaudeFamily) => Uint8Array): ClaudeCounter {
  const vocabularies: Partial<Record<ClaudeFamily, Vocabulary>> = {};

  function countWhole(text: string, family: ClaudeFamily, afterSpace: boolean): number {
    const cover = new CheapestCover((vocabularies[family] ??= readVocabulary(load(family))));
    markText(text, family, afterSpace, cover);
    return cover.tokens;
  }

  const inPieces = {
    old: countingInPieces((text) => countWhole(text, 'old', false), OPENER),
    new: countingInPieces((text) => countWhole(text, 'new', false), OPENER),
  };

  function countCleaned(text: string, family: ClaudeFamily, afterSpace: boolean): number {
    if (!afterSpace) return inPieces[family](text);
    const end = endOfPiece(text, 0, OPENER);
    return countWhole(text.slice(0, end), family, true) + inPieces[family](text.slice(end));
  }

  return {
    method: 'vocabulary',
    count: (text, family) => countCleaned(cleanText(text, family), family, false),
    countMessage(text, family, edges) {
      const cleaned = cleanText(trimMessage(text, edges), family);
      // A single leading space is the one the model assumes anyway.
      const hasAssumedSpace = edges.head && text.startsWith(' ') && /^ (?! )/.test(cleaned);
      return countWithTail(
        hasAssumedSpace ? cleaned.slice(1) : cleaned,
        (body) => countCleaned(body, family, edges.head),
        (lineFeeds) => countCleaned(lineFeeds, family, false),
      );
    },
  };
}
