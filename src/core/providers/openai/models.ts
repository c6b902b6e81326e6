import { pricesOf, type Rates } from '../list-price';
import type { BriefFacts, ModelFacts, ModelList } from '../model';

const MINIMUM_TOKENS = 1024;
const LONG_PROMPT_TOKENS = 272_000;
const WRITE_FACTORS = [1.25, 2.5] as const;

/** With the day on which its price last changed, and the price until then. */
type Row = readonly [id: string, rates: Rates, earlier?: readonly [until: string, rates: Rates]];

// From https://developers.openai.com/api/docs/pricing, on the date of the catalogue, or second-hand from pi and genai-prices.
const ROWS: readonly Row[] = [
  ['gpt-6.3-astra', [8, 0.4, 40]],
  ['gpt-6.2-astra', [8, 0.4, 40]],
  ['gpt-6.2-sol', [2, 0.1, 10]],
  ['gpt-6.1-sol', [2, 0.1, 10]],
  ['gpt-6.1-terra', [1, 0.05, 5]],
  ['gpt-6-astra', [10, 1, 50]],
  ['gpt-6-sol', [2, 0.2, 10]],
  ['gpt-6-luna', [0.1, 0.01, 0.5]],
  ['gpt-5.6-sol', [4, 0.4, 20], ['2026-08-21', [5, 0.5, 30]]],
  ['gpt-5.6-terra', [2, 0.2, 12], ['2026-07-30', [2.5, 0.25, 15]]],
  ['gpt-5.6-luna', [0.2, 0.02, 1.2], ['2026-07-30', [1, 0.1, 6]]],
  ['gpt-5.5', [5, 0.5, 30]],
  ['gpt-5.4', [2.5, 0.25, 15]],
  ['gpt-5.4-mini', [0.75, 0.075, 4.5]],
  ['gpt-5.4-nano', [0.2, 0.02, 1.25]],
  ['gpt-5.3-codex', [1.75, 0.175, 14]],
  ['gpt-5.2-codex', [1.75, 0.175, 14]],
  ['gpt-5.2', [1.75, 0.175, 14]],
  ['gpt-5.1', [1.25, 0.125, 10]],
  ['gpt-5.1-codex', [1.25, 0.125, 10]],
  ['gpt-5.1-codex-max', [1.25, 0.125, 10]],
  ['gpt-5.1-codex-mini', [0.25, 0.025, 2]],
  ['gpt-5-codex', [1.25, 0.125, 10]],
  ['gpt-5', [1.25, 0.125, 10]],
  ['gpt-5-mini', [0.25, 0.025, 2]],
  ['gpt-5-nano', [0.05, 0.005, 0.4]],
  ['gpt-4.1', [2, 0.5, 8]],
  ['gpt-4.1-mini', [0.4, 0.1, 1.6]],
  ['gpt-4.1-nano', [0.1, 0.025, 0.4]],
  ['o3', [2, 0.5, 8], ['2025-06-10', [10, 2.5, 40]]],
  ['o4-mini', [1.1, 0.275, 4.4]],
  ['gpt-4o', [2.5, 1.25, 10]],
  ['gpt-4o-mini', [0.15, 0.075, 0.6]],
];

/** Replies to `gpt-5.6` name this model. */
const ALIASES: Readonly<Record<string, readonly string[]>> = { 'gpt-5.6-sol': ['gpt-5.6'] };

/** GPT-4 and earlier have another tokenizer and no cache, and `gpt-oss` runs elsewhere. Plain `gpt` stands for an unnamed model. */
const NAME = /^(?:gpt-(4o|4\.\d|[5-9](?:\.\d+)?)(?:-|$)|o\d(?:-|$)|codex-|gpt$)/;

/** The first snapshot of GPT-4o has a price of its own. */
const SNAPSHOT = /-(?!2024-05-13)\d{4}-\d\d-\d\d$/;

/** From GPT-5.6 on, the rules fix the bill. */
export function hasBreakpoints({ generation }: Pick<ModelFacts, 'generation'>): boolean {
  return generation >= 5.6;
}

function guess(id: string): BriefFacts | undefined {
  const match = NAME.exec(id);
  // The o-series frames its messages as GPT-5 does.
  const generation = Number.parseFloat(match?.[1] ?? '5');
  return match
    ? { id, name: id, generation, minimumTokens: MINIMUM_TOKENS, isFramingMeasured: id !== 'gpt' }
    : undefined;
}

function factsOf([id, rates, earlier]: Row): BriefFacts {
  const facts = guess(id) as BriefFacts;
  const hasTier = facts.generation >= 5.4 && !/mini|nano/.test(id);
  const pricesAt = (own: Rates): ReturnType<typeof pricesOf> =>
    pricesOf(own, hasTier ? LONG_PROMPT_TOKENS : undefined, hasBreakpoints(facts) ? WRITE_FACTORS : undefined);
  return {
    ...facts,
    name: id.replace(/^gpt-([^-]+)-?/, 'GPT-$1 ').trim(),
    aliases: ALIASES[id] ?? [],
    ...(id === 'gpt-5.5' && { priorityFactor: 2.5 }),
    ...pricesAt(rates),
    earlierPrices: earlier ? [{ until: earlier[0], ...pricesAt(earlier[1]) }] : [],
  };
}

export const OPENAI_MODELS: ModelList = {
  vendor: 'openai',
  models: ROWS.map(factsOf),
  unnamedId: 'gpt',
  withoutSnapshot: (id) => id.replace(SNAPSHOT, ''),
  guess,
  caveatOf: (model) =>
    hasBreakpoints(model)
      ? undefined
      : `${model.name} promises no cache hit. Where usage is simulated, it reads at most what is shown, and may cost more.`,
};
