import { describe, expect, test } from 'vitest';
import { imageTokens } from '../../../src/core/providers/anthropic/counting/media';
import { Catalogue, KNOWN_MODELS } from '../../../src/core/providers/catalogue';
import { slotsOf } from '../../../src/core/providers/layout';
import { costOf, sumCosts } from '../../../src/core/traffic/bill';
import { NO_USAGE } from '../../../src/core/transcript';
import { analysisOf, body, user } from '../support/requests';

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

test('an id is never matched by its prefix: an unknown model has a family, and no price or minimum', () => {
  expect(catalogue.resolve('claude-opus-5-6')).toMatchObject({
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
    expect(sumCosts([usd('claude-haiku-4-5', {}), usd('claude-opus-5-6', {})])).toBeNull());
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
      slotsOf(analysisOf(body({ messages: [user('See', { type: 'image', source })] })).requests[0].layout)[1];
    expect(slotOf({ type: 'base64', data: header })).toMatchObject({ tokens: 67, caveat: undefined });
    expect(slotOf({ type: 'url', url: 'https://example.com/a.png' }).caveat).toContain('assumed');
  });
});
