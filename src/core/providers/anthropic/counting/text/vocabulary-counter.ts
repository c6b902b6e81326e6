import type { ClaudeCounter, ClaudeFamily } from '../../../text-counter';
import { cleanText } from './clean';
import { CheapestCover } from './cover';
import { markText } from './mark';
import { countWithTail, trimMessage } from './message';
import { readVocabulary, type Vocabulary } from './vocabulary';
import { countingInPieces, endOfPiece } from '../../../count-in-pieces';

/**
 * No piece of a vocabulary goes on from a line feed to anything else, and neither cleaning nor a marker looks across
 * one. So a text may be cut before a line that opens with a character that cleaning keeps.
 */
const OPENER = /[\t -~\p{L}]/u;

/** `load` returns a family's compact vocabulary file. It is called when that family is first counted. */
export function createVocabularyCounter(load: (family: ClaudeFamily) => Uint8Array): ClaudeCounter {
  const vocabularies: Partial<Record<ClaudeFamily, Vocabulary>> = {};

  function countCleaned(text: string, family: ClaudeFamily, afterSpace: boolean): number {
    const cover = new CheapestCover((vocabularies[family] ??= readVocabulary(load(family))));
    markText(text, family, afterSpace, cover);
    return cover.tokens;
  }

  const inPiecesOf = (family: ClaudeFamily): ((text: string) => number) =>
    countingInPieces((piece) => countCleaned(cleanText(piece, family), family, false), OPENER);
  const inPieces = { old: inPiecesOf('old'), new: inPiecesOf('new') };

  return {
    method: 'vocabulary',
    count: (text, family) => inPieces[family](text),
    countMessage(whole, family, edges) {
      const text = trimMessage(whole, edges);
      const countEdge = (edge: string, head: boolean, isLast: boolean): number => {
        const cleaned = cleanText(edge, family);
        // A single leading space is the one the model assumes anyway.
        const body = head && edge.startsWith(' ') && /^ (?! )/.test(cleaned) ? cleaned.slice(1) : cleaned;
        const countBody = (part: string): number => countCleaned(part, family, head);
        return isLast
          ? countWithTail(body, countBody, (lineFeeds) => countCleaned(lineFeeds, family, false))
          : countBody(body);
      };
      // Only the opening, and an end that may be line feeds, count otherwise than in a text that stands alone.
      const start = edges.head ? endOfPiece(text, 0, OPENER) : 0;
      if (start === text.length) return countEdge(text, edges.head, true);
      const end = /[!-~\p{L}]/u.test(text.slice(-1)) ? text.length : Math.max(start, lastCutIn(text));
      return (
        (start > 0 ? countEdge(text.slice(0, start), true, false) : 0) +
        inPieces[family](text.slice(start, end)) +
        (end < text.length ? countEdge(text.slice(end), false, true) : 0)
      );
    },
  };
}

function lastCutIn(text: string): number {
  let lineFeed = text.lastIndexOf('\n');
  while (lineFeed > 0 && !OPENER.test(text.charAt(lineFeed + 1))) lineFeed = text.lastIndexOf('\n', lineFeed - 1);
  return lineFeed > 0 ? lineFeed + 1 : 0;
}
