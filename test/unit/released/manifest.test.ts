import { expect, test } from 'vitest';
import manifest from '../../../package.json';
import { released } from './release';
import { manifestOf } from './surface.mjs';

test.each(Object.entries(released('manifest')))('package.json keeps its %s', (part, before) => {
  expect(manifestOf(manifest)[part]).toEqual(expect.arrayContaining(before));
});
