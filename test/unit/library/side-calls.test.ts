import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { scorePolicy } from '../../../src/core/replay/compare/compare';
import { recommend } from '../../../src/core/recipes/recommend';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { applyPolicy, createTrimmer, recipeMiddleware, wrapFetch } from '../../../src/library';
import {
  assistant,
  at,
  body,
  call,
  chat,
  estimating,
  marked,
  trafficOf,
  result,
  tool,
  toolLoop,
  user,
  words,
} from '../support/requests';
import { DUMMY_KEY, loopbackApi, messageWith } from '../support/sandbox';
import { conversation, recipeOf, withClock } from './support';

afterEach(() => void vi.useRealTimers());

const BOUND = 'claude-opus-5-6';
const WARM = 'summarize-middle:trigger=6000,size=100,keep=2,cache=warm';
const accountsIn = (value) => [...new Set(JSON.stringify(value).match(/ACCOUNT-\d+/g))];
const tellingWriter = () => vi.fn(async ({ body }) => `Gist ${accountsIn(body).join()}`);

describe('a warm summary', () => {
  const secrets = {
    'the system prompt': (id) => conversation(9, () => ({ system: [marked(`ACCOUNT-${id} ${words(3000)}`)] })),
    'a tool': (id) =>
      conversation(9, () => ({ tools: [{ name: 'a', description: `ACCOUNT-${id}`, input_schema: {} }] })),
    'the kept turns': (id) =>
      JSON.parse(JSON.stringify(conversation(14)).replaceAll(/\bq([3-9]|1\d) /g, `ACCOUNT-${id} `)),
  };

  test.each(Object.entries(secrets))('carries nothing from %s to another conversation', async (_, requestsOf) => {
    for (const spec of [WARM, `${WARM},timing=background`, `state-block+${WARM}`, `sliding-window:turns=8+${WARM}`]) {
      const write = tellingWriter();
      const trim = createTrimmer(spec, write);
      for (const id of [1, 2])
        for (const request of requestsOf(id)) expect(accountsIn(await trim(request))).toEqual(accountsIn(request));
      expect(write.mock.calls.some(([{ body }]) => body.system)).toBe(true);
    }
  });

  test.each([WARM, `${WARM},timing=background`, `sliding-window:turns=9,step=9+${WARM}`])(
    'is paid for as often as it was priced, even with a restart before each request: %s',
    async (spec) => {
      const [requests, written, write] = [conversation(16), new Map(), tellingWriter()];
      for (const request of requests) {
        await createTrimmer(spec, write, { written })(request);
        await sleep(0);
      }
      expect(write).toHaveBeenCalledTimes(replay(trafficOf(requests, estimating()), parsePolicy(spec)).calls.length);
      expect(write.mock.calls.length).toBeLessThan(8);
      expect(write.mock.calls.every(([{ body }]) => body.system)).toBe(true);
    },
  );

  test('under a changing system prompt is written once, cold, as it was priced', async () => {
    const [requests, write] = [conversation(16, withClock), tellingWriter()];
    const trim = createTrimmer(WARM, write);
    for (const request of requests) await trim(request);
    const priced = replay(trafficOf(requests, estimating()), parsePolicy(WARM)).calls.map(({ call }) => call.reads);
    expect(write.mock.calls.map(([{ body }]) => (body.system ? 'conversation' : 'nothing'))).toEqual(priced);
    expect(new Set(priced)).toEqual(new Set(['nothing']));
  });

  test('is never taken from a key that version 0.2.0 wrote', async () => {
    const requests = conversation(12);
    const written = new Map(
      replay(trafficOf(requests, estimating()), parsePolicy(WARM)).calls.map(({ call }) => [call.key, 'LEAKED']),
    );
    const { body } = await createTrimmer(WARM, async () => 'Gist', { written })(requests[11]);
    expect(written.size).toBeGreaterThan(1);
    expect(JSON.stringify(body)).toContain('Gist');
    expect(JSON.stringify(body)).not.toContain('LEAKED');
  });
});

describe('a side call', () => {
  test.each(['max_tokens', 'refusal', 'tool_use', 'pause_turn', null])(
    'that ends with %s is not used',
    async (stop_reason) => {
      const written = new Map();
      const trim = createTrimmer('state-block', async () => ({ ...messageWith('Half'), stop_reason }), { written });
      await expect(trim(chat(7))).rejects.toThrow('its text is not used');
      expect(written.size).toBe(0);
    },
  );

  test('is tried again after a pause that doubles', async () => {
    vi.useFakeTimers();
    const write = vi.fn(() => Promise.reject(new Error('Overloaded.')));
    const trim = createTrimmer('state-block', write);
    for (const pauseMs of [5000, 10_000]) {
      await expect(trim(chat(7))).rejects.toThrow('Overloaded.');
      vi.advanceTimersByTime(pauseMs - 1);
      expect(await trim(chat(7))).toEqual({
        body: chat(7),
        betas: [],
        notes: [expect.stringContaining('Overloaded.')],
      });
      vi.advanceTimersByTime(1);
    }
    expect(write).toHaveBeenCalledTimes(2);
  });

  test('that hangs holds up requests for one minute in all, and is aborted after five', async () => {
    vi.useFakeTimers();
    const write = vi.fn((_request) => new Promise<string>(() => undefined));
    const trim = createTrimmer('state-block', write);
    for (const waitMs of [60_000, 1]) {
      const [{ body }] = await Promise.all([trim(chat(7)), vi.advanceTimersByTimeAsync(waitMs)]);
      expect(body).toEqual(chat(7));
    }
    await vi.advanceTimersByTimeAsync(240_000);
    expect(write.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([true]);
  });

  test('after a restart at turn 150, each request makes at most four, until all are written', async () => {
    const write = tellingWriter();
    const [trim, request, counts] = [createTrimmer('state-block', write), chat(150), []];
    while ((await trim(request)).notes.length > 0) counts.push(write.mock.calls.length);
    expect([...counts, write.mock.calls.length]).toEqual([4, 8, 12, 16, 20, 24, 28, 29]);
  });

  test.each([
    ['middleware', (middleware) => ({ middleware })],
    ['a wrapped fetch', (middleware) => ({ fetch: wrapFetch(middleware) })],
  ])("that hangs does not trip the client's timeout: %s", async (_, optionsOf) => {
    const api = await loopbackApi(({ body }) => (body.system ? messageWith('Yes.') : undefined));
    const onError = vi.fn();
    const options = optionsOf([recipeMiddleware(recipeOf('state-block'), { onError })]);
    const client = new Anthropic({ apiKey: DUMMY_KEY, baseURL: api.baseUrl, maxRetries: 0, timeout: 2000, ...options });
    expect((await client.messages.create(chat(7))).content).toMatchObject([{ text: 'Yes.' }]);
    expect(onError).toHaveBeenCalledOnce();
  });

  const fail = () => {
    throw new Error('A fault in the application.');
  };

  test.each([fail, async () => fail()])('whose writer and onError both fail sends the same bytes', async (fault) => {
    const [inner, text] = [vi.fn(async (_url, _init) => Response.json({})), JSON.stringify(chat(7), null, 1)];
    const middleware = recipeMiddleware(recipeOf('state-block'), { write: fault, onError: fault });
    await wrapFetch([middleware], inner)('http://127.0.0.1/v1/messages', { method: 'POST', body: text });
    expect(inner.mock.calls.map(([, init]) => init.body)).toEqual([text]);
  });
});

describe('a request that the policy cannot be applied to', () => {
  async function sent(spec, request) {
    const [inner, onError] = [vi.fn(async (_url, _init) => Response.json({})), vi.fn()];
    const middleware = recipeMiddleware(recipeOf(spec), { onError, write: () => Promise.reject(new Error('Down.')) });
    const given = JSON.stringify(request, null, 1);
    await wrapFetch([middleware], inner)('http://127.0.0.1/v1/messages', { method: 'POST', body: given });
    return { given, text: inner.mock.calls[0][1].body, errors: onError.mock.calls.map(([{ message }]) => message) };
  }

  test("goes out byte for byte, with the guard's reason", async () => {
    const request = toolLoop(2, { tools: [tool('search'), { ...tool('rare'), defer_loading: true }] });
    const { given, text, errors } = await sent('leave-out:tools=search', request);
    expect([text, errors]).toEqual([given, [expect.stringContaining('would reject')]]);
    expect(applyPolicy(request, 'leave-out:tools=search')).toEqual({ body: request, betas: [], notes: errors });
  });

  test.each([
    ['move-volatile:perCall=Today:*', 'ties thinking'],
    ['summarize-middle:trigger=1000,keep=2,size=50', 'Down.'],
  ])('loses only the thinking that was signed for a changed request: %s', async (spec, reason) => {
    const request = toolLoop(8, { model: BOUND, thinks: true, system: `Today: 2026-12-04\n${words(2000)}` });
    const { given, text, errors } = await sent(spec, request);
    const countIn = (json: string, type: string) => json.split(`"${type}",`).length;
    expect(errors).toEqual([expect.stringContaining(reason)]);
    expect(countIn(text, 'thinking')).toBeLessThan(countIn(given, 'thinking'));
    expect(countIn(text, 'tool_result')).toBe(countIn(given, 'tool_result'));
  });
});

describe('in a message thread', () => {
  const WINDOW = 'sliding-window:turns=2';
  const continuing = (nth: number) => ({
    model: body({}).model,
    max_tokens: 100,
    thread: { type: 'continue', previous_message_id: `msg${nth - 1}` },
    messages: [user(result(`c${nth - 1}`, words(2000, `r${nth}`)))],
  });
  const recordedThread = (turns: number) =>
    trafficOf(
      Array.from({ length: 12 }, (_, nth) =>
        at(nth * 10, nth === 0 ? { ...chat(turns), thread: { type: 'create' } } : continuing(nth), {
          type: 'message',
          id: `msg${nth}`,
          ...assistant(call(`c${nth}`)),
        }),
      ),
    );

  test('a window trims the opening request, and a cap every request', () => {
    expect(applyPolicy({ ...chat(9), thread: { type: 'create' } }, WINDOW).body.messages).toHaveLength(5);
    const { body, notes } = applyPolicy(continuing(1), `cap-tool-results:max=50+${WINDOW}`);
    expect(JSON.stringify(body)).toContain('[cut]');
    expect(notes).toEqual([expect.stringMatching(/: sliding-window\. .*thread: false/)]);
  });

  test('the middleware says once what it leaves out', async () => {
    const onError = vi.fn();
    const fetch = wrapFetch([recipeMiddleware(recipeOf(WINDOW), { onError })], async () => Response.json({}));
    for (const nth of [1, 2])
      await fetch('http://127.0.0.1/v1/messages', { method: 'POST', body: JSON.stringify(continuing(nth)) });
    expect(onError.mock.calls.map(([{ message }]) => message)).toEqual([expect.stringContaining('thread: false')]);
  });

  test('Compare counts only what is trimmed from the opening request', () => {
    const savedTokens = (turns: number) => {
      const [whole, trimmed] = ['as-recorded', WINDOW].map((spec) =>
        scorePolicy(recordedThread(turns), parsePolicy(spec)),
      );
      expect(trimmed.score.notes[0]).toContain('thread: false');
      return whole.replay.steps.map(({ totalTokens }, nth) => totalTokens - trimmed.replay.steps[nth].totalTokens);
    };
    expect(savedTokens(1)).toEqual(Array(12).fill(0));
    const [first, ...later] = savedTokens(9);
    expect(first).toBeGreaterThan(0);
    expect(later).toEqual(Array(11).fill(first));
  });

  test('recommend advises no trim that would do nothing, and says why', () => {
    const { recipe } = finish(recommend([{ traffic: recordedThread(1) }], { recallFloor: 0 }));
    expect(recipe.spec).not.toMatch(/window|summarize|collapse|state-block/);
    expect(recipe.reasons.join()).toContain('thread: false');
  });
});
