import { type Block, type Request, type Ttl, unreadBlock, type Usage } from '../transcript';
import type { Model } from './model';
import type { Section, Setting } from './setting';
import type { Slot } from './slot';

export interface Breakpoint {
  readonly slot: Slot;
  readonly ttl: Ttl;
  /** No marker stands there: the top-level `cache_control` or the server put it there. */
  readonly isAutomatic: boolean;
  /** The server caches here without being asked: at the `latest` place it can, or after the `opening` instructions. */
  readonly implicit?: 'latest' | 'opening';
}

/** A request as the model reads it: each block in render order, with its size and its cache key. */
export interface Layout {
  readonly request: Request;
  readonly model: Model;
  readonly settings: readonly Setting[];
  /** The last slot before the messages. */
  readonly head: Slot;
  readonly last: Slot;
  /** The latest compaction block. The model reads nothing between the head and it. */
  readonly compaction: Slot | null;
  readonly totalTokens: number;
  /** In render order. */
  readonly breakpoints: readonly Breakpoint[];
  /** Where the server looks for an entry, if it tries only certain places. */
  readonly lookupPoints?: readonly Slot[];
  /** Its slots are those of another model that has the same sizes, so their keys do not tell the two apart. */
  readonly isBorrowed?: boolean;
}

/** Every slot in render order. Their tokens add up to the total. */
export function slotsOf({ last, compaction, head }: Layout): Slot[] {
  const slots: Slot[] = [];
  let isSkipped = false;
  for (let slot: Slot | null = last; slot; slot = slot.previous) {
    isSkipped &&= slot !== head;
    if (isSkipped) {
      const block = unreadBlock(slot.block, 'replaced by the compaction block');
      slots.push({ ...slot, block, tokens: 0, caveat: undefined, endTokens: head.endTokens, isKeyed: false });
    } else if (slot.block.type !== 'overhead' || slot.tokens > 0) slots.push(slot);
    isSkipped ||= slot === compaction;
  }
  return slots.reverse();
}

/** The slot before this one that the model reads. */
export function readBefore(slot: Slot, { compaction, head }: Layout): Slot | null {
  return slot === compaction ? head : slot.previous;
}

/** The nearest earlier slot that the cache sees. */
export function keyedBefore(slot: Slot, layout: Layout): Slot | null {
  let keyed = readBefore(slot, layout);
  while (keyed && !keyed.isKeyed) keyed = keyed.previous;
  return keyed;
}

export function sectionTokens({ head, totalTokens }: Layout): Record<Section, number> {
  const tokens = { tools: 0, system: 0, messages: totalTokens };
  for (let slot: Slot | null = head; slot; slot = slot.previous) {
    tokens[slot.section] += slot.tokens;
    tokens.messages -= slot.tokens;
  }
  return tokens;
}

/** What budgets and triggers count: the messages, without tools and system. */
export function historyTokens({ head, totalTokens }: Layout): number {
  return totalTokens - head.endTokens;
}

export function meetsMinimum({ slot }: Breakpoint, { model }: Layout): boolean {
  return slot.endTokens >= (model.minimumTokens ?? 0);
}

export type BreakpointState = 'read' | 'written' | 'below-minimum';

export function breakpointState(breakpoint: Breakpoint, layout: Layout, usage: Usage): BreakpointState {
  if (!meetsMinimum(breakpoint, layout)) return 'below-minimum';
  return breakpoint.slot.endTokens <= usage.cacheRead ? 'read' : 'written';
}

/** Whether both have the very same tool and system blocks. Equal content is not enough, since slots point into the file. */
export function hasSameHead(first: Request, second: Request): boolean {
  const isSame = (one: Block, other: Block | undefined): boolean =>
    one.data === other?.data && one.marker?.ttl === other.marker?.ttl && one.hidden === other.hidden;
  const areSame = (ones: readonly Block[], others: readonly Block[]): boolean =>
    ones.length === others.length && ones.every((block, index) => isSame(block, others[index]));
  return areSame(first.tools, second.tools) && areSame(first.system, second.system);
}
