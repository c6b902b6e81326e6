// Recipes with templates, from a log through `recommend` to the vendors' own SDKs.
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, test, vi } from 'vitest';
import { applyPolicy, recipeMiddleware, wrapFetch } from '../../../src/library';
import { says } from '../support/openai';
import { REPLY } from '../support/replies';
import { body, marked, words } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, sandbox } from '../support/sandbox';
import { linesIn, logOf, recipeOf } from './support';

const RULES = Array.from('abcdefghijklmnopqrst', (letter) => `Rule ${letter} is about the ${words(100, letter)}.`).join(
  '\n',
);
const promptAt = (call: number, rules = RULES) => `Current time: 2026-12-01 09:${10 + call}\n\n# Rules\n${rules}`;
const turnsOf = (call: number) =>
  Array.from({ length: 2 * (call % 4) + 1 }, (_, index) =>
    says(index % 2 ? 'assistant' : 'user', words(200, `c${call >> 2}m${index}`)),
  );
const OWN_FIELDS = { metadata: { team: 'a' }, headers: { unknown: true }, tools: [] };

const APIS = {
  messages: {
    path: '/v1/messages',
    bodyOf: (prompt: string, turns) => body({ system: [marked(prompt)], messages: turns }),
    send: (baseURL, middleware, request) =>
      new Anthropic({ apiKey: DUMMY_KEY, authToken: null, baseURL, middleware: [middleware] }).messages.create(request),
  },
  chat: {
    path: '/v1/chat/completions',
    bodyOf: (prompt: string, turns) => ({ model: 'gpt-6.1-sol', messages: [says('system', prompt), ...turns] }),
    send: (baseURL, middleware, request) => openAi(baseURL, middleware).chat.completions.create(request),
  },
  responses: {
    path: '/v1/responses',
    bodyOf: (prompt: string, turns) => ({ model: 'gpt-6.1-sol', instructions: prompt, input: turns }),
    send: (baseURL, middleware, request) => openAi(baseURL, middleware).responses.create(request),
  },
};
type Api = (typeof APIS)[keyof typeof APIS];

const openAi = (baseURL: string, middleware) =>
  new OpenAI({ apiKey: DUMMY_KEY, baseURL, maxRetries: 0, fetch: wrapFetch([middleware]) });

async function deploy(api: Api, recipe, options = {}, answer = (_call, _response): unknown => REPLY) {
  const [{ baseUrl, calls }, onError] = [await loopbackApi(answer), vi.fn()];
  const middleware = recipeMiddleware(recipe, { onError, ...options });
  async function send(request) {
    await api.send(baseUrl, middleware, request);
    return calls.at(-1)!.body;
  }
  return { send, calls, middleware, errors: () => onError.mock.calls.map(([error]) => error.message) };
}

async function learn(api: Api) {
  const requests = Array.from({ length: 24 }, (_, call) => api.bodyOf(promptAt(call), turnsOf(call)));
  const box = sandbox({ 'log.jsonl': logOf(requests) });
  await box.run('recommend log.jsonl --lossless --save recipe.json');
  return { requests, box, ...(await deploy(api, box.path('recipe.json'))) };
}

describe.each(Object.entries(APIS))('%s', { timeout: 60_000 }, (_name, api) => {
  test('gets the bodies of render --all', async () => {
    const { requests, box, send, errors } = await learn(api);
    const rendered = linesIn((await box.run('render log.jsonl --all --recipe recipe.json')).stdout);
    for (const [index, request] of requests.entries()) {
      expect(await send(request)).toEqual(rendered[index].request);
      expect(rendered[index].request).not.toEqual(request);
    }
    expect(await send({ ...requests[1], ...OWN_FIELDS })).toEqual({ ...rendered[1].request, ...OWN_FIELDS });
    expect(errors()).toEqual([]);
  });

  test('leaves other prompts their bytes, and says once that a prompt was edited', async () => {
    const { middleware, errors } = await learn(api);
    async function expectUntouched(prompt: string) {
      const spaced = JSON.stringify(api.bodyOf(prompt, turnsOf(1)), null, 3);
      const [request, next] = [
        { url: api.path, headers: new Headers(), body: spaced },
        vi.fn(async (_sent) => new Response()),
      ];
      await middleware(request, next);
      expect(next.mock.calls[0][0]).toBe(request);
    }
    await expectUntouched(promptAt(0, 'Translate each message into French, and add nothing.'));
    expect(errors()).toEqual([]);
    for (const call of [1, 2]) await expectUntouched(promptAt(call, RULES.replace('about', 'never about')));
    expect(errors()).toEqual([expect.stringContaining('no longer matches')]);
  });
});

test("a thread gets its template's breakpoints, and any other thread none", { timeout: 60_000 }, async () => {
  const { requests, send, errors } = await learn(APIS.messages);
  const opened = await send({ ...requests[0], thread: { type: 'create' } });
  expect(opened).toEqual({ ...(await send(requests[0])), thread: { type: 'create' } });
  const after = (id: string) =>
    body({ thread: { type: 'continue', previous_message_id: id }, messages: [says('user', RULES)] });
  expect((await send(after(REPLY.id))).messages).toEqual([says('user', marked(RULES))]);
  expect(await send(after('msg_other'))).toEqual(after('msg_other'));
  expect(errors()).toEqual([]);
});

describe("on OpenAI's APIs", () => {
  const MOVE = 'move-volatile:perCall=Current time:*+breakpoints';
  const [chat, responses] = [APIS.chat, APIS.responses].map(({ bodyOf }) => bodyOf(promptAt(3), turnsOf(3)));

  test('a prompt whose conversations the server holds is left alone, with one warning', async () => {
    const { send, errors } = await deploy(APIS.responses, recipeOf(MOVE));
    for (const fields of [{ previous_response_id: 'resp_1' }, { conversation: 'conv_1' }, {}])
      expect(await send({ ...responses, ...fields })).toEqual({ ...responses, ...fields });
    expect(errors()).toEqual([expect.stringContaining('previous_response_id')]);
    expect((await send({ ...responses, store: false })).input.at(-1).role).toBe('developer');
  });

  test('a summary is written only by a function of your own', async () => {
    const recipe = recipeOf('summarize-middle:trigger=500,keep=1,size=50');
    const plain = await deploy(APIS.chat, recipe);
    expect(await plain.send(chat)).toEqual(chat);
    expect([plain.calls.length, plain.errors()]).toEqual([1, [expect.stringContaining('write function')]]);
    const writing = await deploy(APIS.chat, recipe, { write: async () => 'The gist.' });
    expect(JSON.stringify(await writing.send(chat))).toContain('The gist.');
  });

  test('reasoning, tool calls and unknown fields of items stay as they are', async () => {
    const items = [
      { type: 'reasoning', id: 'rs_1', encrypted_content: 'sealed', summary: [] },
      { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'find', arguments: '{ "q": 1 }', novel: 1 },
      { type: 'function_call_output', call_id: 'a', output: 'Found.' },
      {
        type: 'message',
        role: 'assistant',
        phase: 'final',
        content: [{ type: 'output_text', text: 'Yes.', annotations: [] }],
      },
    ];
    const tools = [{ type: 'mcp', server_label: 'shop', authorization: 'token' }];
    const { send, errors } = await deploy(APIS.responses, recipeOf(MOVE));
    const sent = await send({ ...responses, tools, input: [says('user', 'Hi'), ...items, says('user', 'More')] });
    expect([sent.input.slice(2, 6), sent.tools, errors()]).toEqual([items, tools, []]);
  });

  test.each([
    ['would be lost', { ...responses, input: [says('user', 'Hi'), { type: 'reasoning', id: 'rs_1', summary: [] }] }],
    ["OpenAI's own models", { ...responses, model: 'claude-sonnet-5' }],
  ])('a body that cannot be written back goes out as it came: %s', async (reason, request) => {
    const { send, errors } = await deploy(APIS.responses, recipeOf(MOVE));
    expect([await send(request), errors()]).toEqual([request, [expect.stringContaining(reason)]]);
  });

  test('a rejected change is sent again as it came, and not tried on that conversation again', async () => {
    const { send, calls } = await deploy(APIS.responses, recipeOf(MOVE), {}, ({ body: sent }, response) =>
      sent.instructions ? REPLY : failure(response, 400),
    );
    for (const count of [2, 3]) expect([await send(responses), calls.length]).toEqual([responses, count]);
  });

  test.each([
    [APIS.chat, chat],
    [APIS.responses, responses],
  ])('applyPolicy gives what the middleware sends (%#)', async (api, request) => {
    const { send } = await deploy(api, recipeOf(MOVE));
    expect(applyPolicy(request, MOVE).body).toEqual(await send(request));
    expect(applyPolicy(request, MOVE).body).not.toEqual(request);
  });
});
