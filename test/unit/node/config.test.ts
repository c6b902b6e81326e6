import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseConfig, withSetting } from '../../../src/core/config/config';
import { jsonSchemas } from '../../../src/core/config/json-schemas';
import { parseProbes } from '../../../src/core/config/probe-file';
import { Catalogue } from '../../../src/core/providers/catalogue';

const problemIn = (text: string) => {
  try {
    return parseConfig(text);
  } catch ({ problem }) {
    return `${problem.range.start.line}: ${problem.message}`;
  }
};

test.each([
  ['"rule": {}', /^3: rule: there is no such key. Allowed: version, include,/],
  ['"rules": {"prefil": "off"}', /^3: rules.prefil: there is no such rule. Allowed: .*prefill/],
  ['"rules": {"prefill": "loud"}', /^3: rules.prefill: must be "error" or "warning" or "info" or "off"/],
  ['"exclude": "build"', /^3: exclude: must be a list/],
  ['"models": {"x": {"treatAs": "claude-nothing"}}', /^3: models.x.treatAs: claude-nothing is not in the catalogue/],
  ['"policies": {"a": "token-window:budget=lots"}', /^3: policies.a: token-window: budget must be a whole number/],
  ['"policies": {"a": "a"}', /in terms of itself/],
  ['"include" ["a"]', /^3: Not valid JSON: a colon is missing/],
])('%s is reported at its line', (line, message) => expect(problemIn(`{\n"version": 1,\n${line}\n}`)).toMatch(message));

test('a newer version asks for an update', () => expect(problemIn('{"version": 2, "new": 1}')).toContain('Update it'));

test('comments, a trailing comma, a BOM and CRLF are fine, and survive a change', () => {
  const written = '{\r\n  // ours\r\n  "version": 1,\r\n}\r\n';
  expect(parseConfig(`\uFEFF${written}`)).toEqual({ version: 1 });
  const changed = withSetting(written, ['models', 'claude-opus-9', 'treatAs'], 'claude-opus-5');
  expect(changed).toContain('// ours');
  expect(new Catalogue(parseConfig(changed)).resolve('claude-opus-9')).toMatchObject({
    name: 'Opus 5',
    isListed: true,
  });
});

test('probes are added to a new file and to an old one', () => {
  const probe = { question: 'Which?', evidence: 'A-1', answer: 'A-1' };
  expect(parseProbes(withSetting(withSetting(undefined, ['probes', -1], probe), ['probes', -1], probe))).toEqual([
    probe,
    probe,
  ]);
});

test.each(Object.entries(jsonSchemas()))('schemas/%s is current; `npm run schemas` writes it', (name, schema) => {
  expect(JSON.parse(readFileSync(new URL(`../../../schemas/${name}`, import.meta.url), 'utf8'))).toEqual(
    JSON.parse(JSON.stringify(schema)),
  );
});
