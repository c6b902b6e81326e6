import { expect, test } from 'vitest';
import { createHandlers } from '../../../src/extension/worker/handlers';
import { idleSession, usage } from '../support/claude-code';
import { CONTEXT } from '../support/preview';
import { chat, logText, wordCounter } from '../support/requests';
import { sandbox } from '../support/sandbox';

const PADDING = `${' '.repeat(100_000)}\n`.repeat(101);

function opened(text: string) {
  const box = sandbox({ 'log.jsonl': text });
  const name = box.path('log.jsonl');
  const handlers = createHandlers(wordCounter, { storageFolder: box.path('storage') });
  return (method: string, params = {}) =>
    handlers[method]({ uri: 'u', name, file: name, isSaved: true, config: {}, ...params }, CONTEXT);
}

test('the first pass over a large log gives the summary that the full reading does', async () => {
  const log = idleSession()
    .user('Search', { isSidechain: true, agentId: 'a', parentUuid: null })
    .reply('m4', 'Found', usage(0, 5000), { isSidechain: true, agentId: 'a' }, { model: 'claude-haiku-4-5' });
  const call = opened(log.text + PADDING);
  const first = await call('firstPass');
  expect(first).toMatchObject({ title: 'Fix src/a/cart.ts', requests: 5, waste: { wastefulRequests: 1 } });
  await call('readFile');
  await call('preview');
  expect(first).toEqual({ ...(await call('query', { method: 'summary', params: null })), expiresAtMs: null });
});

test.each([
  ['a small log', idleSession().text],
  ['a log of requests', logText([chat(1), chat(2)]) + PADDING],
  ['a log with a call that has no usage', idleSession().user('More').reply('m4', 'Ok', undefined).text + PADDING],
  ['a log with a model that has no price', idleSession().text.replace('claude-opus-4-7', 'homemade') + PADDING],
])('%s has no first pass', async (_, text) => {
  expect(await opened(text)('firstPass')).toBeUndefined();
});
