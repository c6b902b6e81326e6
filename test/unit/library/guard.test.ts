import { describe, expect, test } from 'vitest';
import { analyzeRequests, assertCached } from '../../../src/library';
import { body, chat, marked, tool, user, words } from '../support/requests';
import { messageWith, sandbox } from '../support/sandbox';
import { unreadTrace } from '../support/unread-trace';
import { conversation, logOf, recipeOf, withClock } from './support';

const [good, clocked] = [conversation(6), conversation(6, withClock)];

describe('assertCached', () => {
  test('passes a conversation that only grows, beside an unrelated call, whatever usage the mock made up', () => {
    const other = body({ model: 'claude-haiku-4-5', messages: [user('Name this chat.')] });
    expect(() =>
      assertCached([good[0], other, ...good.slice(1)].map((request) => ({ request, response: messageWith('Yes.') }))),
    ).not.toThrow();
  });

  const unmarked = good.map((request) =>
    JSON.stringify(request, (key, value) => (key === 'cache_control' ? undefined : value)),
  );
  test.each([
    [
      'a clock',
      clocked,
      /^Request 1 .*\nChanging value in the prefix at \/system\/0\. .*"[\d:-]+:00" became "[\d:-]+:01"/,
    ],
    [
      'shuffled tools',
      conversation(3, (turn) => (turn === 2 ? { tools: [tool('b'), tool('a')] } : {})),
      /^Request 2 .*\nThe tool order changed \(b now comes before a\), at \/tools\/0/,
    ],
    ['no breakpoint', unmarked, /no caching/],
    ['a short prompt', [1, 2].map((turns) => chat(turns, { systemWords: 20, turnWords: 10 })), /caches none under/],
    [
      'unrelated prompts',
      ['a', 'b'].map((word) => body({ system: [marked(words(3000, word))], messages: [user(word)] })),
      /\/system\/0/,
    ],
    ['one request', good.slice(0, 1), /takes two requests/],
    ['no request', [], /no requests/],
  ])('fails on %s', (_, requests, message) => expect(() => assertCached(requests)).toThrow(message));

  test('lets a cause pass that is meant', () => {
    expect(() => assertCached(clocked, { allow: ['volatile-value'] })).not.toThrow();
  });
});

test('analyzeRequests gives the figures of the command line', async () => {
  const box = sandbox({ 'log.jsonl': logOf(clocked) });
  const { costUsd, wasteUsd, usage } = await box.json('check log.jsonl --counter estimate');
  const analysis = analyzeRequests(box.path('log.jsonl'));
  expect(analysis).toMatchObject({ costUsd, wasteUsd: expect.closeTo(wasteUsd, 9), usage });
  expect(analysis.findings).toContainEqual(expect.objectContaining({ rule: 'volatile-value', pointer: '/system/0' }));
});

describe('check', () => {
  const billed = (read: number, written: number) =>
    messageWith('Yes.', {
      usage: {
        input_tokens: 0,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: written,
        output_tokens: 100,
      },
    });
  const project = () =>
    sandbox({
      'good.jsonl': logOf(good),
      'clock.jsonl': logOf(clocked),
      'mocked.jsonl': logOf(clocked, messageWith('Yes.')),
      'longer.jsonl': logOf(conversation(6, () => ({ system: [marked(words(6000))] }))),
      'billed.jsonl': logOf(good.slice(0, 1), billed(3000, 1000)),
      'unpriced.jsonl': logOf(conversation(2, () => ({ model: 'claude-sonnet-99' }))),
      'recipe.json': recipeOf('move-volatile:perCall=Current time:*'),
      'empty/notes.txt': '',
    });

  test.each([
    ['good.jsonl --min-hit-rate 70% --max-waste 0 --max-cost 1 --baseline good.jsonl', 0],
    ['billed.jsonl --min-hit-rate 0.75', 0],
    ['billed.jsonl --min-hit-rate 0.76', 1],
    ['clock.jsonl --max-waste 0.1', 1],
    ['good.jsonl --max-cost 0.001', 1],
    ['good.jsonl --baseline clock.jsonl', 0],
    ['mocked.jsonl --baseline good.jsonl', 1],
    ['longer.jsonl --baseline good.jsonl --tolerance 100%', 0],
    ['clock.jsonl --recipe recipe.json --max-waste 0 --baseline good.jsonl', 0],
    ['unpriced.jsonl --max-cost 1', 2],
    ['good.jsonl --min-hit-rate 80', 2],
    ['empty --max-cost 1', 2],
    ['good.jsonl --baseline missing.jsonl', 2],
  ])('%s exits with %i', async (args, status) =>
    expect(await project().run(`check ${args}`)).toMatchObject({ status }),
  );

  test.each([1, 2])(
    'exits with 2 if %i requests that cannot be judged may hide waste over the limit',
    async (calls) => {
      const box = sandbox({ 'trace.json': unreadTrace(calls) });
      expect(await box.run('check trace.json --max-waste 10%')).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(`Waste cannot be judged in ${calls} of ${calls} request`),
      });
      expect(await box.run('check trace.json --max-waste 100%')).toMatchObject({ status: 0 });
    },
  );

  test('fails on the waste that usage alone does show', async () => {
    const box = sandbox({ 'trace.json': unreadTrace(4) });
    expect(await box.run('check trace.json --max-waste 10%')).toMatchObject({ status: 1 });
  });

  test('does not pass with nothing to judge by, and counts what a repair would save as waste', async () => {
    const box = project();
    expect(await box.json('check good.jsonl')).toMatchObject({ passed: false, checks: [] });
    box.write({ 'bare.jsonl': logOf(clocked).replaceAll(',"cache_control":{"type":"ephemeral"}', '') });
    const { passed, wasteUsd, reasons } = JSON.parse((await box.run('check bare.jsonl --max-waste 10% --json')).stdout);
    expect([passed, wasteUsd]).toEqual([false, 0]);
    expect(reasons.map(({ cause }) => cause)).toContain('repair');
  });

  test('agrees with report where usage is recorded', async () => {
    const box = project();
    const { requests, usage, costUsd } = await box.json('report billed.jsonl');
    expect(await box.json('check billed.jsonl')).toMatchObject({
      requests,
      usage,
      costUsd: expect.closeTo(costUsd, 9),
    });
  });

  test("the summary keeps a file's name as text", async () => {
    const box = sandbox({ '@team[a].jsonl': logOf(clocked) });
    await box.run('check . --max-waste 0 --summary summary.md');
    expect(box.read('summary.md')).toContain('@\u2060team\\[a\\].jsonl:');
  });
});
