import { spawnSync } from 'node:child_process';
import path from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { expect, test, vi } from 'vitest';
import { root } from '../../../scripts/run.mjs';
import * as library from '../../../src/library';
import { DUMMY_KEY, loopbackApi, messageWith, sandbox } from '../support/sandbox';
import { fixtureText, released } from './release';

const { trimmers } = released('library');
const chat = () => JSON.parse(fixtureText('project/chat.json'));

test('a typed program that follows the released docs compiles', () => {
  const program = path.join(import.meta.dirname, 'program');
  const tsc = path.join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  const { status, stdout } = spawnSync(process.execPath, [tsc, '--project', program], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test.each(Object.entries(trimmers))(
  '%s uses the texts that the application stored',
  async (spec, { written, body }) => {
    const write = vi.fn(async () => 'Paid for again.');
    expect((await library.createTrimmer(spec, write, { written: new Map(written) })(chat())).body).toEqual(body);
    expect(write).not.toHaveBeenCalled();
    expect(library.applyPolicy(chat(), spec, { written: new Map(written) }).body).toEqual(body);
  },
);

test.each(Object.entries(trimmers))('%s has its texts written under the same keys', async (spec, before) => {
  expect(() => library.applyPolicy(chat(), spec)).toThrow('createTrimmer');
  const written = new Map();
  const write = vi.fn(async () => `Stored text ${written.size}.`);
  await library.createTrimmer(spec, write, { written })(chat());
  expect([...written]).toEqual(before.written);
  expect(write.mock.calls[0][0]).toMatchObject({
    model: 'claude-sonnet-5',
    prompt: expect.stringContaining('PO-7731-B'),
    maxTokens: expect.any(Number),
  });
});

test('the recorder writes the fields that it wrote', async () => {
  const [project, api] = [sandbox(), await loopbackApi(() => messageWith('Yes.'))];
  const recorder = library.recorder(project.path('logs/requests.jsonl'));
  const client = new Anthropic({ apiKey: DUMMY_KEY, baseURL: api.baseUrl, middleware: [recorder] });
  await client.beta.messages.create({ ...chat(), betas: ['context-management-2025-06-27'] });
  await recorder.flush();
  expect(JSON.parse(project.read('logs/requests.jsonl'))).toMatchObject({
    timestamp: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    betas: ['context-management-2025-06-27'],
    request: chat(),
    response: messageWith('Yes.'),
  });
});
