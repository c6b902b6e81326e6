// The counter on a vocabulary of our own. `scripts/corpus/texts.mjs` checks it on the real ones.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { buildVocabularies } from '../../../scripts/vocabulary.mjs';
import { compileVocabulary, listPieces } from '../../../scripts/vocabulary/compile.mjs';
import { estimator } from '../../../src/core/providers/anthropic/counting/text/estimator';
import { createVocabularyCounter } from '../../../src/core/providers/anthropic/counting/text/vocabulary-counter';
import { loadCounter } from '../../../src/node/counter';
import { SEEDED } from '../support/generate';
import { loopbackApi, sandbox } from '../support/sandbox';

const fileOf = (...pieces: string[]) => ({
  tokens: {
    bytes_fallback: { c3a9: 0 },
    contractions: {},
    words: Object.fromEntries(pieces.map((piece) => [piece, 0])),
  },
});
const counterOf = (...pieces: string[]) =>
  createVocabularyCounter(() => compileVocabulary(listPieces(fileOf(...pieces))));

describe('the vocabulary counter', () => {
  const counter = counterOf('⟨bow⟩cat⟨eow⟩', '⟨shift⟩⟨bow⟩cat⟨eow⟩', '\n\n');

  test('a word is a piece with its boundaries, and the space between two words is free', () => {
    expect(['cat', 'cat cat', 'Cat cat', 'cat  cat'].map((text) => counter.count(text, 'new'))).toEqual([1, 2, 2, 4]);
  });

  test('what no piece covers is spelled in bytes', () => expect(counter.count('😀', 'new')).toBe(4));

  test('composed and decomposed accents count the same', () =>
    expect(counter.count('e\u0301', 'new')).toBe(counter.count('é', 'new')));

  test('trailing space is free only on models that trim it', () => {
    expect([true, false].map((trim) => counter.countMessage('cat  ', 'new', { trim, head: false }))).toEqual([1, 3]);
  });

  test('it finds the fewest pieces, as a search of every split does', () => {
    const digits = (maxLength: number) => fc.string({ unit: fc.constantFrom('1', '2', '3'), minLength: 1, maxLength });
    fc.assert(
      fc.property(fc.array(digits(5), { minLength: 1, maxLength: 12 }), digits(40), (pieces, text) => {
        const fewest = [0];
        for (let end = 1; end <= text.length; end++) {
          fewest[end] =
            1 +
            Math.min(
              fewest[end - 1],
              ...pieces.filter((piece) => text.endsWith(piece, end)).map((piece) => fewest[end - piece.length]),
            );
        }
        expect(counterOf(...pieces).count(text, 'new')).toBe(fewest[text.length]);
      }),
      { ...SEEDED, numRuns: 60 },
    );
  });

  test('a vocabulary is read only when its family is counted', () => {
    const load = vi.fn(() => compileVocabulary(listPieces(fileOf('a'))));
    const lazy = createVocabularyCounter(load);
    expect(load).not.toHaveBeenCalled();
    ['a', 'b'].forEach((text) => lazy.count(text, 'old'));
    expect(load.mock.calls).toEqual([['old']]);
  });
});

test('the estimator gives the new family more tokens for the same prose', () => {
  const prose = 'The replacement oven will be delivered on Thursday morning, before the electrician arrives. '.repeat(
    20,
  );
  const [old, current] = (['old', 'new'] as const).map((family) => estimator.count(prose, family));
  expect([old > 260 && old < 460, current > old * 1.15]).toEqual([true, true]);
});

describe('building the vocabularies', () => {
  const file = fileOf('⟨bow⟩cat⟨eow⟩');
  const sha256 = createHash('sha256').update(JSON.stringify(file)).digest('hex');

  async function build(answer, hash = sha256) {
    const [{ baseUrl }, { path }, warn] = [await loopbackApi(answer), sandbox(), vi.fn()];
    const pins = { old: { path: 'old.json', sha256: hash }, new: { path: 'new.json', sha256: hash } };
    const built = buildVocabularies(path('dist'), {
      sourceDirectory: '',
      cacheDirectory: path('cache'),
      baseUrl,
      pins,
      warn,
    });
    return { built, warn, dist: path('dist') };
  }

  test('downloads the pinned files', async () => {
    const { built, dist } = await build(() => file);
    expect([await built, loadCounter('vocabulary', dist).count('cat', 'old')]).toEqual([true, 1]);
  });

  test('refuses a file with another hash', async () => {
    const { built, dist } = await build(() => file, '0'.repeat(64));
    await expect(built).rejects.toThrow('not the pinned');
    expect(existsSync(dist)).toBe(false);
  });

  test('without a network, says so and leaves the estimator', async () => {
    const { built, warn, dist } = await build((_, response) => void response.destroy());
    expect([await built, warn.mock.calls.length, loadCounter(undefined, dist).method]).toEqual([false, 1, 'estimate']);
  });
});
