import type { Engine } from '../engine';
import {
  automaticTtl,
  type Block,
  canCarryMarker,
  type History,
  holds,
  perThread,
  type Request,
  type Ttl,
} from '../transcript';
import { type ClearingCadence, createContextEdits } from './anthropic/context-edits';
import { FRAMINGS } from './anthropic/counting/framing';
import { layOutHead } from './anthropic/layout-head';
import { createMessageLayout, type Cursor } from './anthropic/layout-messages';
import { type Section, type Setting, settingsOf } from './anthropic/settings';
import { createUnreadFilter, unread } from './anthropic/unread';
import type { Model } from './model';
import { lastMarked, overheadBlock, placeOverhead, type Slot } from './slot';

export interface Breakpoint {
  readonly slot: Slot;
  readonly ttl: Ttl;
  /** Placed by the top-level `cache_control`. */
  readonly isAutomatic: boolean;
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
}

export type LayOut = (request: Request) => Layout;

const TRAILER = overheadBlock('The opening of the reply, added by the API');

/** Laying out a conversation's requests in order costs only what each one adds. */
export function createLayOut(engine: Engine, cadence: ClearingCadence = 'each-request'): LayOut {
  const layOutFor = perThread(() => new Map<Model, LayOut>());
  return (request) => {
    const model = engine.catalogue.resolve(request.model);
    const byModel = layOutFor(request);
    const layOut = byModel.get(model) ?? createModelLayOut(model, engine, cadence);
    byModel.set(model, layOut);
    return layOut(request);
  };
}

/** All that comes before the messages, which most requests share with the one before. */
interface Head extends Pick<Layout, 'request' | 'settings' | 'head'> {
  readonly layOutMessages: (history: History) => Cursor;
}

function createModelLayOut(model: Model, { meter, catalogue }: Engine, cadence: ClearingCadence): LayOut {
  const applyEdits = createContextEdits(model, meter, cadence);
  const filterUnread = createUnreadFilter(model, catalogue);
  let latest: Head | undefined;
  const headOf = (request: Request): Head => {
    if (latest && isRepeat(latest.request, request)) return latest;
    const settings = settingsOf(request, model);
    const head = layOutHead(request, model, settings, meter);
    if (latest?.head.key === head.key && hasSameHead(latest.request, request)) return { ...latest, request, settings };
    return { request, settings, head, layOutMessages: createMessageLayout(head, request.tools, model, meter) };
  };
  return (request) => {
    const { settings, head, layOutMessages } = (latest = headOf(request));
    const history = applyEdits(request, filterUnread(request), head.endTokens);
    const { slot, compaction } = layOutMessages(history);
    const last = placeOverhead(slot, 'messages', TRAILER, { tokens: FRAMINGS[model.framing].trailer });
    const breakpoints = breakpointsOf(last, automaticTtl(request));
    return { request, model, settings, head, last, compaction, totalTokens: last.endTokens, breakpoints };
  };
}

function isRepeat(first: Request, second: Request): boolean {
  const agreeOn = (trait: 'image' | 'citations'): boolean =>
    holds(first.history, trait) === holds(second.history, trait);
  return first.params === second.params && agreeOn('image') && agreeOn('citations') && hasSameHead(first, second);
}

/** Slots lead back to the file, so equal content is not enough to share them. */
function hasSameHead(first: Request, second: Request): boolean {
  const isSame = (one: Block, other: Block | undefined): boolean =>
    one.data === other?.data && one.marker?.ttl === other.marker?.ttl && one.hidden === other.hidden;
  const areSame = (ones: readonly Block[], others: readonly Block[]): boolean =>
    ones.length === others.length && ones.every((block, index) => isSame(block, others[index]));
  return areSame(first.tools, second.tools) && areSame(first.system, second.system);
}

function breakpointsOf(last: Slot, automatic: Ttl | null): Breakpoint[] {
  const breakpoints: Breakpoint[] = [];
  for (let slot = lastMarked(last); slot?.block.marker; slot = slot.previousMarked) {
    breakpoints.push({ slot, ttl: slot.block.marker.ttl, isAutomatic: false });
  }
  breakpoints.reverse();
  let target: Slot | null = automatic ? last : null;
  while (target && !(target.isKeyed && canCarryMarker(target.block))) target = target.previous;
  if (automatic && target && !target.block.marker)
    breakpoints.push({ slot: target, ttl: automatic, isAutomatic: true });
  return breakpoints;
}

/** Every slot in render order. Their tokens add up to the total. */
export function slotsOf({ last, compaction, head }: Layout): Slot[] {
  const slots: Slot[] = [];
  let isSkipped = false;
  for (let slot: Slot | null = last; slot; slot = slot.previous) {
    isSkipped &&= slot !== head;
    if (isSkipped) {
      const block = unread(slot.block, 'replaced by the compaction block');
      slots.push({ ...slot, block, tokens: 0, caveat: undefined, endTokens: head.endTokens, isKeyed: false });
    } else if (slot.block.type !== 'overhead' || slot.tokens > 0) slots.push(slot);
    isSkipped ||= slot === compaction;
  }
  return slots.reverse();
}

/** The nearest earlier slot that the cache sees. */
export function keyedBefore(slot: Slot, { compaction, head }: Layout): Slot | null {
  let keyed = slot === compaction ? head : slot.previous;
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
