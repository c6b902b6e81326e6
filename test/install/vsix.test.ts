import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { vsixPath } from '../../scripts/vsix.mjs';

test('the VSIX is under 4 MB', () => {
  expect(statSync(vsixPath).size).toBeLessThan(4_000_000);
});
