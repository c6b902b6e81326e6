// Files as users bring them: piped, in other encodings, broken, unreadable or ignored.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { idleSession } from '../support/claude-code';
import { assistant, body, chat, marked, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const request = (opening = 'Café') => body({ system: [marked(`${opening} ${words(2000)}`)], messages: [user('Hi')] });
const pretty = (value: unknown) => JSON.stringify(value, null, 2);
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const log = idleSession().text;

describe('standard input', () => {
  test.each([
    ['analyze -', log],
    ['report -', log],
    ['report /dev/stdin', utf16(log)],
    ['lint /dev/stdin', log],
    ['render -', log],
    ['compare - --policy unbounded', log],
    ['recall - --policy unbounded', log],
    ['plan - --budget 1', log],
  ])('%s answers as for a file', async (args, stdin) => {
    const { json } = sandbox({ 'a.jsonl': log });
    const name = args.split(' ')[1];
    const expected = JSON.stringify(await json(args.replace(name, 'a.jsonl'))).replaceAll('"a.jsonl"', `"${name}"`);
    expect(await json(args, {}, stdin)).toEqual(JSON.parse(expected));
  });

  test('diff reads it as the same kind of file as the other', async () => {
    const { json } = sandbox({ 'p.txt': `New ${words(2000)}` });
    const { files } = await json('diff - p.txt', {}, `Old ${words(2000)}`);
    expect(files[0].findings).toMatchObject([{ rule: 'edit-loses-cache' }]);
  });
});

test('render --all writes more into a pipe than the heap could hold', async () => {
  const turn = (index: number) => [user(`${index} ${'x'.repeat(2000)}`), assistant('Ok')];
  const messages = Array.from({ length: 400 }, (_, index) => turn(index)).flat();
  const { path: inSandbox, root } = sandbox({ 'a.json': body({ messages: messages.slice(0, -1) }) });
  const args = ['--max-old-space-size=64', inject('cli'), 'render', inSandbox('a.json'), '--all'];
  const child = spawn(process.execPath, args, { env: { HOME: root, USERPROFILE: root } });
  let bytes = 0;
  child.stdout.on('data', (chunk) => (bytes += chunk.length));
  expect((await once(child, 'close'))[0]).toBe(0);
  expect(bytes).toBeGreaterThan(160e6);
});

describe('encodings', () => {
  const faulty = pretty({ ...request(), messages: [user(marked('Hi', '1h'))] });
  const mended = faulty.replace(/(\n +)"type": "ephemeral"(?!,)/, '$&,$1"ttl": "1h"');

  test('a prompt and its configuration in UTF-16 count as in UTF-8', async () => {
    const files = {
      'p.txt': `Café ${words(500)}`,
      'prefix-lens.config.json': '{"version":1,"defaultModel":"claude-opus-5"}',
    };
    const saved = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, utf16(text)]));
    expect(await sandbox(saved).json('analyze p.txt')).toEqual(await sandbox(files).json('analyze p.txt'));
  });

  test('the version in git may be UTF-16', async () => {
    const { git, write, json } = sandbox({ 'a.json': utf16(pretty(request())) });
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'One']]) git(...args);
    write({ 'a.json': utf16(pretty(request('Tea'))) });
    expect((await json('lint . --base HEAD')).files).toMatchObject([{ findings: [{ rule: 'edit-loses-cache' }] }]);
  });

  test.each([
    ['UTF-16LE', utf16],
    ['UTF-16BE', (text: string) => utf16(text).swap16()],
  ])('--fix keeps %s', async (_, encode) => {
    const { run, path: inSandbox } = sandbox({ 'a.json': encode(faulty) });
    expect((await run('lint a.json --fix')).status).toBe(0);
    expect(readFileSync(inSandbox('a.json')).equals(encode(mended))).toBe(true);
  });

  test('--fix refuses Latin-1, leaves it untouched, and fixes the other files', async () => {
    const latin1 = Buffer.from(faulty, 'latin1');
    const { run, read, path: inSandbox } = sandbox({ 'a.json': latin1, 'b.json': faulty });
    expect(await run('lint . --fix')).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('ttl-order'),
      stderr: expect.stringMatching(/a\.json: not fixed: Its encoding is not valid UTF-8 \(it may be Latin-1/),
    });
    expect([readFileSync(inSandbox('a.json')).equals(latin1), read('b.json')]).toEqual([true, mended]);
  });
});

describe('in a folder', () => {
  const broken = pretty(request()).replace(',', '');

  test.each(['text', 'json', 'sarif', 'github'])('a request that lacks a comma is a finding in %s', async (format) => {
    const { status, stdout } = await sandbox({ 'a.json': broken }).run(`lint . --format ${format}`);
    expect(status).toBe(1);
    expect(stdout).toMatch(/unreadable-line[^]*a comma is missing/);
  });

  test('that finding follows the configuration', async () => {
    const config = { version: 1, rules: { 'unreadable-line': 'error' }, ignore: { drafts: ['unreadable-line'] } };
    const { json } = sandbox({ 'a.json': broken, 'drafts/b.json': broken, 'prefix-lens.config.json': config });
    expect((await json('lint .')).files).toMatchObject([
      { findings: [{ severity: 'error', line: 3 }] },
      { findings: [] },
    ]);
  });

  test('a prompt file that cannot be read is named', async () => {
    const { run } = sandbox({
      'a.json': request(),
      'refund.prompt.yml': 'message:\n  - role: system\n    content: Hi',
    });
    expect(await run('lint .')).toMatchObject({ status: 1, stdout: expect.stringContaining('refund.prompt.yml:') });
  });

  // Windows has no permission bits.
  test.skipIf(process.platform === 'win32')('an unreadable subfolder is listed, and the rest is read', async () => {
    const { root, path: inSandbox } = sandbox({ 'a/locked.jsonl': log, 'b/open.jsonl': log });
    const cli = path.join(root, 'cli.js');
    copyFileSync(inject('cli'), cli);
    chmodSync(root, 0o755);
    chmodSync(inSandbox('a'), 0);
    onTestFinished(() => chmodSync(inSandbox('a'), 0o755));
    // Root may read anything, so the command runs as "nobody".
    const options = {
      cwd: inSandbox('.'),
      env: { HOME: root },
      ...(process.getuid!() === 0 && { uid: 65534, gid: 65534 }),
    };
    const json = async (...args: string[]) =>
      JSON.parse((await promisify(execFile)(process.execPath, [cli, ...args, '--json'], options)).stdout);
    const unreadable = [{ path: 'a', message: 'Permission is denied.' }];
    expect(await json('report', '.')).toMatchObject({ requests: 4, unreadable });
    expect(await json('lint', '.', '--fail-on', 'never')).toMatchObject({
      files: [{ path: 'b/open.jsonl' }],
      unreadable,
    });
  });

  test('report and compare read logs that git ignores', async () => {
    const { json } = sandbox({ '.git/HEAD': '', '.gitignore': '*.jsonl\n', 'logs/a.jsonl': log });
    expect((await json('report logs')).requests).toBe(4);
    expect((await json('compare logs --policy unbounded')).requests).toBe(4);
  });

  test.each(['lint', 'report'])('%s fails if there is nothing to read, unless that is allowed', async (command) => {
    const { run } = sandbox({ 'orders.csv': 'id\n1' });
    expect(await run(`${command} .`)).toMatchObject({ status: 2, stderr: expect.stringContaining('--allow-empty') });
    expect((await run(`${command} . --allow-empty`)).status).toBe(0);
  });
});

test('token flags take 100k, as specs do', async () => {
  const { json } = sandbox({ 'a.json': chat(3) });
  const { traffic } = await json('plan --budget 1 --overhead 12k --per-turn 1_500 --p90-turns 40');
  expect(traffic).toMatchObject({ overheadTokens: 12_000, tokensPerTurn: 1500 });
  expect((await json('recommend a.json --context-limit 100k')).best.qualifies).toBe(true);
});

test.each([
  ['analyze logs', 'logs: This is a folder. Name a file in it.'],
  ['report nowhere', 'nowhere: There is no such file or folder.'],
  ['lint logs --config logs', 'logs: This is a folder. Name a file in it.'],
  ['render logs/a.json --policy state-block:file=state.md', 'state.md: There is no such file or folder.'],
])('%s says what is wrong in plain words', async (args, message) => {
  const { status, stderr } = await sandbox({ 'logs/a.json': request() }).run(args);
  expect([status, stderr]).toEqual([2, `prefix-lens: ${message}\n`]);
});
