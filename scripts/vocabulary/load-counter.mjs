// Lets scripts use the TypeScript counter without a full build.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from '../import-source.mjs';
import { root } from '../run.mjs';
import { buildVocabularies } from '../vocabulary.mjs';

const cache = path.join(root, '.cache');

export async function loadVocabularyCounter() {
  if (!(await buildVocabularies(cache))) throw new Error('This script needs the vocabularies.');
  const { createVocabularyCounter } = await importSource(
    'src/core/providers/anthropic/counting/text/vocabulary-counter.ts',
  );
  return createVocabularyCounter((family) => readFileSync(path.join(cache, 'vocabulary', `${family}.bin`)));
}
