import type { Block, Ttl } from './block';
import type { History } from './history';
import { asObject, isObject, type JsonObject } from './json';
import type { NativeBody } from './native';
import type { Source } from './source';

/** The body that is sent, in the Messages API's shape whatever the file's format. */
export interface Request {
  readonly model: string | null;
  /** The Bedrock ARN that was sent for `model`, where only a reply told which model is behind it. */
  readonly profile?: string;
  readonly tools: readonly Block[];
  readonly system: readonly Block[];
  readonly history: History;
  /** The rest of the body. Where `messages` is not a list, its value stays here. */
  readonly params: JsonObject;
  readonly betas: readonly string[];
  readonly source?: Source;
  readonly native?: NativeBody;
  /** The caching that its vendor does unasked is spelled out in `params.cache_control`, so that a policy can change it. */
  readonly statesDefaults?: true;
  /** `system` was written as a plain string. */
  readonly isSystemShorthand?: true;
}

export const EMPTY_REQUEST: Request = { model: null, tools: [], system: [], history: null, params: {}, betas: [] };

/** Does what `{ ...request, history }` does, in the one shape that every copy has. See `changedBlock`. */
export function requestWithHistory(request: Request, history: History): Request {
  const { model, profile, tools, system, params, betas, source, native, statesDefaults, isSystemShorthand } = request;
  return {
    model,
    profile,
    tools,
    system,
    history,
    params,
    betas,
    source,
    native,
    statesDefaults,
    isSystemShorthand,
  } satisfies Record<keyof Request, unknown>;
}

export function changedRequest(request: Request, changes: Partial<Request>): Request {
  return Object.assign(requestWithHistory(request, request.history), changes);
}

export function ttlOf(cacheControl: unknown): Ttl {
  return asObject(cacheControl).ttl === '1h' ? '1h' : '5m';
}

/** The plainest `cache_control` value with this lifetime. */
export function cacheControlOf(ttl: Ttl): JsonObject {
  return ttl === '1h' ? { type: 'ephemeral', ttl } : { type: 'ephemeral' };
}

/** The lifetime of the top-level `cache_control`, which marks whichever block is last. */
export function automaticTtl(request: Request): Ttl | null {
  return isObject(request.params.cache_control) ? ttlOf(request.params.cache_control) : null;
}
