// Lets scripts use the TypeScript counter without a full build.

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { importSource } from '../import-source.mjs';
import { buildVocabularies } from '../vocabulary.mjs';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export async function loadVocabularyCounter() {
  if (!(await buildVocabularies(fromRoot('.cache')))) throw new Error('This script needs the vocabularies.');
  const { createVocabularyCounter } = await importSource(
    'src/core/providers/anthropic/counting/text/vocabulary-counter.ts',
  );
  return createVocabularyCounter((family) => readFileSync(fromRoot(`.cache/vocabulary/${family}.bin`)));
}
