// Lets scripts use the TypeScript counter without a full build.
import { build } from 'esbuild';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildVocabularies } from '../vocabulary.mjs';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Imports a source file, given from the project's root. */
export async function importSource(path) {
  const { outputFiles } = await build({ entryPoints: [fromRoot(path)], bundle: true, format: 'esm', write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

export async function loadVocabularyCounter() {
  if (!(await buildVocabularies(fromRoot('.cache')))) throw new Error('This script needs the vocabularies.');
  const { createVocabularyCounter } = await importSource('src/core/tokens/text/vocabulary-counter.ts');
  return createVocabularyCounter((family) => readFileSync(fromRoot(`.cache/vocabulary/${family}.bin`)));
}
