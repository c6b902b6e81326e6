// Finds where a file writes the words around a changed text. It goes by words and not by syntax, so it serves every
// language and every kind of template.
import { groupBy } from '../group-by';
import { literalPattern } from '../literal-pattern';
import type { ChangedText } from './changed-text';
import { type Word, wordsOf } from './words';

export interface Match {
  readonly start: number;
  readonly end: number;
  readonly score: number;
  /** `hole`: a value is put in there. `literal`: the changed words are written there. `beside`: only their neighbours. */
  readonly kind: 'hole' | 'literal' | 'beside';
}

/** Words that follow one another in the changed text and in the file alike, by the index of the first in each. */
interface Run {
  readonly inClue: number;
  readonly inFile: number;
  readonly length: number;
}

interface WeighedMatch extends Match {
  readonly run: Run;
  readonly side: 'before' | 'after' | 'through';
}

/** Fewer words than this are shared by chance, unless they are a whole phrase right at the change. */
const TELLING_WORDS = 4;
const LEAST_WORDS_BESIDE = 6;
/** Of a long change, a file need write only the first words. */
const LITERAL_WORDS = 8;
const NEAR_CHARACTERS = 120;
const ONE_PLACE_CHARACTERS = 400;
const LEAST_FAR_PHRASE_CHARACTERS = 10;
/** What any run earns for fitting. It outweighs length, as a word at a hole says more than a long run does. */
const FIT_SCORE = 60;
/** Past this, the length of a run only breaks ties. */
const FULLY_COUNTED_CHARACTERS = 40;
/** Words on the line of the change are its label. Those on other lines may come from another string. */
const OTHER_LINE_FACTOR = 0.3;
const BESIDE_FACTOR = 0.4;
/** A file that repeats the words over and over must not make the search quadratic. */
const MOST_EVIDENCE = 200;

/** What stands between a word and the next where a value follows: `${`, `{{`, `{}`, `%s`, `" +`, or a label's end. */
const OPENS_HOLE = /\{\}|^[^;}\]]*(?:\{|\$|%[(=]?)[\s{(.-]*$|["'`]\s*(?:\+|\s\.\s)[\s($]*$|[:=] ?["'`]\s*[,;)\n]/;
/** The same where a value comes first. It is tested on the word before too, with the character ahead of that. */
const CLOSES_HOLE = /\{\}|^[$%]|^.?[\p{L}\p{N}]+(?:[\s()\]'"%-]*\}|[\s()\]]*\+\s*[fr]?["'`])/su;
const ENDS_PHRASE = /[\n.!?:;<>()[\]…。]/;

/** A changed text with the words around it, prepared once to be looked for in many files. */
export class Clue {
  private readonly text: string;
  private readonly start: number;
  private readonly end: number;
  private readonly words: readonly Word[];
  private readonly indexesByWord: ReadonlyMap<string, readonly number[]>;
  private readonly phrases: RegExp;

  constructor({ before, changed, after }: ChangedText) {
    this.text = before + changed + after;
    [this.start, this.end] = [before.length, before.length + changed.length];
    this.words = wordsOf(this.text);
    this.indexesByWord = groupBy(this.words.keys(), (index) => this.words[index]?.text ?? '');
    this.phrases = this.phrasePattern();
  }

  /** Far cheaper than `matchesIn`, and false for most files. */
  mayBeIn(file: string): boolean {
    return this.phrases.test(file);
  }

  /** The best first. Runs that lie together and hold different words of the clue are one match. */
  matchesIn(file: string, words: readonly Word[], isText: (offset: number) => boolean): Match[] {
    const found = this.runsIn(words)
      .flatMap((run) => this.evidenceOf(run, file, words))
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST_EVIDENCE)
      .filter(({ run }) => isText(words[run.inFile + run.length - 1]?.start ?? 0));
    const places: [WeighedMatch, ...WeighedMatch[]][] = [];
    for (const evidence of found) {
      const place = places.find((own) => belongsWith(evidence, own));
      if (place) place.push(evidence);
      else places.push([evidence]);
    }
    return places.map(([best, ...rest]) => {
      const support = rest.find(({ side }) => side !== best.side);
      const isLabel = support?.side === 'before' && support.kind === 'hole' && best.kind === 'hole';
      const { start, end, kind } = isLabel && best.start - support.end < NEAR_CHARACTERS ? support : best;
      return { start, end, kind, score: best.score + Math.min(support?.score ?? 0, best.score / 2) };
    });
  }

  /** Each pair of words as it is written, and near the change each word with the mark that follows it. */
  private phrasePattern(): RegExp {
    const phrases = this.words.flatMap(({ start, end }, index) => {
      const isNear = Math.min(Math.abs(start - this.start), Math.abs(start - this.end)) <= NEAR_CHARACTERS;
      const pair = this.text.slice(start, this.words[index + 1]?.end ?? end);
      const label = /[^\s\w]/.test(this.text.charAt(end)) ? [this.text.slice(start, end + 1)] : [];
      if (!isNear) return pair.length >= LEAST_FAR_PHRASE_CHARACTERS ? pair : [];
      return [pair, ...label].filter((phrase) => /\p{L}.*\p{L}/su.test(phrase));
    });
    // A file may spell every letter outside ASCII as an escape, and then none of the phrases would be found.
    if (/(?![a-z])\p{L}/iu.test(this.text)) phrases.push('\\u', '\\x');
    const patterns = [...new Set(phrases)].sort().map(literalPattern);
    return new RegExp(patterns.join('|') || '(?!)');
  }

  private runsIn(words: readonly Word[]): Run[] {
    const runs: Run[] = [];
    const isSame = (inClue: number, inFile: number): boolean =>
      this.words[inClue] !== undefined && this.words[inClue].text === words[inFile]?.text;
    words.forEach(({ text }, inFile) => {
      for (const inClue of this.indexesByWord.get(text) ?? []) {
        if (isSame(inClue - 1, inFile - 1)) continue;
        let length = 1;
        while (isSame(inClue + length, inFile + length)) length++;
        if (length > 1 || this.isLabel(inClue)) runs.push({ inClue, inFile, length });
      }
    });
    return runs;
  }

  /** One word that says what follows it, as in `Time: …` or `<time>…`. */
  private isLabel(index: number): boolean {
    const { text, end } = this.words[index] as Word;
    return /^\p{L}{3}/u.test(text) && /[:=>]/.test(this.text.charAt(end));
  }

  private evidenceOf(run: Run, file: string, words: readonly Word[]): WeighedMatch[] {
    const { inClue, inFile, length } = run;
    const [first, last] = [this.words[inClue], this.words[inClue + length - 1]] as [Word, Word];
    const [written, lastWritten] = [words[inFile], words[inFile + length - 1]] as [Word, Word];
    const [previous, next] = [words[inFile - 1], words[inFile + length]];
    const characters = last.end - first.start;
    const lengthScore = Math.min(characters, FULLY_COUNTED_CHARACTERS) + characters / FULLY_COUNTED_CHARACTERS;

    const literal = this.literalIn(run, words);
    if (literal) return [{ ...literal, run, side: 'through', kind: 'literal', score: FIT_SCORE + lengthScore }];

    const opens = OPENS_HOLE.test(file.slice(lastWritten.end, next?.start).slice(0, NEAR_CHARACTERS));
    const closes =
      previous !== undefined && CLOSES_HOLE.test(file.slice(Math.max(0, previous.start - 1), written.start));
    const hasLabelMark = file.charAt(lastWritten.end) === this.text.charAt(last.end);
    const startsPhrase =
      closes || this.breaksBefore(inClue) || ENDS_PHRASE.test(this.text.slice(first.end, last.start));
    const endsPhrase = opens || this.breaksBefore(inClue + length);
    const sides = [
      { side: 'before', edge: last.end, isHole: opens, isPhrase: startsPhrase && (length > 1 || hasLabelMark) },
      { side: 'after', edge: first.start, isHole: closes, isPhrase: length > 1 && endsPhrase },
    ] as const;
    return sides.flatMap(({ side, edge, isHole, isPhrase }): WeighedMatch[] => {
      if (side === 'before' ? edge >= Math.max(this.end, this.start + 1) : edge <= this.start) return [];
      const { distance, isOnLine, isInSentence } = this.gapTo(edge);
      const isNear = distance <= NEAR_CHARACTERS;
      const isTelling = isHole
        ? length >= TELLING_WORDS || (isNear && isInSentence && isPhrase)
        : isNear && length >= LEAST_WORDS_BESIDE;
      if (!isTelling) return [];
      const factor = (isOnLine ? 1 : OTHER_LINE_FACTOR) * (isHole ? 1 : BESIDE_FACTOR);
      const score = ((FIT_SCORE + lengthScore) * factor) / (1 + distance / NEAR_CHARACTERS);
      const span =
        side === 'before'
          ? spanUpToHole(file, written, lastWritten)
          : spanFromHole(file, isHole ? previous : undefined, written);
      return [{ ...span, run, side, kind: isHole ? 'hole' : 'beside', score }];
    });
  }

  /** Where the file writes the changed words themselves, if the run holds them. */
  private literalIn({ inClue, inFile, length }: Run, words: readonly Word[]): Pick<Match, 'start' | 'end'> | undefined {
    if (length < TELLING_WORDS - 1) return undefined;
    const from = this.words.findIndex(({ end }) => end > this.start);
    const lastChanged = this.words.findLastIndex(({ start }) => start < this.end);
    const to = Math.min(Math.max(from, lastChanged), from + LITERAL_WORDS - 1);
    if (from < inClue || to >= inClue + length) return undefined;
    const isTelling = length >= LEAST_WORDS_BESIDE || (this.breaksBefore(inClue) && this.breaksBefore(inClue + length));
    const [first, last] = [words[inFile + from - inClue], words[inFile + to - inClue]] as [Word, Word];
    return isTelling ? { start: first.start, end: last.end } : undefined;
  }

  private breaksBefore(index: number): boolean {
    const [previous, word] = [this.words[index - 1], this.words[index]];
    return !previous || !word || ENDS_PHRASE.test(this.text.slice(previous.end, word.start));
  }

  /** A change may span several values and the fixed words between them. The first value is the one to mend. */
  private gapTo(edge: number): { distance: number; isOnLine: boolean; isInSentence: boolean } {
    const [from, to] = edge >= this.end ? [this.end, edge] : [Math.min(edge, this.start), Math.max(edge, this.start)];
    const isAfterSeveralLines = edge >= this.end && this.text.slice(this.start, this.end).includes('\n');
    const gap = this.text.slice(from, to);
    return {
      distance: gap.length,
      isOnLine: !isAfterSeveralLines && !gap.includes('\n'),
      isInSentence: !/\p{L}[.!?]\s/u.test(gap),
    };
  }
}

function belongsWith({ run, start }: WeighedMatch, place: readonly WeighedMatch[]): boolean {
  const repeats = ({ run: other }: WeighedMatch): boolean =>
    other !== run && other.inClue < run.inClue + run.length && run.inClue < other.inClue + other.length;
  return (
    place.some((other) => other.run === run || Math.abs(other.start - start) <= ONE_PLACE_CHARACTERS) &&
    !place.some(repeats)
  );
}

/** The last words of a run that share a line, with the hole that follows them there. */
function spanUpToHole(file: string, first: Word, last: Word): Pick<Match, 'start' | 'end'> {
  const lead = file.slice(Math.max(first.start, last.end - NEAR_CHARACTERS), last.end);
  const sentence = (lead.split(/\n|\\n|[.!?] /).at(-1) ?? lead).replace(/^[\s"'`+]+/, '');
  const hole = /^[^\r\n{]*\{[^\r\n}]*\}+/.exec(file.slice(last.end, last.end + NEAR_CHARACTERS))?.[0] ?? '';
  return { start: last.end - sentence.length, end: last.end + hole.length };
}

function spanFromHole(file: string, hole: Word | undefined, first: Word): Pick<Match, 'start' | 'end'> {
  const { start } = hole ?? first;
  return { start, end: start + (/^[^\r\n]*/.exec(file.slice(start, first.end))?.[0].length ?? 0) };
}
