import { type Block, type Ttl, withMarker } from './block';
import { append, type History, historyOf, messagesOf } from './history';
import { historyMap } from './history-fold';
import { without } from './json';
import { isTurnScoped, mapBlocks, markLastBlock, withoutMarkers } from './message';
import { automaticTtl, perThread, type Request } from './request';

export const CACHING_MODES = ['as-written', 'automatic', 'system-and-last'] as const;
export type CachingMode = (typeof CACHING_MODES)[number];

/** Where the breakpoints go. With `as-written`, a `ttl` changes the lifetime of the markers that are there. */
export interface Caching {
  readonly mode: CachingMode;
  readonly ttl?: Ttl;
}

export const AS_WRITTEN: Caching = { mode: 'as-written' };

/** Marks the last block of the history that can carry a marker. */
export function markLastMessage(history: History, ttl: Ttl): History {
  for (let node = history; node; node = node.parent) {
    const blocks = isTurnScoped(node.message) ? null : markLastBlock(node.message.blocks, ttl);
    if (blocks === node.message.blocks) break;
    if (blocks) return historyOf(messagesOf(history, node.length), append(node.parent, { ...node.message, blocks }));
  }
  return history;
}

/** The TTL of the marker on the last message, which in a running conversation moves forward with it. */
export function movingTtl(history: History): Ttl | undefined {
  return history?.message.blocks.findLast((block) => block.marker)?.marker?.ttl;
}

export function createCaching({ mode, ttl }: Caching): (request: Request) => Request {
  if (mode === 'as-written') return ttl ? createRetimer(ttl) : (request) => request;
  const lifetime = ttl ?? '5m';
  const unmarker = perThread(() => historyMap(withoutMarkers));
  return (request) => {
    const bare: Request = {
      ...request,
      tools: request.tools.map((block) => withMarker(block, undefined)),
      system: request.system.map((block) => withMarker(block, undefined)),
      history: unmarker(request)(request.history),
      params: without(request.params, 'cache_control'),
    };
    if (mode === 'automatic') return withAutomaticCaching(bare, lifetime);
    const system = markLastBlock(bare.system, lifetime);
    return {
      ...bare,
      system: system ?? bare.system,
      tools: (system ? null : markLastBlock(bare.tools, lifetime)) ?? bare.tools,
      history: markLastMessage(bare.history, lifetime),
    };
  };
}

function withAutomaticCaching(request: Request, ttl: Ttl): Request {
  const cacheControl = { type: 'ephemeral', ...(ttl === '1h' && { ttl }) };
  return { ...request, params: { ...request.params, cache_control: cacheControl } };
}

function createRetimer(ttl: Ttl): (request: Request) => Request {
  const retime = (block: Block): Block =>
    block.marker && block.marker.ttl !== ttl ? withMarker(block, { ttl, source: block.marker.source }) : block;
  const retimer = perThread(() => historyMap((message) => mapBlocks(message, retime)));
  return (request) => ({
    ...(automaticTtl(request) ? withAutomaticCaching(request, ttl) : request),
    tools: request.tools.map(retime),
    system: request.system.map(retime),
    history: retimer(request)(request.history),
  });
}
