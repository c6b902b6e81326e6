import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, inject, test } from 'vitest';
import { replaceFile } from '../../../src/node/write-file';
import { at, body, logText, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const LOG = logText(
  Array.from({ length: 6 }, (_, index) =>
    at(index, body({ system: `Time: 09:1${index}\n${words(3000, 'rule')}`, messages: [user(`Question ${index}`)] })),
  ),
);
const RECIPE = JSON.stringify({
  version: 1,
  steps: [{ title: 'Slide', spec: 'sliding-window', appliedBy: 'library', detail: words(400) }],
});
const [SAVE, SUMMARY] = ['recommend log.jsonl --save', 'check log.jsonl --max-cost 99 --summary'];

test.each([
  [SAVE, 'log.jsonl', LOG, 'not a recipe'],
  [SAVE, 'settings.json', '{"version": 1}', 'not a recipe'],
  [SAVE, 'notes.md', '# Notes', 'not a recipe'],
  [SAVE, 'later.json', '{"version": 99, "steps": []}', 'Update it'],
  [SAVE, 'typo.json', RECIPE.replace('sliding', 'gliding'), 'no policy'],
  [SUMMARY, 'data.json', '{"a": 1}', 'not Markdown'],
  [SUMMARY, 'data', '\uFEFF\r\n[{"a": 1}]', 'not Markdown'],
  [SUMMARY, 'deploy', '#!/bin/sh', 'not Markdown'],
  [SUMMARY, 'requirements.txt', 'flask==3', 'not Markdown'],
  [SUMMARY, 'Dockerfile', 'FROM node', 'not Markdown'],
  [SUMMARY, 'blank.json', '', 'not Markdown'],
  [SUMMARY, '.env', 'A=1', 'not Markdown'],
  [SUMMARY, 'app.py', '### Settings\nA = 1', 'not Markdown'],
])('%s %s is refused', async (command, name, text, cause) => {
  const box = sandbox({ 'log.jsonl': LOG, [name]: text });
  const { status, stderr } = await box.run(`${command} ${name}`);
  expect([status, box.read(name)]).toEqual([2, text]);
  expect(stderr).toMatch(new RegExp(`${name}.*${cause}`));
});

test.each([
  ['summary.md', 'utf8'],
  ['summary.MD', 'utf16le'],
] as const)('a summary is added to %s in %s, on a line of its own', async (name, encoding) => {
  const box = sandbox({ 'log.jsonl': LOG, [name]: Buffer.from('\uFEFFTests passed', encoding) });
  await box.run(`${SUMMARY} ${name}`);
  expect(readFileSync(box.path(name), encoding)).toMatch(/^\uFEFFTests passed\n### /);
});

test('a summary may begin a file that has no extension', async () => {
  const box = sandbox({ 'log.jsonl': LOG });
  await box.run(`${SUMMARY} result`);
  expect(box.read('result')).toMatch(/^### /);
});

test.each([
  ['an empty file', '', 0],
  ['a recipe saved on Windows', Buffer.from(`\uFEFF${RECIPE}\r\n`, 'utf16le'), 1],
])('a recipe is saved in %s', async (_, content, keptCount) => {
  const box = sandbox({ 'log.jsonl': LOG, 'recipe.json': content });
  const { recipe } = await box.json(`${SAVE} recipe.json`);
  const { ways } = await box.json('ship recipe.json');
  const { code } = ways.find(({ title }) => title === 'By hand');
  expect([code.includes(recipe.steps[0].title), Number(code.includes('Slide'))]).toEqual([true, keptCount]);
});

describe.skipIf(process.platform === 'win32')('on a POSIX system', () => {
  const inShell = (box, script: string) =>
    spawnSync('sh', ['-c', script, process.execPath, inject('cli')], {
      cwd: box.path('.'),
      env: { HOME: box.root },
      encoding: 'utf8',
    });

  test.each([0, 1])('with room for %i blocks, the old file stays and nothing is left beside it', (blocks) => {
    const box = sandbox({ 'log.jsonl': LOG, 'recipe.json': RECIPE });
    const { status } = inShell(box, `ulimit -f ${blocks}; exec "$0" "$1" ${SAVE} recipe.json`);
    expect([status, box.read('recipe.json')]).toEqual([2, RECIPE]);
    expect(readdirSync(box.path('.'))).toEqual(['log.jsonl', 'recipe.json']);
  });

  test.each([
    [SAVE, /"steps"[^]*Input costs/],
    [SUMMARY, /^### [^]*passed/],
  ])('%s /dev/stdout prints, also where the output is redirected', async (command, expected) => {
    const box = sandbox({ 'log.jsonl': LOG });
    expect((await box.run(`${command} /dev/stdout`)).stdout).toMatch(expected);
    inShell(box, `"$0" "$1" ${command} /dev/stdout > out.log`);
    expect(box.read('out.log')).toMatch(expected);
  });

  test('a summary is added to the file that GITHUB_STEP_SUMMARY names', () => {
    const box = sandbox({ 'log.jsonl': LOG, step_1f: 'Tests passed' });
    inShell(box, `GITHUB_STEP_SUMMARY=./step_1f "$0" "$1" ${SUMMARY} step_1f`);
    expect(box.read('step_1f')).toMatch(/^Tests passed\n### /);
  });

  test('a mode is kept, and a link is followed even to a file that is not there yet', async () => {
    const box = sandbox({ 'real/old': 'old' });
    chmodSync(box.path('real/old'), 0o660);
    for (const name of ['old', 'new']) {
      symlinkSync(`real/${name}`, box.path(name));
      await replaceFile(box.path(name), 'written');
      expect([lstatSync(box.path(name)).isSymbolicLink(), box.read(`real/${name}`)]).toEqual([true, 'written']);
    }
    expect(statSync(box.path('real/old')).mode & 0o777).toBe(0o660);
  });
});
