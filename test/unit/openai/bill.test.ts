import { expect, test } from 'vitest';
import { Catalogue } from '../../../src/core/providers/catalogue';
import { costOf, totalUsd } from '../../../src/core/stepper/bill';
import { NO_USAGE, promptTokens } from '../../../src/core/transcript';
import { countO200k } from '../../../src/node/o200k';
import { responses, says } from '../support/openai';
import { analysisOf, at, body, user } from '../support/requests';

const perMillion = (id: string, field: string, tokens = 100_000, terms = {}) =>
  (totalUsd(costOf(new Catalogue().resolve(id), { ...NO_USAGE, [field]: tokens }, terms))! * 1e6) / tokens;

test.each([
  ['gpt-5.6', 'cacheWrite1h', 100_000, {}, 10],
  ['openai/gpt-4o-2024-08-06', 'cacheRead', 100_000, {}, 1.25],
  ['gpt-5.6-sol', 'input', 100_000, { timeMs: Date.parse('2026-08-01') }, 5],
  ['gpt-5.4', 'input', 272_001, {}, 5],
  ['gpt-5.4-mini', 'input', 272_001, {}, 0.75],
  ['gpt-5.4', 'input', 100_000, { isFast: true, isRegional: true }, 5.5],
  ['gpt-5.2', 'input', 100_000, { isBatch: true, isRegional: true }, 0.875],
  ['models/gemini-2.5-pro', 'input', 200_001, {}, 2.5],
  ['gemini-3.8-flash', 'input', 100_000, {}, 0.75],
  ['gemini-3.8-flash', 'input', 100_000, { timeMs: Date.parse('2027-01-02') }, 1.5],
])('%s: %s of %i tokens under %j costs %d a million', (id, field, tokens, terms, usd) => {
  expect(perMillion(id, field, tokens, terms)).toBeCloseTo(usd);
});

test.each(['gpt-5-pro', 'gpt-4o-2024-05-13', 'gpt-oss-120b', 'gemini-9-flash'])('%s gets no price', (id) => {
  expect(new Catalogue().resolve(id).price).toBeNull();
});

const details = { cached_tokens: 500, cache_write_tokens: 300, cache_write_tokens_details: { ttl_12h_tokens: 200 } };
const codexUsage = { input_tokens: 1000, cached_input_tokens: 500, cache_write_input_tokens: 300, output_tokens: 9 };
const usageMetadata = {
  promptTokenCount: 900,
  toolUsePromptTokenCount: 100,
  cachedContentTokenCount: 500,
  candidatesTokenCount: 4,
  thoughtsTokenCount: 5,
};
const codexLog = [
  { type: 'response_item', payload: says('user', 'Hi') },
  {
    type: 'event_msg',
    payload: { type: 'token_count', info: { total_token_usage: codexUsage, last_token_usage: codexUsage } },
  },
]
  .map((line) => JSON.stringify(line))
  .join('\n');

test.each([
  [
    'Responses',
    [at(0, responses('Hi'), { usage: { input_tokens: 1000, input_tokens_details: details, output_tokens: 9 } })],
    [200, 100, 200],
  ],
  ['Codex', codexLog, [200, 300, 0]],
  ['Gemini', [at(0, { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] }, { usageMetadata })], [500, 0, 0]],
])('the usage of %s is split into parts that add up', (_, log, [input, cacheWrite5m, cacheWrite1h]) => {
  expect(analysisOf(log).steps[0].recorded).toEqual({ input, cacheWrite5m, cacheWrite1h, cacheRead: 500, output: 9 });
});

test('a conversation that changes vendor is priced call by call', () => {
  const usage = { input_tokens: 1000, output_tokens: 0 };
  const { steps } = analysisOf([
    at(0, body({ model: 'claude-haiku-4-5', messages: [user('Hi')] }), { usage }),
    at(1, responses('Hi'), { usage, service_tier: 'priority' }),
  ]);
  expect(steps.map(({ cost }) => totalUsd(cost))).toEqual([0.001, 0.004]);
});

test('each API and generation has its own frame around the tools', () => {
  const definition = { name: 'f', parameters: { type: 'object' } };
  const sizeOf = (sent) => promptTokens(analysisOf(sent).steps[0].predicted!);
  const chat = (model: string) => ({
    model,
    messages: [says('user', 'Hi')],
    tools: [{ type: 'function', function: definition }],
  });
  // "type f = () => any;" is six words.
  expect(
    [chat('gpt-4o'), chat('gpt-5'), responses('Hi', { tools: [{ type: 'function', ...definition }] })].map(sizeOf),
  ).toEqual([29, 110, 28]);
});

test("the tokenizer takes a special token's name as text, and a long unbroken run", () => {
  expect(countO200k('Hello, world')).toBe(3);
  expect(countO200k('<|endoftext|>')).toBeGreaterThan(1);
  expect(countO200k('a'.repeat(400_000))).toBe(50_000);
});
