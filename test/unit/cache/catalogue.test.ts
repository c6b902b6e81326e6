// The catalogue, held against lists that others keep.
import { readFileSync } from 'node:fs';
import { calcPrice } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { Catalogue, KNOWN_MODELS } from '../../../src/core/providers/catalogue';
import { termsOfTier } from '../../../src/core/providers/service-tier';
import { costOf, totalUsd } from '../../../src/core/stepper/bill';
import { NO_USAGE } from '../../../src/core/transcript';

const catalogue = new Catalogue();
const usdOf = (id: string, usage, terms = {}, from = catalogue) =>
  totalUsd(costOf(from.resolve(id), { ...NO_USAGE, ...usage }, terms));

test('prices agree with genai-prices', () => {
  const timestamp = new Date('2026-12-15');
  const usage = { input: 1000, cacheRead: 30_000, output: 700 };
  const pairs = KNOWN_MODELS.flatMap(({ id, price }) => {
    const providerId = catalogue.resolve(id).vendor;
    const theirs = calcPrice({ input_tokens: 31_000, cache_read_tokens: 30_000, output_tokens: 700 }, id, {
      providerId,
      timestamp,
    });
    // It matches by prefix, so it takes a model that it lacks for an older one.
    const isSame = theirs && catalogue.resolve(theirs.model.id).id === id;
    return isSame && price
      ? [[id, usdOf(id, usage, { timeMs: timestamp.getTime() })!, theirs.total_price] as const]
      : [];
  });
  expect(pairs.length).toBeGreaterThan(30);
  expect(pairs.filter(([, ours, theirs]) => Math.abs(ours - theirs) > 1e-9)).toEqual([]);
});

function idsIn(file: string, type: string): string[] {
  const union = new RegExp(`export type ${type} = .*`).exec(readFileSync(`node_modules/${file}`, 'utf8'))![0];
  return [...union.matchAll(/'([^']+)'/g)].map(([, id]) => id);
}

test("every model in Anthropic's SDK is listed", () => {
  const ids = idsIn('@anthropic-ai/sdk/resources/messages/messages.d.ts', 'Model');
  expect(ids.length).toBeGreaterThan(10);
  expect(ids.filter((id) => !catalogue.resolve(id).isListed)).toEqual([]);
});

test("every text model in OpenAI's SDK from GPT-4.1 on is listed, but for those with no known price", () => {
  const ids = ['ChatModel', 'ResponsesModel'].flatMap((type) => idsIn('openai/resources/shared.d.ts', type));
  const current = ids.filter((id) => /^gpt-(4\.1|[5-9])/.test(id) && !/-pro|chat-latest/.test(id));
  expect(current.filter((id) => !catalogue.resolve(id).isListed)).toEqual(['gpt-5.1-mini']);
});

test('a request without a time is priced as of today', () => {
  const usdOn = (day: string) => usdOf('gemini-3.8-flash', { input: 1e6 }, {}, new Catalogue({}, Date.parse(day)));
  expect([usdOn('2026-12-31'), usdOn('2027-01-01')]).toEqual([0.75, 1.5]);
});

test.each([
  ['gpt-6.1-sol', 'fast', 20],
  ['gpt-6.1-sol', 'ultrafast', 60],
  ['gpt-5.5', 'priority', 75],
  ['gemini-3.5-flash', 'ON_DEMAND_FLEX', 4.5],
  ['global.openai.gpt-6.1-sol', 'default', 10],
  ['openai.gpt-6.1-sol', 'default', 11],
])('a million tokens from %s on the tier %s cost $%d', (id, tier, usd) => {
  expect(usdOf(id, { output: 1e6 }, termsOfTier(tier))).toBeCloseTo(usd);
});
