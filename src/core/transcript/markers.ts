import { type Block, type Marker, type Ttl, withMarker } from './block';
import { type Call, perThread, withRequest } from './call';
import { append, type History, historyOf, messagesOf } from './history';
import { historyMap } from './history-fold';
import { without } from './json';
import { isTurnScoped, mapBlocks, markLastBlock, messageWithBlocks, withoutMarkers } from './message';
import { automaticTtl, cacheControlOf, type Request } from './request';

export const CACHING_MODES = ['as-written', 'automatic', 'system-and-last'] as const;
export type CachingMode = (typeof CACHING_MODES)[number];

/** Where the breakpoints go. With `as-written`, a `ttl` changes the lifetime of the markers that are there. */
export interface Caching {
  readonly mode: CachingMode;
  readonly ttl?: Ttl;
}

export const AS_WRITTEN: Caching = { mode: 'as-written' };

/** Marks the last block of the history that can carry a marker. */
export function markLastMessage(history: History, marker: Marker): History {
  for (let node = history; node; node = node.parent) {
    const blocks = isTurnScoped(node.message) ? null : markLastBlock(node.message.blocks, marker);
    if (blocks === node.message.blocks) break;
    if (blocks)
      return historyOf(messagesOf(history, node.length), append(node.parent, messageWithBlocks(node.message, blocks)));
  }
  return history;
}

/** A copy of the marker on the last message, which in a running conversation moves forward with it. */
export function movingMarker(history: History): Marker | undefined {
  const marker = history?.message.blocks.findLast((block) => block.marker)?.marker;
  return marker && { ttl: marker.ttl, isInferred: marker.isInferred };
}

/** Rewrites the markers of each call as `Caching` says. Give it the calls of one log, so that it can reuse its work. */
export function createCaching({ mode, ttl }: Caching): (call: Call) => Call {
  if (mode === 'as-written') return ttl ? createRetimer(ttl) : (call) => call;
  const marker: Marker = { ttl: ttl ?? '5m' };
  const unmarker = perThread(() => historyMap(withoutMarkers));
  return (call) => {
    const { request } = call;
    const bare: Request = {
      ...request,
      tools: request.tools.map((block) => withMarker(block, undefined)),
      system: request.system.map((block) => withMarker(block, undefined)),
      history: unmarker(call)(request.history),
      params: without(request.params, 'cache_control'),
    };
    if (mode === 'automatic') return withRequest(call, withAutomaticCaching(bare, marker.ttl));
    const system = markLastBlock(bare.system, marker);
    return withRequest(call, {
      ...bare,
      system: system ?? bare.system,
      tools: (system ? null : markLastBlock(bare.tools, marker)) ?? bare.tools,
      history: markLastMessage(bare.history, marker),
    });
  };
}

export function withAutomaticCaching(request: Request, ttl: Ttl): Request {
  return { ...request, params: { ...request.params, cache_control: cacheControlOf(ttl) } };
}

function createRetimer(ttl: Ttl): (call: Call) => Call {
  const isRetimed = ({ marker }: Block): boolean => marker !== undefined && marker.ttl !== ttl;
  const retimed = ({ source, cachePoint, isInferred }: Marker): Marker =>
    ({ ttl, source, data: undefined, cachePoint, isInferred }) satisfies Record<keyof Marker, unknown>;
  const retime = (block: Block): Block =>
    isRetimed(block) ? withMarker(block, retimed(block.marker as Marker)) : block;
  const retimer = perThread(() => historyMap((message) => mapBlocks(message, retime)));
  return (call) => {
    const { request } = call;
    const automatic = automaticTtl(request);
    const history = retimer(call)(request.history);
    if (!automatic && history === request.history && !request.tools.some(isRetimed) && !request.system.some(isRetimed))
      return call;
    return withRequest(call, {
      params: (automatic ? withAutomaticCaching(request, ttl) : request).params,
      tools: request.tools.map(retime),
      system: request.system.map(retime),
      history,
    });
  };
}
