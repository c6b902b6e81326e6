import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import {
  type CounterMethod,
  createVocabularyCounter,
  estimator,
  type TextCounter,
  type ClaudeFamily,
  withO200k,
} from '../core';
import type * as O200k from './o200k';

/**
 * The vocabulary counter if the build in `directory` has the vocabularies, else the estimator; `method` forces one.
 * No vocabulary is read until its family is counted.
 */
export function loadCounter(method?: CounterMethod, directory: string = __dirname): TextCounter {
  if (method === 'estimate') return estimator;
  const pathOf = (family: ClaudeFamily): string => join(directory, 'vocabulary', `${family}.bin`);
  if (existsSync(pathOf('old')) && existsSync(pathOf('new'))) {
    const claude = createVocabularyCounter((family) => readFileSync(pathOf(family)));
    return withO200k(claude, o200kIn(directory));
  }
  if (method === undefined) return withO200k(estimator, o200kIn(directory));
  throw new Error(
    'This build has no vocabularies, so it can only estimate. ' +
      'Rebuild with network access, or with PREFIX_LENS_VOCABULARY_DIR naming a folder that holds them.',
  );
}

/** A program that bundles the library leaves this file behind with the vocabularies, and gets estimates. */
function o200kIn(directory: string): (text: string) => number {
  const file = resolve(directory, 'o200k.js');
  if (!existsSync(file)) return (text) => estimator.count(text, 'o200k');
  let loaded: typeof O200k | undefined;
  return (text) => (loaded ??= createRequire(file)(file) as typeof O200k).countO200k(text);
}
