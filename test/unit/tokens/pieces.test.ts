import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test, vi } from 'vitest';
import { compileVocabulary, listPieces } from '../../../scripts/vocabulary/compile.mjs';
import { cleanText } from '../../../src/core/providers/anthropic/counting/text/clean';
import { CheapestCover } from '../../../src/core/providers/anthropic/counting/text/cover';
import { markText } from '../../../src/core/providers/anthropic/counting/text/mark';
import { readVocabulary } from '../../../src/core/providers/anthropic/counting/text/vocabulary';
import { createVocabularyCounter } from '../../../src/core/providers/anthropic/counting/text/vocabulary-counter';
import { countingInPieces } from '../../../src/core/providers/count-in-pieces';
import { textChange } from '../../../src/core/stepper/judge/divergence';
import { countO200k } from '../../../src/node/o200k';
import { SEEDED } from '../support/generate';
import { countWithTail } from '../../../src/core/providers/anthropic/counting/text/message';
import { Hasher } from '../../../src/core/transcript/hash';

const PARTS = [
  '\n',
  '\n\n',
  '\r\n',
  ' ',
  '  ',
  '\t',
  '/',
  '.',
  "'",
  's',
  'cat',
  'Cat',
  'CATS',
  '12',
  'é',
  '😀',
  '\u00a0',
  '\r',
  '\u0301',
  '<',
  '<',
  '\ue000',
];
const texts = fc.string({
  unit: fc.constantFrom(...PARTS, 'cat '.repeat(20), ' cat'.repeat(260)),
  maxLength: 40,
  size: 'max',
});
const compiled = (...pieces: string[]) =>
  compileVocabulary(
    listPieces({
      tokens: { bytes_fallback: {}, contractions: {}, words: Object.fromEntries(pieces.map((piece) => [piece, 0])) },
    }),
  );

test("Claude's count of the pieces is that of the whole", () => {
  const bytes = compiled('⟨bow⟩cat⟨eow⟩', '⟨bow⟩.', "'s⟨eow⟩", '⟨eow⟩ ', '  ', '\n\n', '\n\n\n', '.\n');
  const [counter, vocabulary] = [createVocabularyCounter(() => bytes), readVocabulary(bytes)];
  fc.assert(
    fc.property(texts, fc.constantFrom('old', 'new'), fc.boolean(), (text, family, head) => {
      const countWhole = (part: string, afterSpace = false) => {
        const cover = new CheapestCover(vocabulary);
        markText(part, family, afterSpace, cover);
        return cover.tokens;
      };
      const cleaned = cleanText(text, family);
      const body = head && text.startsWith(' ') ? cleaned.replace(/^ (?! )/, '') : cleaned;
      expect(counter.count(text, family)).toBe(countWhole(cleaned));
      expect(counter.countMessage(text, family, { trim: false, head })).toBe(
        countWithTail(body, (part) => countWhole(part, head), countWhole),
      );
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('a vocabulary that would make it differ is refused', () => expect(() => compiled('\ncat')).toThrow(/line feed/));

test("OpenAI's count of the pieces is that of the whole", () =>
  fc.assert(
    fc.property(texts, (text) => countO200k(text) === countTokens(text)),
    { ...SEEDED, numRuns: 2000 },
  ));

test('a paragraph is counted once, and is forgotten after much other text', () => {
  const count = vi.fn((text: string) => text.length);
  const inPieces = countingInPieces(count, /./);
  const rules = 'Keep to the rules. '.repeat(10);
  const timesCounted = () => count.mock.calls.filter(([text]) => text === rules).length;
  for (const clock of ['9:00', '9:01']) expect(inPieces(`${clock}\n\n${rules}`)).toBe(6 + rules.length);
  expect(timesCounted()).toBe(1);
  for (let other = 0; other < 10; other++) inPieces('x'.repeat(1e6 + other));
  inPieces(rules);
  expect(timesCounted()).toBe(2);
});

test('a long line is counted once, whatever stands around it', () => {
  const count = vi.fn((text: string) => text.length);
  const [inPieces, line] = [countingInPieces(count, /./), `${'word '.repeat(301)}\n`];
  for (const clock of ['9:00', '9:01']) expect(inPieces(`${clock}\n${line}${clock}`)).toBe(9 + line.length);
  expect(count.mock.calls.filter(([text]) => text.includes('word'))).toEqual([[line]]);
});

test('pieces that differ in any one character are told apart', () => {
  const inPieces = countingInPieces((text) => text.indexOf('b'), /./);
  const places = Array.from({ length: 100 }, (_, index) => index);
  expect(places.map((index) => inPieces(`${'a'.repeat(index)}b`.padEnd(100, 'a')))).toEqual(places);
});

test('a change is found at its very character, however long the shared ends are', () =>
  fc.assert(
    fc.property(fc.nat(6000), fc.nat(6000), (startIndex, sharedEndLength) => {
      const [before, after] = ['x', 'yy'].map(
        (middle) => 'a'.repeat(startIndex) + middle + 'b'.repeat(sharedEndLength),
      );
      expect(textChange(before, after)).toMatchObject({ startIndex, sharedEndLength });
    }),
    SEEDED,
  ));

test('a long text has the hash of its characters, two by two', () =>
  fc.assert(
    fc.property(fc.nat(40_000), fc.constantFrom('', 'é', '😀'), fc.nat(600), (before, middle, after) => {
      const text = 'abc'.repeat(before).slice(0, before) + middle + 'z'.repeat(after);
      const plain = new Hasher();
      for (let index = 0; index < text.length; index += 2)
        plain.word(text.charCodeAt(index) | (text.charCodeAt(index + 1) << 16));
      expect(new Hasher().text(text).finish()).toBe(plain.word(text.length).finish());
    }),
    SEEDED,
  ));
