import { type Layout, meetsMinimum, slotsOf } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import type { Analysis } from '../../stepper/analyze';
import { automaticTtl, type Ttl, within } from '../../transcript';
import { misplacedBreakpoint } from '../checks/misplaced-breakpoint';
import { tooManyBreakpoints } from '../checks/too-many-breakpoints';
import { ttlOrder } from '../checks/ttl-order';
import { contextOf } from '../context';
import type { Fix } from '../finding';
import { type Edits, fixOf, removeValues } from './json-edits';
import { isMarkable, markableAtOrBefore, remark } from './markers';
import { objectionTo } from './verify';

export interface BreakpointPlan {
  /** Where the breakpoints go in the last request, in the user's terms. */
  readonly places: readonly string[];
  /** One lifetime, or both. */
  readonly ttl: string;
  /** Null if the API would reject the markers that are there now. */
  readonly beforeUsd: number | null;
  readonly afterUsd: number;
  /** Undefined if the recipe's markers alone are no better than the file's own. */
  readonly fix: Fix | undefined;
}

/** The markers that one request of the file is to have. */
export interface Placement {
  readonly layout: Layout;
  readonly ttls: ReadonlyMap<Slot, Ttl>;
}

export function hasRejectedMarkers(analysis: Analysis): boolean {
  const context = contextOf(analysis);
  return [tooManyBreakpoints, misplacedBreakpoint, ttlOrder].some((rule) => [...rule.check(context)].length > 0);
}

/** Carries the breakpoints of a rendered request back to the blocks of the file that they stand on. */
export function placementOf(layout: Layout, rendered: Layout): Placement {
  const slots = slotsOf(layout).filter(isMarkable);
  const originOf = ({ block, depth }: Slot): Slot | undefined =>
    slots.find((slot) => slot.depth === depth && slot.block.hash === block.hash) ??
    slots.findLast((slot) => slot.block.source === block.source || slot.block.hash === block.hash);
  const ttls = new Map<Slot, Ttl>();
  for (const { slot, ttl } of rendered.breakpoints.filter((breakpoint) => meetsMinimum(breakpoint, rendered))) {
    const origin = originOf(slot);
    if (origin) ttls.set(origin, ttl);
  }
  return { layout, ttls };
}

export function placesOf({ layout, ttls }: Placement): string[] {
  const nameOf = (slot: Slot): string => {
    if (slot.section !== 'messages') return slot.section === 'tools' ? 'the tools' : 'the system prompt';
    return slot === markableAtOrBefore(layout.last)
      ? 'the last message'
      : `block ${slot.blockIndex + 1} of message ${slot.messageIndex + 1}`;
  };
  return [...new Set([...ttls.keys()].map(nameOf))];
}

/** The edit that leaves these markers and no others; undefined if there is nothing to change, or it would do harm. */
export function placeBreakpoints(analysis: Analysis, text: string, placements: readonly Placement[]): Fix | undefined {
  const fix = fixOf('Place breakpoints', false, ...placements.flatMap(markOnly));
  const aim = { mendsError: hasRejectedMarkers(analysis) };
  return fix?.edits.length && !objectionTo(fix, aim, text, contextOf(analysis)) ? fix : undefined;
}

function markOnly({ layout, ttls }: Placement): Edits[] {
  const { request } = layout;
  const edits = slotsOf(layout).map((slot) => remark(slot.block, ttls.get(slot)));
  return automaticTtl(request) ? [...edits, removeValues([within(request.source, 'cache_control')])] : edits;
}
