import type { Request, Ttl } from '../../transcript';
import type { Breakpoint, Layout } from '../layout';
import type { Model } from '../model';
import type { Slot } from '../slot';
import type { Chain, Cursor } from './lay-out';
import { implicitTtlOf, offeredTtl } from './markers';

export const MOST_WRITES = 4;
const LATEST_MARKERS_LOOKED_UP = 50;
/** Besides the implicit breakpoint itself. */
export const EARLIER_ENDS_LOOKED_UP = 20;

/** Where a request to GPT-5.6 or later writes, and where it looks for an entry. */
export function breakpointsOf(
  request: Request,
  { minimumTokens }: Model,
  head: Slot,
  { ends, marked, firstMarked }: Cursor,
): Pick<Layout, 'breakpoints' | 'lookupPoints'> {
  const markers = latestOf(marked, LATEST_MARKERS_LOOKED_UP);
  const explicit = markers.map((slot) => ({
    slot,
    ttl: offeredTtl(slot.block.marker?.ttl ?? '5m', request),
    isAutomatic: false,
  }));
  const ttl = implicitTtlOf(request);
  if (!ttl) return { breakpoints: explicit.slice(-MOST_WRITES), lookupPoints: [...firstMarked, ...markers] };

  // Which markers are written when there are too many is not published. The latest are assumed.
  const latestMarker = explicit.at(-1)?.slot;
  const written: Breakpoint[] = explicit.slice(latestMarker === ends?.slot ? -MOST_WRITES : 1 - MOST_WRITES);
  const addImplicit = (slot: Slot | undefined, implicit: Breakpoint['implicit'], own: Ttl): void => {
    if (slot?.isKeyed && slot.endTokens >= (minimumTokens ?? 0) && !written.some((other) => other.slot === slot))
      written.push({ slot, ttl: offeredTtl(own, request), isAutomatic: true, implicit });
  };
  addImplicit(ends?.slot, 'latest', ttl);
  // OpenAI's guide says that nothing is stored here without a marker, but a recording shows new conversations reading it.
  addImplicit(head, 'opening', ttl);
  return {
    breakpoints: written.sort((a, b) => a.slot.depth - b.slot.depth),
    lookupPoints: [head, ...firstMarked, ...markers, ...latestOf(ends, 1 + EARLIER_ENDS_LOOKED_UP)],
  };
}

/** In render order. */
function latestOf(chain: Chain | null, count: number): Slot[] {
  const slots: Slot[] = [];
  for (let link = chain; link && slots.length < count; link = link.previous) slots.push(link.slot);
  return slots.reverse();
}
