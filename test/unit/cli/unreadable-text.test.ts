import { expect, test } from 'vitest';
import { body, user } from '../support/requests';
import { sandbox } from '../support/sandbox';

const text = JSON.stringify(body({ messages: [user('Un café crème')] }));

test.each([
  ['an empty file', ' \n', 'it is empty'],
  ['UTF-16 without a byte order mark', Buffer.from(text, 'utf16le'), 'UTF-16 without a byte order mark'],
  ['the same, big-endian', Buffer.from(text, 'utf16le').swap16(), 'UTF-16 without a byte order mark'],
])('%s is refused with its cause', async (_, content, cause) => {
  const { status, stderr } = await sandbox({ 'a.json': content }).run('analyze a.json');
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test('Latin-1 is counted with a note, and UTF-8 without', async () => {
  const { run } = sandbox({ 'a.json': Buffer.from(text, 'latin1'), 'b.json': text });
  expect((await run('analyze a.json')).stdout).toContain('save it as UTF-8');
  expect((await run('analyze b.json')).stdout).not.toContain('UTF-8');
});
