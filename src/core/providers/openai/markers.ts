import {
  asObject,
  automaticTtl,
  type Block,
  type JsonObject,
  type Marker,
  type Request,
  type Ttl,
} from '../../transcript';
import { isChat } from './framing';

export const TTL_NAMES: Readonly<Record<Ttl, string>> = { '5m': '30m', '1h': '12h' };

export function optionsOf({ native }: Request): { readonly mode?: unknown; readonly ttl?: unknown } {
  return asObject(native?.params.prompt_cache_options);
}

/** The lifetime of a marker that names none. */
export function defaultTtlOf(request: Request): Ttl {
  return optionsOf(request).ttl === TTL_NAMES['1h'] ? '1h' : '5m';
}

/** Chat Completions has only the shorter one. */
export function offeredTtl(ttl: Ttl, request: Request): Ttl {
  return isChat(request) ? '5m' : ttl;
}

/** The lifetime of the implicit breakpoint; null in explicit mode. */
export function implicitTtlOf(request: Request): Ttl | null {
  const stated = automaticTtl(request);
  if (stated || optionsOf(request).mode === 'explicit') return stated;
  const moving = request.history?.message.blocks.findLast(markerOn)?.marker;
  if (!request.statesDefaults) return moving?.isInferred ? moving.ttl : defaultTtlOf(request);
  // A policy has placed the markers. One that moves with the last message finds the entry before it only in implicit mode.
  return moving?.ttl ?? null;
}

/** Only content takes one, and on Responses only what the application wrote. */
export function takesMarker({ type }: Block, role: string, request: Pick<Request, 'native'>): boolean {
  return type !== 'tool' && type !== 'tool_use' && (role !== 'assistant' || isChat(request));
}

/** OpenAI does not read a `cache_control` in a body that was written for it. */
export function markerOn({ marker, native }: Block): Marker | undefined {
  return native && marker?.data ? undefined : marker;
}

/** The value of a `prompt_cache_breakpoint`. One that names no lifetime has that of the request. */
export function markerValueOf(ttl: Ttl, namesTtl = ttl === '1h'): JsonObject {
  return { mode: 'explicit', ...(namesTtl && { ttl: TTL_NAMES[ttl] }) };
}
