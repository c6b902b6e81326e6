import type { Engine } from '../engine';
import type { Refusal, Request, Ttl, Usage } from '../transcript';
import type { Layout } from './layout';
import type { Model, Price } from './model';

/** What a vendor decides. Each call has the provider of its own model. */
export interface Provider {
  /** For one conversation on one model. Laying out its requests in order costs only what each one adds. */
  createLayOut(model: Model, engine: Engine, cadence: ClearingCadence): (request: Request) => Layout;
  /** A cold cache; undefined where the vendor's rules are not known. */
  createCache(): Cache | undefined;
  readonly lifetimeSeconds: Readonly<Record<Ttl, number>>;
  /** The largest prompt that this request may have; null if it is not known. */
  contextWindowOf(request: Request, model: Model): number | null;
  /** The price that applies to a prompt of this size; null where none is known. Only the bill may use it. */
  priceOf(model: Model, promptTokens: number, terms: PriceTerms): Price | null;
  readonly webSearchUsd: number;
}

export interface Cache {
  /** Send requests in the order in which they started. One without a time follows the one before at once. */
  send(layout: Layout, timeMs: number | null, adjustRead?: AdjustRead): CacheOutcome;
}

export interface CacheOutcome {
  readonly usage: Usage;
  /** What the cache itself held: the read before any adjustment. */
  readonly foundTokens: number;
  /** The longest prefix within reach that had been stored but had lapsed; 0 if none is longer than the read. */
  readonly expiredTokens: number;
}

/** Changes how much of a request is read, for something that happened outside the log. */
export type AdjustRead = (readTokens: number, expiredTokens: number, layout: Layout) => number;

/**
 * It is not published whether, past the trigger, the server clears further on every request or only when the cleared
 * prompt passes the trigger again. Both have been reported. The first breaks the cache far more often.
 */
export type ClearingCadence = 'each-request' | 'stepwise';

/** What moves a request off today's list price. */
export interface PriceTerms {
  readonly timeMs?: number | null;
  readonly isBatch?: boolean;
  readonly isFast?: boolean;
  /** `isFast` is only what the request asked for: no usage says how it ran. */
  readonly isSpeedUnconfirmed?: boolean;
  readonly isUsOnly?: boolean;
  readonly isRegional?: boolean;
  readonly refusal?: Refusal;
}
