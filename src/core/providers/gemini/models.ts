import { pricesOf, type Rates } from '../list-price';
import type { BriefFacts, ModelList } from '../model';

/** Stands for the model of a body that names it only in the URL. */
export const UNNAMED_GEMINI = 'gemini';

const LONG_PROMPT_TOKENS = 200_000;

/** With the day on which its price changed or will change, and the price until then. */
type Row = readonly [ids: readonly string[], rates: Rates, earlier?: readonly [until: string, rates: Rates]];

// From https://ai.google.dev/gemini-api/docs/pricing, on the date of the catalogue, or second-hand from pi and genai-prices.
const ROWS: readonly Row[] = [
  [
    ['4-carbon', '4-argon'],
    [4, 0.2, 20],
    ['2026-12-01', [2, 0.1, 10]],
  ],
  [['4-neon'], [3, 0.15, 15]],
  [['4-hydrogen'], [1.5, 0.075, 7.5]],
  [
    ['3.8-flash', '3.7-flash', '3.6-flash'],
    [1.5, 0.15, 7.5],
    ['2027-01-01', [0.75, 0.075, 3.75]],
  ],
  [['3.5-flash'], [1.5, 0.15, 9]],
  [['3.5-flash-lite'], [0.3, 0.03, 2.5]],
  [
    ['3.1-pro-preview', '3.1-pro-preview-customtools', '3-pro-preview'],
    [2, 0.2, 12],
  ],
  [['3.1-flash-lite'], [0.25, 0.025, 1.5]],
  [['3-flash-preview'], [0.5, 0.05, 3]],
  [['2.5-pro'], [1.25, 0.125, 10]],
  [['2.5-flash'], [0.3, 0.03, 2.5]],
  [['2.5-flash-lite'], [0.1, 0.01, 0.4]],
];

/** Before 2.5 there is no implicit cache. */
function guess(id: string): BriefFacts | undefined {
  const match = /^gemini(?:-(\d(?:\.\d+)?))?(?:-|$)/.exec(id);
  const generation = Number(match?.[1] ?? 3);
  return match && generation >= 2.5
    ? { id, name: id === UNNAMED_GEMINI ? 'Gemini' : id, generation, minimumTokens: generation < 3 ? 2048 : 4096 }
    : undefined;
}

function factsOf([ids, rates, earlier]: Row): BriefFacts[] {
  return ids.map((id) => {
    const longPromptTokens = id.includes('pro') ? LONG_PROMPT_TOKENS : undefined;
    return {
      ...(guess(`gemini-${id}`) as BriefFacts),
      name: `Gemini ${id.replace(/-(\w)/g, (_, letter: string) => ` ${letter.toUpperCase()}`)}`,
      ...pricesOf(rates, longPromptTokens),
      earlierPrices: earlier ? [{ until: earlier[0], ...pricesOf(earlier[1], longPromptTokens) }] : [],
    };
  });
}

export const GEMINI_MODELS: ModelList = {
  vendor: 'google',
  models: ROWS.flatMap(factsOf),
  unnamedId: UNNAMED_GEMINI,
  withoutSnapshot: (id) => id,
  guess,
  caveatOf: ({ name }) =>
    `${name} promises no cache hit, and its tokens are estimated. Where usage is simulated, it reads at most what is shown, and may cost more.`,
};
