import { describe, expect, test } from 'vitest';
import { imageTokens } from '../../../src/core/providers/anthropic/counting/media';
import { Catalogue, KNOWN_MODELS } from '../../../src/core/providers/catalogue';
import { slotsOf } from '../../../src/core/providers/layout';
import { costOf, sumCosts } from '../../../src/core/stepper/bill';
import { NO_USAGE } from '../../../src/core/transcript';
import { analysisOf, body, chat, user } from '../support/requests';

const catalogue = new Catalogue();
const MILLION = 1_000_000;

test.each([
  ['claude-sonnet-4-5', 'anthropic'],
  ['anthropic/Claude-Sonnet-4.5', 'anthropic'],
  ['litellm_proxy/anthropic/claude-sonnet-4-5-20250929[1m]', 'anthropic'],
  ['global.anthropic.claude-sonnet-4-5-20250929-v1:0', 'bedrock'],
  ['arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'bedrock'],
  ['claude-sonnet-4-5@20250929', 'vertex'],
])('%s is Sonnet 4.5 on %s', (id, platform) =>
  expect(catalogue.resolve(id)).toMatchObject({ name: 'Sonnet 4.5', platform }),
);

test.each([
  ['anthropic/claude-sonnet-4', 'Sonnet 4'],
  ['anthropic/claude-opus-4', 'Opus 4'],
  ['anthropic/claude-3.7-sonnet:thinking', 'Sonnet 3.7'],
  ['anthropic/claude-3.5-haiku', 'Haiku 3.5'],
  ['anthropic/claude-3.5-sonnet-20240620', 'Sonnet 3.5 (June 2024)'],
  ['anthropic/claude-4-sonnet-20250522', 'Sonnet 4'],
  ['anthropic/claude-4.5-sonnet-20250929', 'Sonnet 4.5'],
  ['anthropic/claude-4.6-opus-20260205', 'Opus 4.6'],
  ['claude-opus-4-8@default', 'Opus 4.8'],
  ['claude-3-5-sonnet-v2@20241022', 'Sonnet 3.5 (October 2024)'],
  ['arn:aws:bedrock:us-east-1::foundation-model/anthropic.claude-sonnet-4-20250514-v1:0:200k', 'Sonnet 4'],
])('%s is %s', (id, name) => expect(catalogue.resolve(id)).toMatchObject({ name, isListed: true }));

test.each([
  ['eu.anthropic.claude-sonnet-4-6', true],
  ['global.anthropic.claude-sonnet-4-6', false],
  ['anthropic.claude-sonnet-4-6', false],
  ['projects/p/locations/eu/publishers/anthropic/models/claude-sonnet-4-6', true],
  ['projects/p/locations/global/publishers/anthropic/models/claude-sonnet-4-6', false],
])('%s is regional: %s', (id, isRegional) => expect(catalogue.resolve(id).isRegional).toBe(isRegional));

test.each([
  ['claude-opus-5-6', 'Opus 5.6', 4, 0.2],
  ['claude-sonnet-5-6', 'Sonnet 5.6', 2, 0.1],
])('%s has a price, and an assumed minimum until the user gives one', (id, name, input, cacheRead) => {
  expect(catalogue.resolve(id)).toMatchObject({
    price: { input, cacheRead },
    minimumTokens: 512,
    assumption: `The cache minimum of ${name} is not known, so 512 tokens is assumed.`,
  });
  expect(new Catalogue({ models: { [id]: { minimumTokens: 1024 } } }).resolve(id)).toMatchObject({
    minimumTokens: 1024,
    assumption: undefined,
  });
});

test.each([
  ['claude-sonnet-5', 'adaptive', 'disabled'],
  ['claude-opus-5', 'adaptive', 'disabled'],
  ['claude-haiku-5-5', 'adaptive', 'disabled'],
  ['claude-opus-4-8', 'disabled', 'adaptive'],
  ['claude-sonnet-4-6', 'disabled', 'adaptive'],
])('on %s, spelling out %s thinking keeps the cache, and %s loses it', (model, same, other) => {
  const missAfter = (type: string) =>
    analysisOf([chat(2, { model }), chat(3, { model, thinking: { type } })]).steps[1].miss?.cause;
  expect([missAfter(same), missAfter(other)]).toEqual([undefined, 'thinking-changed']);
});

test('an id is never matched by its prefix: an unknown model has a family, and no price or minimum', () => {
  expect(catalogue.resolve('claude-opus-5-9')).toMatchObject({
    vendor: 'anthropic',
    isListed: false,
    family: 'new',
    price: null,
    minimumTokens: null,
    assumption: expect.stringContaining('not in the catalogue'),
  });
});

test('an override supplies what is not known', () => {
  const price = { input: 1, output: 2, cacheWrite5m: 3, cacheWrite1h: 4, cacheRead: 5 };
  expect(new Catalogue({ models: { house: { price, minimumTokens: 64 } } }).resolve('house')).toMatchObject({
    price,
    minimumTokens: 64,
    vendor: 'anthropic',
    isListed: false,
  });
});

test('every id and alias is in the catalogue once', () => {
  const ids = KNOWN_MODELS.flatMap(({ id, aliases }) => [id, ...aliases]);
  expect(new Set(ids).size).toBe(ids.length);
});

describe('prices', () => {
  const usd = (id: string, usage, terms?) => costOf(catalogue.resolve(id), { ...NO_USAGE, ...usage }, terms);

  test('each kind of token has its own', () => {
    const usage = {
      input: MILLION / 100,
      cacheWrite5m: MILLION / 100,
      cacheWrite1h: MILLION / 100,
      cacheRead: MILLION / 10,
      output: MILLION / 100,
    };
    expect(usd('claude-haiku-4-5', usage)).toMatchObject({ uncached: 0.01, write: 0.0325, read: 0.01, output: 0.05 });
  });

  test('a batch is half, and a regional endpoint a tenth more', () => {
    const usage = { input: 100_000 };
    expect(usd('claude-haiku-4-5', usage, { isBatch: true })!.input).toBeCloseTo(0.05, 9);
    expect(usd('us.anthropic.claude-haiku-4-5-20251001-v1:0', usage)!.input).toBeCloseTo(0.11, 9);
  });

  test('past a tier, cached tokens included, the whole request is dearer', () => {
    const {
      id,
      priceTiers: [{ abovePromptTokens, price }],
      price: base,
    } = KNOWN_MODELS.find(({ priceTiers }) => priceTiers.length > 0)!;
    const uncachedAt = (cacheRead: number) => usd(id, { input: 1000, cacheRead })!.uncached * 1000;
    expect([uncachedAt(abovePromptTokens - 1000), uncachedAt(abovePromptTokens)]).toEqual([
      expect.closeTo(base!.input, 9),
      expect.closeTo(price.input, 9),
    ]);
  });

  test('a total with an unknown part is unknown', () =>
    expect(sumCosts([usd('claude-haiku-4-5', {}), usd('claude-opus-5-9', {})])).toBeNull());
});

describe('images', () => {
  test.each([
    [200, 200, 64, 64],
    [1000, 1000, 1296, 1296],
    [1920, 1080, 1560, 2691],
    [3840, 2160, 1560, 4784],
  ])('%i by %i is %i patches on the old family and %i on the new', (width, height, old, current) => {
    expect([imageTokens(width, height, 'old'), imageTokens(width, height, 'new')]).toEqual([old, current]);
  });

  test('the size comes from the header, and is a labelled guess without one', () => {
    const header = Buffer.from('89504e470d0a1a0a0000000d49484452000000c8000000c80806000000', 'hex').toString('base64');
    const slotOf = (source) =>
      slotsOf(analysisOf(body({ messages: [user('See', { type: 'image', source })] })).steps[0].layout)[1];
    expect(slotOf({ type: 'base64', data: header })).toMatchObject({ tokens: 67, caveat: undefined });
    expect(slotOf({ type: 'url', url: 'https://example.com/a.png' }).caveat).toContain('assumed');
  });
});
