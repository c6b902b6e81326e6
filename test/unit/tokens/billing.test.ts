import { describe, expect, test } from 'vitest';
import { totalUsd } from '../../../src/core/stepper/bill';
import { analysisOf, at, body, chat, logText, user } from '../support/requests';
import { sandbox } from '../support/sandbox';

const usage = (fields = {}) => ({ input_tokens: 100_000, output_tokens: 0, ...fields });
const ask = (model: string, fields = {}) => body({ model, messages: [user('Hi')], ...fields });
const stepOf = (record) => analysisOf([record]).steps[0];
const usdOf = (record) => totalUsd(stepOf(record).cost);
const on = (date: string, request, response?) => ({ timestamp: `${date}T12:00:00Z`, request, response });

describe('fast mode', () => {
  test.each([
    ['claude-opus-5-5', { speed: 'fast' }, 0.8],
    ['claude-opus-5-5', { speed: 'standard' }, 0.4],
    ['claude-fable-5-2', { speed: 'fast', input_tokens: 0, cache_read_input_tokens: 100_000 }, 0.04],
    ['claude-opus-4-6', { speed: 'fast', output_tokens: 10_000 }, 4.5],
    ['claude-opus-4-6', { speed: 'standard' }, 0.5],
  ])('%s, asked to be fast, with usage %j', (model, fields, usd) =>
    expect(usdOf(on('2026-06-01', ask(model, { speed: 'fast' }), { usage: usage(fields) }))).toBeCloseTo(usd, 9),
  );

  test('past 200,000 tokens, Opus 4.6 at first cost $60 and $225', () => {
    const response = { usage: usage({ speed: 'fast', input_tokens: 300_000, output_tokens: 10_000 }) };
    expect(usdOf(on('2026-03-01', ask('claude-opus-4-6'), response))).toBeCloseTo(18 + 2.25, 9);
  });

  test('without a reply, Opus 4.6 is fast only while it had the mode', () => {
    const factorOn = (date: string) =>
      usdOf(on(date, ask('claude-opus-4-6', { speed: 'fast' })))! / usdOf(on(date, ask('claude-opus-4-6')))!;
    expect([factorOn('2026-06-28'), factorOn('2026-06-29')]).toEqual([expect.closeTo(6, 9), 1]);
  });

  test('no price is made up for Opus 5.6', () =>
    expect(usdOf(at(0, ask('claude-opus-5-6'), { usage: usage({ speed: 'fast' }) }))).toBeNull());
});

describe('endpoints', () => {
  test.each([
    ['us-east5', 'claude-sonnet-4-6', 0.33],
    ['eu', 'claude-sonnet-4-6', 0.33],
    ['global', 'claude-sonnet-4-6', 0.3],
    ['us-east5', 'claude-sonnet-4@20250514', 0.3],
  ])('Vertex in %s, %s', (location, model, usd) => {
    const url = `https://vertex.example.com/v1/projects/p/locations/${location}/publishers/anthropic/models/${model}:rawPredict`;
    expect(usdOf({ url, ...at(0, { messages: [user('Hi')] }, { usage: usage() }) })).toBeCloseTo(usd, 9);
  });

  test('an application profile is the model that its reply names, also in a later call without one', () => {
    const request = ask('arn:aws:bedrock:us-east-1:1:application-inference-profile/abc');
    const { steps } = analysisOf([at(0, request, { model: 'claude-sonnet-4-6', usage: usage() }), at(9, request)]);
    expect(steps.map(({ model }) => model.name)).toEqual(['Sonnet 4.6', 'Sonnet 4.6']);
  });

  test.each([
    [{ treatAs: 'claude-opus-4-8' }, 0.5],
    [{ price: { input: 7, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 } }, 0.7],
    [{ minimumTokens: 9 }, 0.3],
  ])(
    'the configuration of a profile, %j, comes before its reply, and for that profile alone',
    async (override, usd) => {
      const arn = 'arn:aws:bedrock:us-east-1:1:application-inference-profile/abc';
      const answered = (model: string) => at(0, ask(model), { model: 'claude-sonnet-4-6', usage: usage() });
      const { json } = sandbox({
        'prefix-lens.config.json': { version: 1, models: { [arn]: override } },
        'a.jsonl': logText([answered(arn), answered(`${arn}d`)]),
      });
      const requestsIn = async (flags = '') => (await json(`analyze a.jsonl${flags}`)).files[0].requests;
      expect(await requestsIn()).toMatchObject([
        { model: arn, costUsd: expect.closeTo(usd, 9) },
        { costUsd: expect.closeTo(0.3, 9) },
      ]);
      expect((await json('report a.jsonl')).costUsd).toBeCloseTo(usd + 0.3, 9);
      expect((await json('render a.jsonl --request 0')).model).toBe(arn);
      const [first, second] = await requestsIn(' --model claude-haiku-4-5');
      expect(first.costUsd).toBe(second.costUsd);
    },
  );
});

describe('refusals', () => {
  const refusal = (category, fields = {}) => ({
    stop_reason: 'refusal',
    stop_details: { category },
    usage: usage(fields),
  });

  test.each([
    ['cyber', 0],
    ['cryptanalysis', 0],
    ['general_harms', 0],
    [null, 0],
    ['bio', 0.2],
    ['frontier_llm', 0.2],
    ['reasoning_extraction', 0.2],
  ])('%s before any output costs $%d, and shows its usage', (category, usd) => {
    const { cost, recorded } = stepOf(at(0, ask('claude-sonnet-5'), refusal(category)));
    expect([totalUsd(cost), recorded!.input]).toEqual([usd, 100_000]);
  });

  test('partway through the output it is billed as usual', () =>
    expect(usdOf(at(0, ask('claude-sonnet-5'), refusal('cyber', { output_tokens: 1000 })))).toBeCloseTo(0.21, 9));

  test('in August 2026 all were free', () =>
    expect(usdOf(on('2026-08-10', ask('claude-sonnet-5'), refusal('bio')))).toBe(0));

  test('an empty reply that is no refusal is billed', () =>
    expect(usdOf(at(0, ask('claude-sonnet-5'), { stop_reason: 'max_tokens', usage: usage() }))).toBe(0.2));

  test('a free one wastes nothing by a miss, and is free on another model too', () => {
    const written = { input_tokens: 3, cache_creation_input_tokens: 3000 };
    const log = [at(0, chat(2), { usage: usage(written) }), at(900, chat(3), refusal('cyber', written))];
    expect(analysisOf(log).steps[1].miss).toMatchObject({ cause: 'ttl-expired', costUsd: 0 });
    expect(totalUsd(analysisOf(log, { model: 'claude-opus-5' }).steps[1].cost)).toBe(0);
  });

  test.each([
    [['cyber', 'cyber'], 0.2],
    [['bio', 'cyber'], 1.2],
    [['cyber', 'bio'], 0.7],
  ])('attempts declined for %j are each charged by their own category', (categories, usd) => {
    const iterations = [
      usage({ type: 'message', model: 'claude-fable-5' }),
      usage({ type: 'message', model: 'claude-opus-5' }),
      usage({ type: 'fallback_message', model: 'claude-sonnet-5' }),
    ];
    const content = categories.map((category) => ({ type: 'fallback', trigger: { type: 'refusal', category } }));
    expect(usdOf(at(0, ask('claude-fable-5'), { content, usage: usage({ iterations }) }))).toBeCloseTo(usd, 9);
  });
});
