import fc from 'fast-check';
import ignore from 'ignore';
import { expect, test } from 'vitest';
import { createMatcher } from '../../../src/service/files/patterns';

const PATHS = ['p/a.json', 'p/keep.har', 'q/p/b.jsonl', 'q/c.har', 'keep.har', 'p.json'];

test.each([
  [['p'], ['p/a.json', 'p/keep.har', 'q/p/b.jsonl']],
  [['p/'], ['p/a.json', 'p/keep.har', 'q/p/b.jsonl']],
  [['/p'], ['p/a.json', 'p/keep.har']],
  [['*.har', '!keep.har'], ['q/c.har']],
  [['p/**', '!p/keep.har'], ['p/a.json']],
  // What git lacks, and released configurations use.
  [['**/*.{JSON,jsonl}'], ['p/a.json', 'q/p/b.jsonl', 'p.json']],
  [['./q/*.@(har|json)'], ['q/c.har']],
  [['!p/**'], ['q/p/b.jsonl', 'q/c.har', 'keep.har', 'p.json']],
])('%j matches %j', (patterns, matched) => {
  expect(PATHS.filter((path) => createMatcher(patterns)(path))).toEqual(matched);
});

test('a list of patterns matches what the same lines of a .gitignore do', () => {
  const joined = (...names: string[]) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  const pattern = fc
    .tuple(
      fc.constantFrom('', '/', '**/'),
      joined('a', 'b', '*', '*.har', '?', '[!a]'),
      fc.constantFrom('', '/', '/**'),
    )
    .map((parts) => parts.join(''));
  const later = fc.array(
    fc.tuple(fc.constantFrom('', '!'), pattern).map((parts) => parts.join('')),
    { maxLength: 2 },
  );
  fc.assert(
    fc.property(pattern, later, joined('a', 'b', '.c', 'k.har'), (first, others, path) => {
      expect(createMatcher([first, ...others])(path)).toBe(
        ignore()
          .add([first, ...others])
          .ignores(path),
      );
    }),
    { seed: 9, numRuns: 1500 },
  );
});
