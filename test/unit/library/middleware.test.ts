import { createAnthropic } from '@ai-sdk/anthropic';
import Anthropic from '@anthropic-ai/sdk';
import { ChatAnthropic } from '@langchain/anthropic';
import { generateText, streamText } from 'ai';
import { describe, expect, test, vi } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { promptTokens } from '../../../src/core/transcript';
import { analyzeRequests, assertCached, recipeMiddleware, recorder, wrapFetch } from '../../../src/library';
import { EVENTS, REPLY, sse } from '../support/replies';
import {
  assistant,
  at,
  call,
  chat,
  estimating,
  marked,
  marker,
  trafficOf,
  result,
  thinking,
  tool,
  toolLoop,
  user,
  words,
} from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, messageWith, sandbox } from '../support/sandbox';
import { conversation, keyIn, linesIn, logOf, recipeOf, withClock } from './support';

const REPAIRS = ['stable-tools', 'move-volatile:perCall=Current time:*', 'breakpoints:system=1h,last=5m'];
const answer = ({ body }, response) =>
  body.stream ? void response.setHeader('content-type', 'text/event-stream').end(sse(EVENTS)) : REPLY;

async function clientWith(middleware, respond = answer) {
  const api = await loopbackApi(respond);
  const options = { apiKey: DUMMY_KEY, authToken: null, baseURL: api.baseUrl, maxRetries: 0 };
  return { client: new Anthropic({ ...options, middleware: [middleware] }), calls: api.calls };
}

test.each([[REPAIRS], [['sliding-window:turns=2,step=2', 'clear-tool-uses', ...REPAIRS]]])(
  'the SDK sends the bodies and betas of render --all: %j',
  async (specs) => {
    const requests = conversation(6, (turn) => ({
      ...withClock(turn),
      ...(turn % 2 && { tools: [tool('b'), tool('a')] }),
    }));
    const box = sandbox({
      'log.jsonl': logOf(requests),
      'recipe.json': `\uFEFF${JSON.stringify(recipeOf(...specs))}\r\n`,
    });
    const { client, calls } = await clientWith(recipeMiddleware(box.path('recipe.json')));
    for (const request of requests) await client.messages.create(request);
    const rendered = linesIn((await box.run('render log.jsonl --all --recipe recipe.json')).stdout);
    expect(calls.map(({ body, headers }) => [body, headers['anthropic-beta']])).toEqual(
      rendered.map(({ request, betas }) => [request, betas?.join()]),
    );
    expect(calls[5].body).not.toEqual(requests[5]);
  },
);

test("the application's own betas stay, and other endpoints are left alone", async () => {
  const { client, calls } = await clientWith(recipeMiddleware(recipeOf('clear-tool-uses')));
  await client.beta.messages.create({ ...toolLoop(2), betas: ['own'] });
  await client.messages.countTokens(toolLoop(2));
  expect(calls[0].headers['anthropic-beta']).toBe('own,context-management-2025-06-27');
  expect(calls[1].body).toEqual(toolLoop(2));
});

test('a file that is no recipe is refused at the start, by name', () => {
  const box = sandbox({ 'recipe.json': recipeOf('nonsense') });
  expect(() => recipeMiddleware(box.path('recipe.json'))).toThrow(/recipe\.json: .*no policy "nonsense"/);
});

test('when it fails, the request goes out as it came, with one warning', async () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  const { client, calls } = await clientWith(recipeMiddleware(recipeOf('state-block')), ({ body }, response) =>
    body.system ? REPLY : failure(response, 529),
  );
  for (const turns of [7, 8]) expect((await client.messages.create(chat(turns))).id).toBe(REPLY.id);
  expect(calls.map(({ body }) => body).filter(({ system }) => system)).toEqual([chat(7), chat(8)]);
  expect(warning.mock.calls.filter(([text]) => /sent without it.*529/.test(String(text)))).toHaveLength(1);
});

test('a recipe with only steps for the user warns once, and one with any other step or none does not', async () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  const warnings = () => warning.mock.calls.filter(([text]) => /can apply no step/.test(String(text)));
  const byHand = { title: 'Send ahead', spec: 'send-ahead', appliedBy: 'user' };
  recipeMiddleware(recipeOf());
  recipeMiddleware({ version: 1, steps: [byHand, ...recipeOf('stable-tools').steps] });
  expect(warnings()).toEqual([]);
  const { client } = await clientWith(recipeMiddleware({ version: 1, steps: [byHand] }));
  for (const turns of [1, 2]) await client.messages.create(chat(turns));
  expect(warnings()).toHaveLength(1);
});

test('a call that waits for a summary can still be aborted', async () => {
  const [controller, onError] = [new AbortController(), vi.fn()];
  const write = () => new Promise<string>(() => setImmediate(() => controller.abort()));
  const { client, calls } = await clientWith(recipeMiddleware(recipeOf('state-block'), { write, onError }));
  await expect(client.messages.create(chat(7), { signal: controller.signal })).rejects.toThrow('aborted');
  expect([calls, onError.mock.calls]).toEqual([[], []]);
});

test.each(['keep=2', 'keep=1', 'keep=2,timing=background'])(
  'a warm-cache summary reads the cache that it was priced to read: %s',
  async (settings) => {
    const [spec, requests] = [`summarize-middle:trigger=3000,size=100,cache=warm,${settings}`, conversation(9)];
    const isSummary = (body) => JSON.stringify(body.messages.at(-1)).includes('Summarise it');
    const { client, calls } = await clientWith(recipeMiddleware(recipeOf(spec)), () => messageWith(words(100, 'gist')));
    for (const request of requests) await client.messages.create(request);
    const bodies = calls.map(({ body }) => body);
    const shipped = analyzeRequests(bodies).requests[bodies.findIndex(isSummary)].usage;
    const traffic = trafficOf(
      requests.map((request, index) => at(index, request)),
      estimating(),
    );
    const [{ usage: priced }] = replay(traffic, parsePolicy(`as-recorded+${spec}`)).calls;
    expect(priced.cacheRead).toBeGreaterThan(4000);
    expect(shipped.cacheRead).toBe(priced.cacheRead);
    expect(JSON.stringify(bodies.at(-1))).toContain('gist gist');
  },
);

test.each([
  ['in a tool loop on a model that drops thinking', 'claude-sonnet-4-5', 1, true],
  ['in a tool loop on a model that keeps it', 'claude-sonnet-5', 1, false],
  ['after its cache has expired', 'claude-sonnet-5', 600, true],
])('a warm-cache summary costs what it was priced at %s', async (_, model, gapSeconds, writes) => {
  const spec = 'summarize-middle:trigger=3000,size=100,cache=warm,keep=2';
  const exchange = (nth: number) => [
    assistant(thinking(words(100, `t${nth}`)), call(`c${nth}`)),
    user(result(`c${nth}`, words(400, `r${nth}`))),
  ];
  const requests = Array.from({ length: 8 }, (_, length) => ({
    model,
    max_tokens: 1024,
    cache_control: marker(),
    system: [marked(words(2000))],
    tools: [tool('search')],
    messages: [user('Find it.'), ...Array.from({ length }, (_, nth) => exchange(nth)).flat()],
  }));
  const timed = (bodies) => bodies.map((body, index) => at(index * gapSeconds, body));
  const { client, calls } = await clientWith(recipeMiddleware(recipeOf(spec)), () => messageWith(words(100, 'gist')));
  for (const request of requests) await client.messages.create(request);
  const bodies = calls.map(({ body }) => body);
  const summaryIndex = bodies.findIndex((body) => JSON.stringify(body.messages.at(-1)).includes('Summarise it'));
  const shipped = trafficOf(timed(bodies), estimating()).analysis.steps[summaryIndex];
  const [priced] = replay(trafficOf(timed(requests), estimating()), parsePolicy(`as-recorded+${spec}`)).calls;
  expect(priced.usage.cacheRead).toBe(shipped.usage!.cacheRead);
  expect(priced.usage.cacheWrite5m > 1000).toBe(writes);
  // Only the size of the instruction is a guess.
  expect(Math.abs(promptTokens(priced.usage) - promptTokens(shipped.usage!))).toBeLessThan(60);
});

test.each([
  ['forces a tool', '', { tools: [tool('search')], tool_choice: { type: 'any' } }],
  ['is summarised by another model', ',model=claude-haiku-4-5', {}],
])('where a conversation %s, a warm-cache summary is sent and priced as a call of its own', async (_, keys, fields) => {
  const specOf = (how: string) => `summarize-middle:trigger=3000,size=100,keep=2,${how}${keys}`;
  const requests = conversation(9, () => fields);
  const { client, calls } = await clientWith(recipeMiddleware(recipeOf(specOf('cache=warm'))), () =>
    messageWith('Gist.'),
  );
  for (const request of requests) await client.messages.create(request);
  const { body } = calls.find(({ body }) => JSON.stringify(body.messages).includes('Summarise it'))!;
  expect(body.messages).toHaveLength(1);
  const pricedAs = (how: string) =>
    replay(trafficOf(requests), parsePolicy(specOf(how))).calls.map(({ usage }) => usage);
  expect(pricedAs('cache=warm')).toEqual(pricedAs('from=rolling'));
});

describe('the fetch wrapper', () => {
  const system = (turn) => `Current time: 09:0${turn}\n${words(3000)}`;
  const turns = [
    [{ role: 'user', content: 'q0' }],
    [
      { role: 'user', content: 'q0' },
      { role: 'assistant', content: 'a0' },
      { role: 'user', content: 'q1' },
    ],
  ];
  const model = 'claude-sonnet-5';
  const clients = {
    async 'the AI SDK'(baseUrl, fetch) {
      const provider = createAnthropic({ apiKey: DUMMY_KEY, baseURL: `${baseUrl}/v1`, fetch });
      const first = await generateText({ model: provider(model), system: system(0), messages: turns[0] });
      return [first.text, await streamText({ model: provider(model), system: system(1), messages: turns[1] }).text];
    },
    async LangChain(baseUrl, fetch) {
      const chatModel = new ChatAnthropic({
        model,
        apiKey: DUMMY_KEY,
        anthropicApiUrl: baseUrl,
        clientOptions: { fetch },
      });
      const first = await chatModel.invoke([['system', system(0)], ...turns[0]]);
      let streamed = '';
      for await (const chunk of await chatModel.stream([['system', system(1)], ...turns[1]])) streamed += chunk.text;
      return [first.text, streamed];
    },
    async 'a Request object'(baseUrl, fetch) {
      const send = async (turn) => {
        const body = JSON.stringify({ model, max_tokens: 1, system: system(turn), messages: turns[turn] });
        const headers = { 'x-api-key': DUMMY_KEY, 'content-length': `${body.length}` };
        return (await (await fetch(new Request(`${baseUrl}/v1/messages`, { method: 'POST', headers, body }))).json())
          .content[0].text;
      };
      return [await send(0), await send(1)];
    },
  };

  test.each(Object.entries(clients))('repairs and records the calls of %s', async (_, run) => {
    const [api, box] = [await loopbackApi(answer), sandbox()];
    const record = recorder(box.path('log.jsonl'));
    expect(await run(api.baseUrl, wrapFetch([recipeMiddleware(recipeOf(...REPAIRS)), record]))).toEqual([
      'Yes.',
      'Yes.',
    ]);
    await record.flush();
    expect(api.calls.map(({ headers }) => keyIn(headers))).toEqual([DUMMY_KEY, DUMMY_KEY]);
    expect(linesIn(box.read('log.jsonl')).map(({ request }) => request)).toEqual(api.calls.map(({ body }) => body));
    assertCached(box.path('log.jsonl'));
    await run(api.baseUrl, wrapFetch([]));
    expect(() => assertCached(api.calls.slice(2).map(({ body }) => body))).toThrow('would not read');
  });
});
