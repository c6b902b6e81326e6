import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type CounterMethod,
  createVocabularyCounter,
  estimator,
  type TextCounter,
  type TokenizerFamily,
} from '../core';

/**
 * The vocabulary counter if the build in `directory` has the vocabularies, else the estimator; `method` forces one.
 * No vocabulary is read until its family is counted.
 */
export function loadCounter(method?: CounterMethod, directory: string = __dirname): TextCounter {
  if (method === 'estimate') return estimator;
  const pathOf = (family: TokenizerFamily): string => join(directory, 'vocabulary', `${family}.bin`);
  if (existsSync(pathOf('old')) && existsSync(pathOf('new'))) {
    return createVocabularyCounter((family) => readFileSync(pathOf(family)));
  }
  if (method === undefined) return estimator;
  throw new Error(
    'This build has no vocabularies, so it can only estimate. ' +
      'Rebuild with network access, or with PREFIX_LENS_VOCABULARY_DIR naming a folder that holds them.',
  );
}
