import { expect, test } from 'vitest';
import { parseNumber } from '../../../webview/parse-number';

test.each([
  ['4500', 4500],
  [' 4,500 ', 4500],
  ['4_500', 4500],
  ['4.5k', 4500],
  ['1.1K', 1100],
  ['1M', 1_000_000],
  ['$0.06', 0.06],
  ['.5', 0.5],
  ['90%', 90],
])('%s is %d', (text, value) => expect(parseNumber(text)).toBe(value));

test.each(['', 'k', '4.', '4,5', '-1', '0x10', '1e3', '4 turns', '9'.repeat(30)])('"%s" is no number', (text) =>
  expect(parseNumber(text)).toBeUndefined(),
);
