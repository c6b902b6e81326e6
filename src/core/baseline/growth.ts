// Fixed text that has grown since the baseline.
import { countOf, formatCount, formatUsd } from '../wording';
import { addedText, paidForText } from './added-cost';
import type { PartSize, Profile } from './baseline-file';
import { type Regression, type Pair, LEAST_TOKENS, LEAST_RISE, PARTS, PART_KEYS, ACCEPT, usdFor1000 } from './pair';
import { growthsOf } from './variants';

function changingTokensOf({ mostTokens, fixedTokens }: PartSize): number {
  return mostTokens - fixedTokens;
}

/** Whether much of what told the baseline's groups apart tells none apart in this run. */
function hasFewerGroups({ now, before }: Pair): boolean {
  const ownTokensOf = ({ sharing: { group, marked } }: Profile): number =>
    group ? group.fixedTokens - marked.fixedTokens : 0;
  return ownTokensOf(now) * LEAST_RISE < ownTokensOf(before);
}

export function growth(pair: Pair): Regression[] {
  const ofAll = fixedGrowth(pair);
  return ofAll.length > 0 ? ofAll : variantGrowth(pair);
}

function variantGrowth({ now, before, variants, tolerance }: Pair): Regression[] {
  const headTokens = before.sharing.marked.fixedTokens;
  // Text may move from what all share to what some do.
  const movedTokens = Math.max(0, headTokens - now.sharing.marked.fixedTokens);
  const [most] = growthsOf(variants, before.variants)
    .filter(({ from, added }) => added - movedTokens > Math.max(LEAST_TOKENS, (headTokens + from) * tolerance))
    .sort((a, b) => b.added - a.added);
  if (!most) return [];
  const { from, added, example } = most;
  const rateUsd = usdFor1000({ requests: [example] }, added, 'cacheRead');
  const text = `A text that some of its conversations share in the system prompt grew from ${formatCount(from)} to ${countOf(from + added, 'token')}. That adds at least ${formatUsd(rateUsd)} to 1,000 of their requests.`;
  return [{ cause: 'system-grew', text, remedy: ACCEPT, example }];
}

function fixedGrowth(pair: Pair): Regression[] {
  const { now, before, requests, tolerance } = pair;
  const parts = PART_KEYS.flatMap((part) => {
    const [size, earlier] = [now.sizes[part], before.sizes[part]];
    if (!size || !earlier) return [];
    // With fewer tests or fewer groups, text that used to vary may look fixed. Then that much less varies.
    const isNarrower = size.variety < earlier.variety || (part !== 'message' && hasFewerGroups(pair));
    const steadied = Math.max(
      isNarrower ? changingTokensOf(earlier) - changingTokensOf(size) : 0,
      part === 'system' ? pair.steadiedTokens : 0,
    );
    // With more groups, text that looked fixed may vary. Then that much more does.
    const widened = part === 'system' ? Math.max(0, changingTokensOf(size) - changingTokensOf(earlier)) : 0;
    const least = earlier.fixedTokens - Math.min(widened, pair.blocks.goneTokens);
    const grown = part === 'system' ? Math.max(0, pair.blocks.grownTokens) : 0;
    const from = Math.max(least, Math.min(size.fixedTokens - grown, least + steadied));
    return { part, from, added: size.fixedTokens - from };
  });
  const sumOf = (key: 'from' | 'added'): number => parts.reduce((sum, each) => sum + each[key], 0);
  // The whole counts, since text may move from one part to another.
  if (sumOf('added') <= Math.max(LEAST_TOKENS, sumOf('from') * tolerance)) return [];
  return parts
    .filter(({ added }) => added * parts.length >= sumOf('added'))
    .map(({ part, from, added }) => {
      const isCached = now.cachedTokens > before.cachedTokens;
      const rateUsd = usdFor1000(pair, added, isCached ? 'cacheRead' : 'input');
      const rate = `${formatUsd(rateUsd)} to 1,000 requests`;
      const rest = isCached ? `, with its cache writes, and ${rate} that only read it` : `, and ${rate}`;
      const earlierParts = PART_KEYS.slice(0, PART_KEYS.indexOf(part));
      const startTokens = earlierParts.reduce((sum, each) => sum + (now.sizes[each]?.fixedTokens ?? 0), 0);
      const paid = paidForText(requests, added, startTokens + (from + added) / 2);
      const text = `The fixed text of the ${PARTS[part]} grew from ${formatCount(from)} to ${countOf(from + added, 'token')}.${addedText(paid, rest)}`;
      return { cause: `${part}-grew`, text, remedy: ACCEPT, example: requests[0] };
    });
}
