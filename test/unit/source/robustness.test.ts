import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ParsedFile, sketchRequests } from '../../../src/core/readers/source';
import { retyped } from '../../../src/core/readers/source/retype';
import { fixedTextOf } from '../../../src/core/readers/source/sketch';
import { stringsInSource } from '../../../src/service/source/source-reader';
import { SEEDED } from '../support/generate';
import { rulesOf } from '../support/lint';
import { lintCode, python, sketchesOf, typescript } from '../support/source';

const FILES = [
  [
    'app.py',
    python(
      'parts = [f"{a!r:>3} {{b}}" for a in set(x) if a]\nif y: parts += ["%s" % datetime.now()]\nsystem = "".join(parts[-9:]).format(c=1)',
    ),
  ],
  [
    'app.ts',
    typescript(
      'let system = `${RULES}\\n`; for (const [a, { b = 1 }] of c) switch (a) { case 1: system += new Date(); }',
      { top: 'class A { b = []; c() { ask(this.b); } }' },
    ),
  ],
];
const TOKENS = [
  '"',
  '`',
  '(',
  ')',
  '{',
  '}',
  '[',
  ']',
  '\n',
  '\\',
  ',',
  '...',
  '=',
  '${',
  'system',
  'ask()',
  '.',
  '\u{1F600}',
  ' if ',
  '*',
];

const edited = fc
  .tuple(
    fc.constantFrom(...FILES),
    fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom('', ...TOKENS)), { minLength: 1, maxLength: 4 }),
  )
  .map(([[name, original], edits]) => ({
    name,
    original,
    text: edits.reduce(
      (text, [at, length, added]) => text.slice(0, at % text.length) + added + text.slice((at % text.length) + length),
      original,
    ),
  }));

test('any edit gives findings that lie inside the file', () => {
  fc.assert(
    fc.property(edited, ({ name, original, text }) => {
      for (const { range } of lintCode(name, text, original)) {
        expect(range.start.offset).toBeLessThanOrEqual(range.end.offset);
        expect(range.end.offset).toBeLessThanOrEqual(text.length);
      }
    }),
    SEEDED,
  );
});

test('a file parsed after an edit reads as one parsed afresh', () => {
  const padding = (name: string) =>
    Array.from({ length: 300 }, (_, n) => (name === 'app.py' ? `v${n} = ${n}\n` : `const v${n} = ${n};\n`)).join('');
  for (const [name, code] of FILES) {
    const [before, after] = [code, code.replace('<2000>', 'Be kind.')].map(
      (text) => padding(name) + text + padding(name),
    );
    expect(sketchRequests(new ParsedFile(name, after, new ParsedFile(name, before)), () => undefined)).toEqual(
      sketchesOf(name, after),
    );
  }
});

test('typing in a prompt gives the sketches that following the code again would', () => {
  const prompt = 'Be kind, and\n    answer in full. '.repeat(12);
  const files = [
    ['app.py', python('system = textwrap.dedent(RULES).strip() + f"{datetime.now()}"').replace('<2000>', prompt)],
    ['app.ts', typescript('const system = a ? RULES : `${RULES} ${Date.now()}`;').replace('<2000>', prompt)],
  ];
  let shortCuts = 0;
  fc.assert(
    fc.property(
      fc.constantFrom(...files),
      fc.nat(600),
      fc.nat(3),
      fc.constantFrom('', 'x', 'new words', ' ', ...TOKENS),
      ([name, before], at, length, typed) => {
        const after = before.slice(0, at) + typed + before.slice(at + length);
        const quick = retyped(sketchesOf(name, before), name, before, after);
        if (!quick) return;
        shortCuts++;
        expect(quick).toEqual(sketchesOf(name, after));
      },
    ),
    SEEDED,
  );
  expect(shortCuts).toBeGreaterThan(10);
});

const times = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');

test.each([
  ['a string that doubles', typescript(`let system = 'ab'; ${times(60, () => 'system += system;')}`)],
  ['a list that doubles', typescript(`let system = ['a']; ${times(60, () => 'system = [...system, ...system];')}`)],
  [
    'a list that holds its parts twice',
    typescript(`let system = ['a']; ${times(60, () => 'system = [system, system];')}`),
  ],
  ['a list that holds itself', typescript('const system = []; system.push(system);')],
  [
    'calls that fan out',
    typescript('const system = f0();', { top: times(12, (n) => `function f${n}() { ${`f${n + 1}();`.repeat(9)} }`) }),
  ],
  [
    'nested loops',
    typescript(`let system = ''; ${'for (const a of [1, 2, 3, 4, 5, 6, 7, 8, 9]) '.repeat(12)} system = 'a';`),
  ],
])('%s ends with a note, not a hang', (_, code) => {
  expect(lintCode('app.ts', code)).toMatchObject([{ rule: 'unreadable-line', severity: 'info' }]);
});

test('endless loops and recursion are simply unknown', () => {
  const code = typescript('while (true) {} const system = again();', {
    top: 'function again() { return "a" + again(); }',
  });
  expect(rulesOf(lintCode('app.ts', code))).toEqual([]);
});

test('the strings of a file are listed with their fixed pieces in place', async () => {
  const text = 'a = f"Hello {name}, {{you}}" "\\n"\nb = r"\\d"';
  const strings = await stringsInSource('app.py', text);
  expect(strings.map(({ pieces }) => fixedTextOf(pieces))).toEqual(['Hello , {you}\n', '\\d']);
  expect(strings[0].pieces.slice(0, 3).map(({ span }) => text.slice(span.start, span.end))).toEqual([
    'Hello ',
    '{name}',
    ', ',
  ]);
});
