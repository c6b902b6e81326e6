// A long text that some conversations of a template have and others lack. It is a tenant's, or the rules of one of
// two prompts that open alike. Nothing tells those apart, and either is sent as steadily as fixed text.
import { groupBy } from '../group-by';
import type { Variant } from './baseline-file';
import type { Observed } from './observed';
import { fixedKeysOf, type Line, sumOf } from './outline';
import { LEAST_GROUP_TOKENS } from './samples';

const MOST_VARIANTS = 12;
const KEPT_SENTENCES = 8;

/** The first request of a conversation, with its system prompt. */
export interface Opening {
  readonly lines: readonly Line[];
  readonly request: Observed;
}

/** A variant of this run. */
export interface HeldVariant {
  readonly variant: Variant;
  readonly sentences: ReadonlySet<string>;
  readonly example: Observed;
}

/** Each is all the lines that the very same conversations hold. The longest first. */
export function variantsOf(openings: readonly Opening[]): HeldVariant[] {
  const fixed = fixedKeysOf(openings.map(({ lines }) => lines));
  const held = openings.map(({ lines }) => new Set(lines.map(({ key }) => key)));
  const holdersOf = ({ key }: Line): Opening[] => openings.filter((_, index) => held[index]?.has(key));
  const changing = openings.flatMap(({ lines }) => lines).filter(({ key }) => !fixed.has(key));
  const byHolders = groupBy(new Map(changing.map((line) => [line.key, line])).values(), ({ key }) =>
    held.map((keys) => Number(keys.has(key))).join(''),
  );
  const variants = [...byHolders.values()].flatMap((own): HeldVariant[] => {
    const [holders, keys] = [holdersOf(own[0]), new Set(own.map(({ key }) => key))];
    const [first] = holders;
    if (!first || holders.length < 2) return [];
    const tokensIn = ({ lines }: Opening, isOwn: boolean): number =>
      Math.round(sumOf(lines.filter(({ key }) => !fixed.has(key) && keys.has(key) === isOwn)));
    const [tokens, others] = [tokensIn(first, true), holders.map((holder) => tokensIn(holder, false))];
    const [leastOtherTokens, mostOtherTokens] = [Math.min(...others), Math.max(...others)];
    // Two conversations may retrieve the same passage by chance, among others that differ.
    if (tokens < Math.max(LEAST_GROUP_TOKENS, holders.length === 2 ? mostOtherTokens : 0)) return [];
    const sentences = new Set(own.flatMap((line) => line.sentences));
    const variant = {
      sentences: [...sentences].sort().slice(0, KEPT_SENTENCES),
      tokens,
      leastOtherTokens,
      mostOtherTokens,
    };
    return [{ variant, sentences, example: first.request }];
  });
  return variants.sort((a, b) => b.variant.tokens - a.variant.tokens).slice(0, MOST_VARIANTS);
}

/** What each variant that both runs have has grown by. */
export function growthsOf(
  current: readonly HeldVariant[],
  baseline: readonly Variant[],
): { from: number; added: number; example: Observed }[] {
  return current.flatMap(({ variant, sentences, example }) => {
    const [before, other] = baseline.filter(
      (earlier) => earlier.sentences.filter((key) => sentences.has(key)).length * 2 > earlier.sentences.length,
    );
    // In a few tests, a tenant may go with one prompt alone. Their texts are then one variant.
    if (!before || other) return [];
    // Other tests have other words in common, and then that much less differs between them.
    const steadied = Math.min(
      before.leastOtherTokens - variant.leastOtherTokens,
      before.mostOtherTokens - variant.mostOtherTokens,
    );
    return { from: before.tokens, added: variant.tokens - before.tokens - Math.max(0, steadied), example };
  });
}
