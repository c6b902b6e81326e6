// The real SDK against a server on loopback.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/anthropic';
import { holdsAnswer } from '../../../src/core/online/score';
import { ResultStore } from '../../../src/node/result-store';
import { latestAnswersOf } from '../../../src/service/earlier-answers';
import { loadOnlineSubject } from '../../../src/service/online';
import { SessionLog, usage } from '../support/claude-code';
import { faultsOf } from '../support/generate';
import { assistant, body, call as toolCall, chat, logText, result, thinking, user } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, messageWith, sandbox, workspaceOf } from '../support/sandbox';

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

describe('ask sends only what the API takes', () => {
  const probe = { question: 'Which?', evidence: 'q0', answer: 'q0' };
  async function ask(name, transcript, flags = '') {
    const api = await loopbackApi(() => messageWith('q0'));
    const { run } = sandbox({ [name]: transcript, 'a.probes.json': { version: 1, probes: [probe, probe] } });
    const { stderr } = await run(`ask ${name} --yes${flags}`, api.env);
    return { stderr, bodies: api.calls.map((call) => call.body) };
  }

  test('no sampling, no answer format, no thinking that the model lacks, and one call for a repeated probe', async () => {
    const settings = {
      model: 'claude-sonnet-4-5',
      max_tokens: 4000,
      temperature: 1,
      top_p: 0.9,
      inference_geo: 'us',
      thinking: { type: 'enabled', budget_tokens: 2000 },
      output_config: { format: { type: 'json_schema', schema: {} } },
    };
    const { bodies } = await ask('a.json', chat(3, settings), ' --model claude-opus-5-5');
    expect(bodies.map((sent) => Object.keys(sent).sort())).toEqual([
      ['inference_geo', 'max_tokens', 'messages', 'model', 'system'],
    ]);
  });

  test('none of our stand-ins for what a Claude Code log lacks, and none of its signed thinking', async () => {
    const log = new SessionLog()
      .user('It is q0')
      .reply('m0', thinking('Hm'), usage(0, 30_000))
      .reply('m0', 'Noted', usage(0, 30_000))
      .reply('m0', toolCall('t0'), usage(0, 30_000))
      .user([result('t0', [{ type: 'tool_reference', tool_name: 'Deploy' }])])
      .reply('m1', 'Done', usage(30_000, 500));
    const { bodies, stderr } = await ask('a.jsonl', log.text);
    expect(bodies).toHaveLength(1);
    expect(JSON.stringify(bodies)).not.toMatch(/Not in the log|signed|tool_reference/);
    expect(stderr).toMatch(/about \d+ tokens in 1 call/);
  });

  test('nothing, if the body would be rejected', async () => {
    const broken = body({ messages: [user('q0'), assistant('Ok'), user(result('lost'))] });
    expect(await ask('a.json', broken)).toEqual({ bodies: [], stderr: expect.stringContaining('would reject') });
  });
});

test.each([
  ['I think 132 amps', '32', false],
  ['About 32.5 amps', '32', false],
  ['It is 1.32', '32', false],
  ['It is 32,000', '32', false],
  ['I do not know', 'no', false],
  ['It is **32**.', '32', true],
  ['A 32A breaker', '32', true],
  ['It costs $1,200.00', '1200', true],
  ['See src/a (new).ts', 'src/a (new).ts', true],
  ['答えは東京です', '東京', true],
])('"%s" holds the answer "%s": %s', (reply, answer, isRight) => {
  expect(holdsAnswer(reply, answer)).toBe(isRight);
});

describe('ANTHROPIC_CUSTOM_HEADERS', () => {
  const ANTHROPIC_CUSTOM_HEADERS = 'Authorization: Bearer other\r\n X-Api-Key : other\nX-Team: billing';

  test('goes to the address that the environment names, and does not replace the key', async () => {
    const [api, { run }] = [await loopbackApi(() => ({ input_tokens: 1 })), sandbox({ 'a.json': chat(1) })];
    await run('count a.json --yes', { ...api.env, ANTHROPIC_CUSTOM_HEADERS });
    expect(api.calls[0].headers).toMatchObject({ authorization: `Bearer ${DUMMY_KEY}`, 'x-team': 'billing' });
    expect(JSON.stringify(api.calls[0].headers)).not.toContain('other');
  });

  test.each(['', 'http://127.0.0.1:1'])('goes to no other, when the environment names "%s"', async (namedUrl) => {
    const { baseUrl, calls } = await loopbackApi(() => ({ input_tokens: 1 }));
    vi.stubEnv('ANTHROPIC_BASE_URL', namedUrl).stubEnv('ANTHROPIC_CUSTOM_HEADERS', ANTHROPIC_CUSTOM_HEADERS);
    onTestFinished(() => void vi.unstubAllEnvs());
    await connect({ apiKey: DUMMY_KEY, baseUrl }).countTokens({ body: chat(1), betas: [] });
    expect(JSON.stringify(calls[0].headers)).not.toMatch(/other|billing/);
  });
});

test('a paid answer is still found after the log has grown', async () => {
  const api = await loopbackApi(() => messageWith('q0'));
  const {
    write,
    run,
    root,
    path: pathOf,
  } = sandbox({
    'a.jsonl': logText([chat(1), chat(2)]),
    'a.probes.json': { version: 1, probes: [{ question: 'Which?', evidence: 'q0', answer: 'q0' }] },
  });
  await run('ask a.jsonl --yes', api.env);
  write({ 'a.jsonl': logText([chat(1), chat(2), chat(3)]) });
  const latest = async (spec: string) => {
    const subject = await loadOnlineSubject(workspaceOf(), { file: pathOf('a.jsonl'), scenario: {}, spec });
    const results = new ResultStore(path.join(root, '.cache', 'prefix-lens'));
    return latestAnswersOf({ ...subject, results }, subject.bench).map(({ probe, text }) => [probe.request, text]);
  };
  expect([await latest('as-recorded'), await latest('sliding-window:turns=1')]).toEqual([[[1, 'q0']], []]);
  await run('ask a.jsonl --yes', api.env);
  expect(await latest('as-recorded')).toEqual([[2, 'q0']]);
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
    [
      (_, response) => void response.writeHead(502, { 'content-type': 'text/html' }).end('<html>Bad gateway</html>'),
      /^[^<]*status 502, and not as the API does[^<]*$/,
    ],
    [() => messageWith('', { stop_reason: 'refusal' }), 'The model refused'],
    [() => messageWith('Half', { stop_reason: 'max_tokens' }), 'ran out of tokens'],
    [() => ({ ok: true }), 'did not answer with a message'],
  ])('%#', async (answer, message) => {
    const { baseUrl } = await loopbackApi(answer);
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl, maxRetries: 0 }).complete(call)).rejects.toThrow(message);
  });

  test('a paid call whose connection is lost is not sent again, and a free one is', async () => {
    const { baseUrl, calls } = await loopbackApi((_, response) => void response.destroy());
    const api = connect({ apiKey: DUMMY_KEY, baseUrl, maxRetries: 1 });
    await expect(api.complete(call)).rejects.toThrow('closed the connection without an answer');
    expect(calls).toHaveLength(1);
    await expect(api.countTokens(call)).rejects.toThrow('could not be reached');
    expect(calls).toHaveLength(3);
  });

  test('an address that ends in /v1', async () => {
    const { baseUrl } = await loopbackApi((_, response) => failure(response, 404));
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl: `${baseUrl}/v1/` }).complete(call)).rejects.toThrow(
      'without "/v1"',
    );
  });

  test('a server that hangs shows signs of life, and is not asked twice', async () => {
    const [{ baseUrl, calls }, waited] = [await loopbackApi(() => undefined), [] as number[]];
    const api = connect({ apiKey: DUMMY_KEY, baseUrl, timeoutMs: 1300, onWaiting: (seconds) => waited.push(seconds) });
    await expect(api.complete(call)).rejects.toThrow('did not answer in time');
    expect([calls.length, waited[0]]).toEqual([1, 1]);
  });

  test('cancelling', async () => {
    const controller = new AbortController();
    const { baseUrl } = await loopbackApi(() => controller.abort());
    await expect(connect({ apiKey: DUMMY_KEY, baseUrl }, controller.signal).complete(call)).rejects.toThrow(
      'Cancelled',
    );
  });
});
