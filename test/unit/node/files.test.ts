import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodeFiles } from '../../../src/node/files';
import { wholeTextOf } from '../../../src/service/files/read-file';
import { lintPaths } from '../../../src/service/lint';
import { body, marked, user } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

const ENCODINGS = Object.entries({
  'UTF-8': (text: string) => Buffer.from(text),
  'UTF-8 with a BOM': (text: string) => Buffer.from(`\uFEFF${text}`),
  'UTF-16LE': (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16BE': (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
});

test.each(ENCODINGS)('%s reads alike whole and streamed, across chunks', async (_, encode) => {
  const text = 'a🙂é\n'.repeat(600_000);
  const file = sandbox({ a: encode(text) }).path('a');
  const stream = await nodeFiles.stream(file);
  expect(stream.opening().slice(0, 5)).toBe('a🙂é\n');
  expect([(await nodeFiles.readText(file)) === text, (await wholeTextOf(stream)) === text]).toEqual([true, true]);
});

test.each(ENCODINGS)('a growing file in %s may be cut inside a character', async (_, encode) => {
  const bytes = encode('one 🙂');
  const file = sandbox({ a: bytes.subarray(0, -1) }).path('a');
  const followed = nodeFiles.follow(file);
  let read = '';
  for await (const { text } of followed.readOn()) read += text;
  expect(await followed.hasGrown()).toBe(false);
  appendFileSync(file, bytes.subarray(-1));
  expect(await followed.hasGrown()).toBe(true);
  for await (const { text } of followed.readOn()) read += text;
  expect(read).toBe('one 🙂');
});

test('a request in a folder is not passed over, whichever comma, colon or bracket it lacks', async () => {
  const text = JSON.stringify(body({ system: [marked('Rules')], messages: [user('Hi')] }), null, 2);
  const damaged = [...text.matchAll(/[,:{}[\]]/g)].map(({ index }) => text.slice(0, index) + text.slice(index + 1));
  const { path } = sandbox(Object.fromEntries(damaged.map((each, index) => [`${index}.json`, each])));
  const { files } = await lintPaths(workspaceOf(), { paths: [path('.')] });
  const flagged = files.filter(({ findings }) => findings.some(({ rule }) => rule === 'unreadable-line'));
  expect(damaged.filter((_, index) => !flagged.some((file) => file.path === path(`${index}.json`)))).toEqual([]);
});
