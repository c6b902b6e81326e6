import { describe, expect, test } from 'vitest';
import { compareAnswers } from '../../../src/core/online/verify/answers';
import { ResultStore } from '../../../src/node/result-store';
import { loadVerifySubject, verifyOnline } from '../../../src/service/verify';
import { cachingApi } from '../support/caching-api';
import {
  assistant,
  at,
  body,
  call,
  chat,
  logText,
  marked,
  thinking,
  tool,
  toolLoop,
  user,
  words,
} from '../support/requests';
import { DUMMY_KEY, loopbackApi, messageWith, sandbox, workspaceOf } from '../support/sandbox';

/** Conversations whose system prompt opens with a clock. */
function clocked({ conversations = 2, turns = 3, pauseSeconds = 20, ...fields } = {}) {
  return Array.from({ length: conversations * turns }, (_, index) => {
    const [who, turn] = [Math.floor(index / turns), index % turns];
    const messages = Array.from({ length: turn * 2 + 1 }, (__, place) =>
      (place % 2 ? assistant : user)(words(20, `c${who}m${place}`)),
    );
    const { timestamp } = at(index * pauseSeconds, {});
    return {
      timestamp,
      request: body({ system: [marked(`Current time: ${timestamp}\n\n# Rules\n${words(8000)}`)], messages, ...fields }),
    };
  });
}

const recipeOf = (spec: string) => ({ version: 1, steps: [{ title: 'Step', spec, appliedBy: 'library' }] });

function project(records, spec?: string) {
  const box = sandbox({ 'a.jsonl': logText(records), ...(spec && { 'recipe.json': recipeOf(spec) }) });
  let attempts = 0;
  async function plan({ baseUrl }, withAnswers = false) {
    const workspace = workspaceOf();
    const question = { paths: [box.path('a.jsonl')], scenario: {}, recipeFile: spec && box.path('recipe.json') };
    const { subject } = await loadVerifySubject(workspace, question, {});
    const stored = { ...subject, results: new ResultStore(box.root) };
    return verifyOnline(workspace.host, stored, { baseUrl, withAnswers, attempt: `go${attempts++}` });
  }
  async function verify(api, withAnswers = false, watch = {}) {
    const question = await plan(api, withAnswers);
    await question.send({ apiKey: DUMMY_KEY, baseUrl: api.baseUrl }, watch);
    return question.result();
  }
  return { ...box, plan, verify };
}

describe('the bill', () => {
  test('agrees with the forecast, under a recipe that still finds its template', async () => {
    const api = await cachingApi();
    const { agrees, runs, sentences } = await project(clocked({ stream: true, temperature: 1 })).verify(api);
    expect(agrees).toBe(true);
    expect(runs.map(({ calls }) => calls.length)).toEqual([6, 6]);
    expect(runs[0].billed.usage.cacheRead).toBe(0);
    expect(runs[1].billed.usage.cacheRead).toBe(
      api.usages.reduce((sum, each) => sum + each.cache_read_input_tokens, 0),
    );
    expect(runs[1].billed.usage.cacheRead).toBeGreaterThan(5 * 8000);
    expect(sentences[0]).toMatch(/billed \$[\d.]+ \(7\d%\) less/);
    expect(new Set(api.calls.map((each) => each.body.max_tokens))).toEqual(new Set([0]));
  });

  test('is reported as it came where the API disagrees', async () => {
    const { agrees, runs, sentences } = await project(clocked()).verify(await cachingApi({ forgets: true }));
    expect([agrees, runs[1].billed.usage.cacheRead]).toEqual([false, 0]);
    expect(sentences[1]).toMatch(
      /differs from the forecast in 5 of 12 calls. Request 1, under the recipe, was billed as 0 read/,
    );
  });

  test.each([{}, { tools: [marked(tool('search', words(2000)))] }])(
    'shows that neither run warms the other',
    async (fields) => {
      const api = await cachingApi();
      await project(
        [1, 2].map((turns) => chat(turns, fields)),
        'lifetime:ttl=1h',
      ).verify(api);
      expect(api.usages.map((each) => each.cache_read_input_tokens > 0)).toEqual([false, false, true, true]);
    },
  );

  test('tells a prompt of another size from a cache that works otherwise', async () => {
    const api = await loopbackApi(() => messageWith('', { usage: { input_tokens: 900, output_tokens: 0 } }));
    const { agrees, sentences } = await project([body({ messages: [user('Go')] })], 'lifetime:ttl=1h').verify(api);
    expect([agrees, sentences[1]]).toEqual([false, expect.stringMatching(/only in size.*billed as 900 tokens/)]);
  });

  test("says which share of the recipe's prompts the sample lacks", async () => {
    const later = Array.from({ length: 6 }, (_, index) => {
      const system = [marked(`Now: ${at(index * 20, {}).timestamp}\n\n# Tasks\n${words(8000, 'task')}`)];
      return at(900 + index * 20, body({ system, messages: [user(`Task ${index}`)] }));
    });
    const planOf = async (records) => (await project(records).plan({ baseUrl: '' })).describe('');
    expect(await planOf([...clocked({ conversations: 7 }), ...later])).toContain(
      'steps for 2 prompts, and the sample holds no request of 1 of them',
    );
    expect(await planOf([...clocked(), ...later])).not.toContain('holds no request');
  });

  test('is not made up when the reply has no usage', async () => {
    const api = await loopbackApi(() => messageWith('', { usage: undefined }));
    await expect(project(clocked()).verify(api)).rejects.toThrow('reports no usage');
    expect(api.calls).toHaveLength(1);
  });

  test('says that a long pause is not tested', async () => {
    const { untested } = await project(clocked({ pauseSeconds: 1200 }), 'lifetime:ttl=1h').verify(await cachingApi());
    expect(untested.join()).toContain('pauses of up to 20 min');
  });
});

describe('what is sent', () => {
  test.each([
    [{ tools: [tool('search')], tool_choice: { type: 'any' } }, 1],
    [
      { output_config: { format: { type: 'json_schema', schema: { type: 'object', additionalProperties: false } } } },
      1,
    ],
    [{ model: 'claude-sonnet-4-5', max_tokens: 9000, thinking: { type: 'enabled', budget_tokens: 1024 } }, 1025],
  ])('asks for the least output that the API allows', async (fields, least) => {
    const api = await cachingApi();
    await project([chat(1, fields)], 'lifetime:ttl=1h').verify(api);
    expect(api.calls.map((each) => each.body.max_tokens)).toEqual([least, least]);
  });

  test('holds no thinking that was signed for another prompt', async () => {
    const loop = [1, 2].map((calls) => toolLoop(calls, { thinks: true, model: 'claude-sonnet-5-6' }));
    const { untested } = await project(loop, 'cap-tool-results:max=100').verify(await cachingApi(), true);
    expect(untested.join()).toContain('earlier thinking is left out');
  });

  test('holds no server tool and no MCP server', async () => {
    const api = await cachingApi();
    const tools = [
      { type: 'web_search_20250305', name: 'web_search' },
      { type: 'mcp_toolset', mcp_server_name: 'shop' },
      { type: 'not_yet_invented_20300101', name: 'novel' },
    ];
    const mcp_servers = [{ type: 'url', name: 'shop', url: `${api.baseUrl}/mcp`, authorization_token: 'secret' }];
    await project(clocked({ tools, mcp_servers, container: 'container_1' })).verify(api, true);
    expect(api.calls).toHaveLength(30);
    expect(api.calls.flatMap((each) => each.body.tools).filter(({ type }) => type)).toEqual([]);
    expect(JSON.stringify(api.calls)).not.toMatch(/secret|container_1/);
  });

  test.each([
    [[user('Go'), assistant(thinking('so'), { ...call('s1'), type: 'server_tool_use' })], {}, 'server tool'],
    [[user('Go')], { model: 'gpt-6.1-sol' }, 'for Claude only'],
  ])('is nothing, where no conversation is fit', async (messages, fields, reason) => {
    const { plan } = project([body({ messages, ...fields })], 'lifetime:ttl=1h');
    await expect(plan(await cachingApi())).rejects.toThrow(reason);
  });

  test('is the opening of a conversation that is too long', async () => {
    const api = await cachingApi();
    const long = Array.from({ length: 42 }, (_, turn) => chat(turn + 1, { turnWords: 4 }));
    expect((await project(long, 'lifetime:ttl=1h').plan(api)).describe(api.baseUrl)).toMatch(
      /40 requests from 1 conversation[^]*only their opening/,
    );
  });
});

test('a cancelled job keeps what was paid for, and goes on with a forecast that allows for the cold cache', async () => {
  const cancelling = new AbortController();
  const api = await cachingApi({ intercept: ({ number }) => number === 5 && (cancelling.abort(), true) });
  const { verify, plan } = project(clocked());
  await expect(verify(api, false, { signal: cancelling.signal })).rejects.toThrow('Cancelled. 5 of 12 calls finished');
  const { agrees, untested } = await verify(api);
  expect([agrees, api.calls.length, untested.at(-1)]).toEqual([true, 13, expect.stringContaining('2 goes')]);
  expect((await plan(api)).describe(api.baseUrl)).toBeUndefined();
  expect((await plan(await cachingApi())).describe('')).toContain('in 12 calls');
});

describe('answers', () => {
  test('show a model that acts otherwise under the recipe', async () => {
    const calling = { content: [call('t1')], stop_reason: 'tool_use' };
    const api = await cachingApi({ reply: ({ system }) => (system[0].text.startsWith('Current time') ? {} : calling) });
    const { answers } = await project(clocked({ tools: [tool('search')] })).verify(api, true);
    expect(answers).toMatchObject({ verdict: 'differs', recipeDifferences: 6, controlDifferences: 0 });
    expect(answers.cases.map(({ turn }) => turn)).toEqual([1, 2, 3, 1, 2, 3]);
    expect(api.calls[12].body).toEqual(api.calls[13].body);
  });

  test('are not paid for where only breakpoints change', async () => {
    const api = await cachingApi();
    const { answers } = await project([chat(1)], 'lifetime:ttl=1h').verify(api, true);
    expect([api.calls.length, answers.cases]).toEqual([2, []]);
  });

  test.each([
    [6, 0, 0, 'too-few'],
    [6, 4, 0, 'too-few'],
    [6, 5, 0, 'differs'],
    [20, 0, 0, 'no-difference-seen'],
    [20, 3, 3, 'no-difference-seen'],
    [20, 4, 0, 'too-few'],
    [20, 8, 3, 'too-few'],
    [20, 9, 2, 'differs'],
  ])('of %i cases, with %i for the recipe and %i for the control: %s', (length, recipe, control, verdict) => {
    const cases = Array.from({ length }, (_, index) => ({
      recipeDiffers: index < recipe,
      controlDiffers: index >= length - control,
    }));
    expect(compareAnswers(cases).verdict).toBe(verdict);
  });
});

test('the command gives the price, sends only with --yes, and does not pay twice', async () => {
  const [api, { run, json }] = [await cachingApi(), project(clocked())];
  const { status, stdout } = await run('verify a.jsonl', api.env);
  expect([status, api.calls]).toEqual([0, []]);
  expect(stdout).toMatch(/in 12 calls. It costs about \$[^]*Nothing was sent/);
  expect((await run('verify a.jsonl --yes', api.env)).stdout).toMatch(/Under the recipe +forecast[^]*billed/);
  expect([(await json('verify a.jsonl', api.env)).runs.length, api.calls.length]).toEqual([2, 12]);
  expect((await run('verify a.jsonl --yes', api.env)).stderr).toContain('Add --again');
  await run('verify a.jsonl --again', api.env);
  expect(api.calls).toHaveLength(12);
  // The same bill as the first time shows that the first round did not warm the second.
  const first = await json('verify a.jsonl', api.env);
  expect(await json('verify a.jsonl --again --yes', api.env)).toEqual(first);
  expect([await json('verify a.jsonl', api.env), api.calls.length]).toEqual([first, 24]);
}, 60_000);
