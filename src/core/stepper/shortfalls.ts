import type { Engine } from '../engine';
import { type Breakpoint, type Layout, meetsMinimum } from '../providers/layout';
import { PassageRecord } from '../readers/prompts/passage';
import { countOf, formatCount } from '../wording';
import { marginTokens } from './provenance';

export interface Shortfall {
  readonly breakpoint: Breakpoint;
  readonly message: string;
}

/** No marker was written there: a prompt or a log shows none, and we took this to be the likeliest place. */
export function isAssumed({ slot }: Breakpoint): boolean {
  return slot.block.marker?.isInferred === true || slot.block.source?.record instanceof PassageRecord;
}

/**
 * The breakpoints that are under the model's minimum, or so little above it that our count cannot tell. One that is
 * only assumed counts just where the user has asked for caching in some other way.
 */
export function shortfallsOf(layout: Layout, engine: Engine, asksForCaching = false): Shortfall[] {
  const { minimumTokens, name } = layout.model;
  if (minimumTokens === null) return [];
  return layout.breakpoints.flatMap((breakpoint, index) => {
    if (breakpoint.implicit) return [];
    if (isAssumed(breakpoint) && !asksForCaching) return [];
    const { endTokens } = breakpoint.slot;
    const margin = marginTokens(breakpoint.slot, layout, engine);
    if (endTokens >= minimumTokens + margin) return [];
    const minimum = `the minimum of ${formatCount(minimumTokens)} on ${name}`;
    const size = `Its prefix is ${countOf(endTokens, 'token')}`;
    const gap = countOf(minimumTokens - endTokens, 'token');
    const message =
      minimumTokens - endTokens > margin
        ? `Breakpoint ${index + 1} is ${gap} under ${minimum}, so it caches nothing. ${size}.`
        : `Breakpoint ${index + 1} may be ${meetsMinimum(breakpoint, layout) ? '' : `${gap} `}under ${minimum}. ${size}, give or take ${formatCount(margin)}.`;
    return { breakpoint, message };
  });
}
