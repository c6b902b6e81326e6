// How much of its fixed text a new conversation can read from another's cache. It follows from where the breakpoints
// stand and what changes before them, so it does not depend on how many tests there are, or how long.
import { groupBy } from '../group-by';
import { type Layout, meetsMinimum } from '../providers/layout';
import { partingOf } from '../stepper/judge/divergence';
import type { Profile, Reach } from './baseline-file';
import { commonTokens, type Part, typicalOf } from './fixed-text';
import { LEAST_GROUP_TOKENS, type PairFinder } from './samples';

/** `openings` are the first requests of different conversations. */
export function sharingOf(
  openings: readonly Layout[],
  pairs: Readonly<Record<Part, PairFinder>>,
  sizes: Profile['sizes'],
): Profile['sharing'] {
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
  const reachIn = (part: Part): Reach | undefined => {
    const paired = [...pairs[part].paired].filter(({ model }) => model.id === layouts[0]?.model.id);
    return groupReachOf(layouts, part) ?? groupReachOf([...new Set([...layouts, ...paired])], part);
  };
  return { marked, all, group: reachIn('head'), document: reachIn('messages') };
}

/** A run that asks about one document takes it for fixed text. If the `other` run shows that it changes, it is a group's. */
export function withDocumentApart(profile: Profile, other: Profile, minimumTokens: number): Profile {
  const { sizes, sharing } = profile;
  const [own, others] = [sizes.message, other.sizes.message];
  if (!own || !others || !sharing.all || sharing.document || !other.sharing.document) return profile;
  // If as much still changes, the run has several documents, and its fixed text is really fixed.
  const changesLess = (own.mostTokens - own.fixedTokens) * 2 < others.mostTokens - others.fixedTokens;
  if (!changesLess || own.fixedTokens < others.fixedTokens + LEAST_GROUP_TOKENS) return profile;
  const fixedTokens = sharing.marked.fixedTokens + others.fixedTokens;
  const capped = (tokens: number): number => (fixedTokens < minimumTokens ? 0 : Math.min(tokens, fixedTokens));
  return {
    ...profile,
    sizes: { ...sizes, message: { ...own, fixedTokens: others.fixedTokens } },
    cachedTokens: capped(profile.cachedTokens),
    longLivedTokens: capped(profile.longLivedTokens),
    sharing: {
      ...sharing,
      all: { fixedTokens, cachedTokens: capped(sharing.all.cachedTokens) },
      document: sharing.all,
    },
  };
}

/** What a typical conversation shares in this part with the one most like it, if that is more than all share. */
function groupReachOf(layouts: readonly Layout[], part: Part): Reach | undefined {
  const [tokensIn, isBehindHead] = [commonTokens(layouts, part), part === 'messages'];
  const allTokens = tokensIn(layouts);
  // A document can be read only behind the same head. Any other pair counts as having nothing in common.
  const tokensOf = (pair: readonly [Layout, Layout]): number =>
    isBehindHead && pair[0].head.key !== pair[1].head.key ? 0 : tokensIn(pair);
  const reaches = layouts.flatMap((layout) => {
    const [nearest] = layouts
      .filter((other) => other !== layout)
      .map((other) => ({ fixedTokens: tokensOf([layout, other]), cachedTokens: sharedTokensOf(layout, [other]) }))
      .sort((a, b) => b.fixedTokens - a.fixedTokens || b.cachedTokens - a.cachedTokens);
    if (!nearest || nearest.fixedTokens < allTokens + LEAST_GROUP_TOKENS) return [];
    return { ...nearest, fixedTokens: nearest.fixedTokens + (isBehindHead ? layout.head.endTokens : 0) };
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
