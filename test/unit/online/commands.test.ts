// The real SDK against a server on loopback.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { connect } from '../../../src/anthropic';
import { faultsOf } from '../support/generate';
import { body, chat, user } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, messageWith, sandbox } from '../support/sandbox';

const SUMMARISING = '--policy summarize-middle:trigger=3000,keep=1,size=100,from=rolling';

describe('count', () => {
  const request = {
    ...chat(2),
    stream: true,
    metadata: { user_id: 'u' },
    betas: ['some-beta'],
    tool_choice: { type: 'auto' },
  };

  test('says what it would send, and sends nothing without --yes', async () => {
    const [api, { run }] = [await loopbackApi(() => ({ input_tokens: 1 })), sandbox({ 'a.json': request })];
    const { status, stderr } = await run('count a.json', api.env);
    expect([status, api.calls]).toEqual([2, []]);
    expect(stderr).toMatch(new RegExp(`to ${api.baseUrl}: about [\\d,]+ tokens in 1 call. It is free.`));
  });

  test('sends only what the endpoint takes, once for the same content', async () => {
    const [api, { json, root }] = [await loopbackApi(() => ({ input_tokens: 4321 })), sandbox({ 'a.json': request })];
    expect([(await json('count a.json --yes', api.env)).tokens, (await json('count a.json', api.env)).tokens]).toEqual([
      4321, 4321,
    ]);
    expect(api.calls).toMatchObject([
      {
        url: '/v1/messages/count_tokens',
        headers: { authorization: `Bearer ${DUMMY_KEY}`, 'anthropic-beta': expect.stringContaining('some-beta') },
      },
    ]);
    expect(Object.keys(api.calls[0].body).sort()).toEqual(['messages', 'model', 'system', 'tool_choice']);
    expect(readFileSync(path.join(root, '.cache', 'prefix-lens', 'results.jsonl'), 'utf8')).not.toContain(DUMMY_KEY);
  });

  test.each([
    [{ tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, 'web_search_20250305'],
    [{ messages: [user({ type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } })] }, 'by URL'],
  ])('refuses what the endpoint would', async (fields, cause) => {
    const [api, { run }] = [
      await loopbackApi(() => ({})),
      sandbox({ 'a.json': body({ messages: [user('Hi')], ...fields }) }),
    ];
    expect([(await run('count a.json --yes', api.env)).stderr, api.calls]).toEqual([
      expect.stringContaining(cause),
      [],
    ]);
  });
});

test('summarize keeps what was done before a failure, goes on from there, and render then uses the texts', async () => {
  let isDown = true;
  const api = await loopbackApi(({ number }, response) =>
    number > 0 && isDown ? failure(response, 529) : messageWith(`Real text ${number}`),
  );
  const { run, json } = sandbox({ 'a.json': chat(8) });
  expect((await run(`render a.json ${SUMMARISING}`)).stdout).toContain('PLACEHOLDER');
  expect((await run(`summarize a.json ${SUMMARISING} --yes`, api.env)).stderr).toMatch(
    /overloaded \(529\).* 1 of \d calls finished; their results are kept/,
  );
  isDown = false;
  const retriedFrom = api.calls.length;
  const { written } = await json(`summarize a.json ${SUMMARISING} --yes`, api.env);
  expect([written[0].text, api.calls.length - retriedFrom]).toEqual(['Real text 0', written.length - 1]);
  expect(api.calls[retriedFrom].body.messages[0].content).toContain('condensed so far: Real text 0');
  const { stdout } = await run(`render a.json ${SUMMARISING}`);
  expect([stdout.includes(written.at(-1).text), stdout.includes('PLACEHOLDER')]).toEqual([true, false]);
  expect((await json(`compare a.json ${SUMMARISING}`)).policies[0].waitMs).toBe(
    written.reduce((sum, { latencyMs }) => sum + latencyMs, 0),
  );
});

test('ask sends the trimmed prompt with each question, and scores the answers by turn', async () => {
  // Answers from the prompt alone, as a model would.
  const api = await loopbackApi(({ body: { messages } }) => {
    const wanted = /word (\w+)\?/.exec(messages.at(-1).content[0].text)![1];
    return messageWith(
      JSON.stringify(messages.slice(0, -1)).includes(wanted) ? `It is **${wanted.toUpperCase()}**.` : 'I do not know.',
    );
  });
  const probes = ['q6', 'q2', 'q0'].map((word) => ({
    question: `Say the word ${word}?`,
    evidence: word,
    answer: `is ${word}`,
  }));
  const { json } = sandbox({ 'a.json': chat(8), 'a.probes.json': { version: 1, probes } });
  const { answers } = await json('ask a.json --policy sliding-window:turns=2 --yes', api.env);
  expect(answers.map(({ turn, isRight }) => [turn, isRight])).toEqual([
    [1, true],
    [3, false],
    [7, true],
  ]);
  expect(api.calls.flatMap((call) => faultsOf(call.body))).toEqual([]);
});

describe('a failure has a clear message, without the key', () => {
  const call = { body: body({ messages: [user('Hi')] }), betas: [] };

  test.each([
    [(_, response) => failure(response, 401), 'The API key was not accepted (401)'],
    [(_, response) => failure(response, 429), 'The rate limit was reached (429)'],
    [
      (_, response) => failure(response, 400, 'invalid_request_error', `Bad ${DUMMY_KEY}`),
      'refused the request (400): Bad [key]',
    ],
    [() => messageWith('', { stop_reason: 'refusal' }), 'The model refused'],
    [() => messageWith('Half', { stop_reason: 'max_tokens' }), 'ran out of tokens'],
    [(_, response) => void response.destroy(), 'could not be reached'],
  ])('%#', async (answer, message) => {
    const { baseUrl } = await loopbackApi(answer);
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl, maxRetries: 0 }).complete(call)).rejects.toThrow(message);
  });

  test('a timeout', async () => {
    const { baseUrl } = await loopbackApi(() => undefined);
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl, maxRetries: 0, timeoutMs: 50 }).complete(call)).rejects.toThrow(
      'did not answer in time',
    );
  });

  test('cancelling', async () => {
    const controller = new AbortController();
    const { baseUrl } = await loopbackApi(() => controller.abort());
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl }, controller.signal).complete(call)).rejects.toThrow(
      'Cancelled',
    );
  });
});
