import { expect, onTestFinished, test } from 'vitest';
import { BodyCopy } from '../../../src/node/body-copy';
import { adviceOnNoCalls } from '../../../src/node/proxy/nothing-recorded';
import { startProxy } from '../../../src/node/proxy/proxy';
import { parseUpstream, upstreamIn } from '../../../src/node/proxy/upstream';
import { logRecordOf } from '../../../src/service/record';
import { loopbackApi } from '../support/sandbox';

test('records a Gemini call with the model from its path, and without the key in its query', async () => {
  const response = { usageMetadata: { promptTokenCount: 10 } };
  const [api, records] = [await loopbackApi(() => response), [] as Promise<unknown>[]];
  const proxy = await startProxy(parseUpstream(api.baseUrl), {
    onCall: (read) => records.push(read().then(logRecordOf)),
    onFailure: () => undefined,
  });
  onTestFinished(() => proxy.close());
  const [path, request] = ['/models/gemini-3.5-flash:generateContent', { contents: [{ parts: [{ text: 'Hi' }] }] }];
  await (
    await fetch(`${proxy.baseUrl}/v1beta${path}?key=dummy`, { method: 'POST', body: JSON.stringify(request) })
  ).text();
  await proxy.close();
  expect(await Promise.all(records)).toEqual([
    { timestamp: expect.any(String), url: api.baseUrl + path, request, response },
  ]);
});

test("a variable's calls go to its own vendor, and are never guessed", () => {
  expect(upstreamIn(['OPENAI_BASE_URL'], {})).toBe('https://api.openai.com/v1');
  expect(upstreamIn(['OPENAI_BASE_URL'], { OPENAI_BASE_URL: 'http://127.0.0.1:9' })).toBe('http://127.0.0.1:9');
  for (const variables of [['MY_URL'], ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL']])
    expect(() => upstreamIn(variables, {})).toThrow('--upstream');
});

test.each([
  ['/usr/bin/codex exec', 'openai_base_url'],
  ['npx opencode run', 'baseURL'],
  ['pi -p Hi', 'models.json'],
  ['python app.py', '--env GOOGLE_GEMINI_BASE_URL'],
])('when %s makes no call, the advice names %s', (line, setting) =>
  expect(adviceOnNoCalls([line], ['ANTHROPIC_BASE_URL'])).toContain(setting),
);

test('a packing that cannot be read is named', () => expect(new BodyCopy('zstd').read()).rejects.toThrow('zstd'));
