import type { Caching, Request } from '../transcript';
import type { Model } from './model';
import { isBestCase, providerOf } from './registry';

/** Why a request cannot have the breakpoints or the lifetime that were asked for, as a sentence. */
export function unmetCachingText({ mode, ttl }: Caching, request: Request, model: Model): string | undefined {
  if (isBestCase(model)) return mode === 'as-written' && !ttl ? undefined : noMarkersText(model);
  return ttl === '1h' ? providerOf(model).markers?.lacksLongLifetime?.(request) : undefined;
}

export function noMarkersText({ name }: Model): string {
  return `${name} takes no markers and has no lifetime to choose.`;
}
