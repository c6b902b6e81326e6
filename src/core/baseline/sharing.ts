// How much of its fixed text a new conversation can read from another's cache. It follows from where the breakpoints
// stand and what changes before them, so it does not depend on how many tests there are, or how long.
import { groupBy } from '../group-by';
import { type Layout, meetsMinimum } from '../providers/layout';
import { partingOf } from '../stepper/judge/divergence';
import type { Profile, Reach } from './baseline-file';
import { commonHeadTokens, typicalOf } from './fixed-text';

/** Two conversations with this much more in common than all have belong to one group, such as a tenant's. */
const LEAST_GROUP_TOKENS = 100;

/** `openings` are the first requests of different conversations. */
export function sharingOf(openings: readonly Layout[], sizes: Profile['sizes']): Profile['sharing'] {
  // Models share no cache.
  const [layouts = []] = [...groupBy(openings, ({ model }) => model.id).values()].sort((a, b) => b.length - a.length);
  const headTokens = sizes.tools.fixedTokens + sizes.system.fixedTokens;
  const marked = {
    fixedTokens: headTokens,
    cachedTokens: typicalOf(layouts.map((layout) => cachedUpTo(layout, layout.head.depth))),
  };
  if (layouts.length < 2) return { marked };
  const all = {
    fixedTokens: headTokens + (sizes.message?.fixedTokens ?? 0),
    cachedTokens: typicalOf(layouts.map((layout) => sharedTokensOf(layout, layouts))),
  };
  return { marked, all, group: groupReachOf(layouts) };
}

function groupReachOf(layouts: readonly Layout[]): Reach | undefined {
  const commonTokensOf = commonHeadTokens(layouts);
  const leastTokens = commonTokensOf(layouts) + LEAST_GROUP_TOKENS;
  const reaches = layouts.flatMap((layout) => {
    const [nearest] = layouts
      .filter((other) => other !== layout)
      .map((other) => ({ fixedTokens: commonTokensOf([layout, other]), cachedTokens: sharedTokensOf(layout, [other]) }))
      .sort((a, b) => b.fixedTokens - a.fixedTokens || b.cachedTokens - a.cachedTokens);
    return nearest && nearest.fixedTokens >= leastTokens ? nearest : [];
  });
  if (reaches.length === 0) return undefined;
  return {
    fixedTokens: typicalOf(reaches.map(({ fixedTokens }) => fixedTokens)),
    cachedTokens: typicalOf(reaches.map(({ cachedTokens }) => cachedTokens)),
  };
}

/** What `layout` caches of the prefix that it has in common with all the others. */
function sharedTokensOf(layout: Layout, others: readonly Layout[]): number {
  const partings = others.map((other) => partingOf(layout, other).before[0]?.depth ?? Infinity);
  return cachedUpTo(layout, Math.min(...partings) - 1);
}

function cachedUpTo(layout: Layout, depth: number): number {
  const last = layout.breakpoints.findLast((each) => each.slot.depth <= depth && meetsMinimum(each, layout));
  return last?.slot.endTokens ?? 0;
}
