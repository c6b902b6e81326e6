import type { Step } from '../stepper/step';
import { cachedTokens } from '../transcript';
import { countOf, formatCount } from '../wording';

/** Requests that cached nothing, because their prefix is shorter than the model caches. */
export interface UnderMinimum {
  readonly headline: string;
  readonly text: string;
  /** Of all tokens, since small calls may outnumber those that make the bill. */
  readonly share: number;
}

export function underMinimumOf(steps: readonly Step[]): UnderMinimum | undefined {
  const prefixTokensOf = ({ layout }: Step): number => layout.breakpoints.at(-1)?.slot.endTokens ?? layout.totalTokens;
  const short = steps.filter(
    (step) => step.usage && cachedTokens(step.usage) === 0 && prefixTokensOf(step) < (step.model.minimumTokens ?? 0),
  );
  if (short.length === 0) return undefined;
  const longest = short.reduce((most, step) => (prefixTokensOf(step) > prefixTokensOf(most) ? step : most));
  const minimum = `the minimum of ${formatCount(longest.model.minimumTokens ?? 0)} tokens on ${longest.model.name}`;
  return {
    headline: `No saving was found: the prefix is under ${minimum}.`,
    text: `${countOf(short.length, 'request')} cached nothing, with a prefix of at most ${countOf(prefixTokensOf(longest), 'token')}. Caching starts at ${minimum}.`,
    share: tokensOf(short) / tokensOf(steps),
  };
}

function tokensOf(steps: readonly Step[]): number {
  return steps.reduce((sum, { layout }) => sum + layout.totalTokens, 0);
}
