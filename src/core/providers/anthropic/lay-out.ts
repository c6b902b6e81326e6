import type { Engine } from '../../engine';
import { automaticTtl, canCarryMarker, type History, holds, type Request, type Ttl } from '../../transcript';
import { type Breakpoint, hasSameHead, type Layout } from '../layout';
import type { Model } from '../model';
import type { ClearingCadence } from '../provider';
import { sharedSettings } from '../setting';
import { lastMarked, overheadBlock, placeOverhead, type Slot } from '../slot';
import { createContextEdits } from './context-edits';
import { FRAMINGS } from './counting/framing';
import { layOutHead } from './layout-head';
import { createMessageLayout, type Cursor } from './layout-messages';
import { settingsOf } from './settings';
import { createUnreadFilter } from './unread';

const TRAILER = overheadBlock('The opening of the reply, added by the API');

/** All that comes before the messages, which most requests share with the one before. */
interface Head extends Pick<Layout, 'request' | 'settings' | 'head'> {
  readonly layOutMessages: (history: History) => Cursor;
}

export function createClaudeLayOut(
  model: Model,
  { meter, catalogue }: Engine,
  cadence: ClearingCadence,
): (request: Request) => Layout {
  const applyEdits = createContextEdits(model, meter, cadence);
  const filterUnread = createUnreadFilter(model, catalogue);
  let latest: Head | undefined;
  const headOf = (request: Request): Head => {
    if (latest && isRepeat(latest.request, request)) return latest;
    const settings = sharedSettings(settingsOf(request, model), latest?.settings);
    const head = layOutHead(request, model, settings, meter);
    if (latest?.head.key === head.key && hasSameHead(latest.request, request))
      return { request, settings, head: latest.head, layOutMessages: latest.layOutMessages };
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
