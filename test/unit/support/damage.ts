// Ways to damage a file, for fuzzing.
import fc from 'fast-check';

export const isLog = (text: string) => text.trim().includes('}\n{');
export const recordsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const PIECES = [
  '',
  '"',
  '{',
  '}',
  '[',
  ']',
  ',',
  ':',
  '\n',
  '\\',
  '\\u',
  '/*',
  '//',
  'null',
  '-1',
  '1e999',
  '\uD83D',
  '{{',
  '---\n',
  '"__proto__":',
];
export const VALUES = [
  null,
  0,
  -5,
  1e308,
  '',
  'user',
  'constructor',
  true,
  [],
  {},
  [null],
  [[]],
  { type: 'text' },
  { toString: 1 },
];

export const spliced = (text: string, cuts) =>
  cuts.reduce(
    (sofar, [place, length, piece]) =>
      sofar.slice(0, place % (sofar.length + 1)) + piece + sofar.slice((place % (sofar.length + 1)) + length),
    text,
  );
export const cuts = (pieces) =>
  fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom(...pieces)), { minLength: 1, maxLength: 3 });

/** Keeps the JSON valid, and puts a value of another type in the nth place. */
export function retyped(text: string, nth: number, value: unknown) {
  const records = isLog(text) ? recordsOf(text) : [JSON.parse(text)];
  let count = 0;
  JSON.stringify(records, (_, old) => (count++, old));
  let left = nth % count;
  return records.map((record) => JSON.stringify(record, (_, old) => (left-- === 0 ? value : old))).join('\n');
}

/** A JSON document with some text cut or put in, or with one value of another type. */
export const damaged = (text: string, morePieces: string[] = []) =>
  fc.oneof(
    cuts([...PIECES, ...morePieces]).map((changes) => spliced(text, changes)),
    fc.tuple(fc.nat(), fc.constantFrom(...VALUES)).map(([nth, value]) => retyped(text, nth, value)),
  );
