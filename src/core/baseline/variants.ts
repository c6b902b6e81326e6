// A long text that some conversations of a template have and others lack. It is a tenant's, or the rules of one of
// two prompts that open alike. Nothing tells those apart, and either is sent as steadily as fixed text.
import { groupBy } from '../group-by';
import type { Variant } from './baseline-file';
import type { Observed } from './observed';
import { fixedKeysOf, type Line, sumOf } from './outline';
import { LEAST_GROUP_TOKENS } from './samples';

const MOST_VARIANTS = 8;
const KEPT_SENTENCES = 8;

/** The first request of a conversation, with its system prompt. */
export interface Opening {
  readonly lines: readonly Line[];
  readonly request: Observed;
}

export function variantsOf(openings: readonly Opening[]): Variant[] {
  const held = openings.map(({ lines }) => new Set(lines.map(({ key }) => key)));
  const lines = new Map(openings.flatMap((opening) => opening.lines.map((line) => [line.key, line])));
  const byHolders = groupBy(lines.values(), ({ key }) => held.map((keys) => Number(keys.has(key))).join(''));
  const variants = [...byHolders].flatMap(([flags, own]) => {
    const holders = openings.filter((_, index) => flags[index] === '1');
    if (holders.length < 2 || holders.length === openings.length) return [];
    const sizes = sizesOf(holders);
    // Two conversations may retrieve the same passage by chance, among others that differ.
    if (sumOf(own) < Math.max(LEAST_GROUP_TOKENS, sizes.mostTokens - sizes.sharedTokens)) return [];
    const sentences = [...new Set(own.flatMap((line) => line.sentences))].sort().slice(0, KEPT_SENTENCES);
    return { sentences, ...sizes };
  });
  return variants.sort((a, b) => b.sharedTokens - a.sharedTokens).slice(0, MOST_VARIANTS);
}

/** Undefined unless it is a variant in these conversations too. If all have it, it is judged as their fixed text. */
export function growthOf(
  variant: Variant,
  openings: readonly Opening[],
): { tokens: number; example: Observed } | undefined {
  const holders = openings.filter(({ lines }) => {
    const sentences = new Set(lines.flatMap((line) => line.sentences));
    return variant.sentences.filter((key) => sentences.has(key)).length * 2 > variant.sentences.length;
  });
  const [first, second] = holders;
  if (!first || !second || holders.length === openings.length) return undefined;
  const sizes = sizesOf(holders);
  // Other tests have other words in common, so the prompts must have grown too.
  const added = (['sharedTokens', 'leastTokens', 'mostTokens'] as const).map((key) => sizes[key] - variant[key]);
  return { tokens: Math.min(...added), example: first.request };
}

function sizesOf(holders: readonly Opening[]): Omit<Variant, 'sentences'> {
  const prompts = holders.map(({ lines }) => lines);
  const [shared, totals] = [fixedKeysOf(prompts), prompts.map(sumOf)];
  return {
    sharedTokens: Math.round(Math.min(...prompts.map((lines) => sumOf(lines.filter(({ key }) => shared.has(key)))))),
    leastTokens: Math.round(Math.min(...totals)),
    mostTokens: Math.round(Math.max(...totals)),
  };
}
