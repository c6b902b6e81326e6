import type { Engine } from '../engine';
import type { Block, History, Message, JsonObject, Refusal, Request, Ttl, Usage } from '../transcript';
import type { FindFaults } from './faults';
import type { Layout } from './layout';
import type { BlockPlace, TokenMeter } from './meter';
import type { Model, Price } from './model';
import type { FindRejections, RejectionKind } from './rejection';
import type { HistorySizes, Size } from './slot';
import type { TextCounter } from './text-counter';

export type ProviderId = 'anthropic' | 'openai' | 'earlier-openai' | 'gemini' | 'unknown';

/** What a vendor decides. Each call has the provider of its own model. */
export interface Provider {
  readonly id: ProviderId;
  /** The size of one block. Ask the meter, which remembers it. */
  measure(block: Block, model: Model, counter: TextCounter, place: BlockPlace): Size;
  /** For one conversation on one model. Laying out its requests in order costs only what each one adds. */
  createLayOut(model: Model, engine: Engine, cadence: ClearingCadence): (request: Request) => Layout;
  /** For one conversation. Sizing its histories in order costs only what each one adds. */
  createHistorySizes(model: Model, meter: TokenMeter): (history: History) => HistorySizes;
  /** What follows the last message, and the most that a cut in the history adds with it. */
  historyFramingOf(model: Model): { readonly wholeTokens: number; readonly cutTokens: number };
  /** What a reply's output holds besides its blocks: around a thinking block, and once if it calls tools. */
  replyFramingOf?(model: Model): { readonly thinkingTokens: number; readonly callTokens: number };
  /** A cold cache; undefined where the vendor's rules are not known. Without `counter`, it matches only whole blocks. */
  createCache(counter?: TextCounter): Cache | undefined;
  readonly lifetimeSeconds: Readonly<Record<Ttl, number>>;
  /** Absent where the vendor takes no markers. */
  readonly markers?: Markers;
  /** Set where no hit is promised, so that a simulated read is a best case. Gives the most that a prompt can leave cached. */
  readonly bestCaseOf?: (promptTokens: number, model: Model) => number;
  /** Set where the vendor caches unasked. Gives the lifetime of that caching, or null if this request turns it off. */
  readonly implicitTtlOf?: (request: Request) => Ttl | null;
  /** Where this model takes the operator's words among the messages: makes such a message of a text block. */
  readonly systemMessageOf?: (model: Model) => ((block: Block, request: Request) => Message) | undefined;
  /** The parameter for each value of which the vendor keeps a separate cache. */
  readonly cacheKeyField?: string;
  /** Whether the rules for what the Messages API rejects apply, and the paid jobs can be run. */
  readonly usesMessagesApi: boolean;
  /** For one conversation on one model. Checking its requests in order costs only what each one adds. */
  createFaultFinder(model: Model): FindFaults;
  /** All that is known of what its API rejects, each with its place. Slower than the fault finder. */
  readonly rejections?: Readonly<Record<RejectionKind, FindRejections>>;
  /** Reads a rejection's text: the first message that may hold thinking whose history changed, if that was the cause. */
  readonly firstStaleMessageOf?: (rejection: string) => number | undefined;
  /** Besides the Messages API's, the formats in which a fix can edit its requests. */
  readonly ownFormats?: readonly string[];
  /** The body to send, in the vendor's own format. */
  readonly render: (request: Request) => JsonObject;
  /** Where the model does not reason, the settings of its vendor's other models that it therefore rejects. */
  readonly rejectedSettingsOf?: (model: Model) => readonly string[];
  /** The output limit, where a body in the vendor's own format holds it among other settings. */
  readonly outputLimitOf?: (request: Request) => number | undefined;
  /** By the id of a miss's cause, in place of the usual ones, which are in Claude's terms. */
  readonly remedies?: Readonly<Partial<Record<string, string>>>;
  /** The largest prompt that this request may have; null if it is not known. */
  contextWindowOf(request: Request, model: Model): number | null;
  /** The price that applies to a prompt of this size; null where none is known. Only the bill may use it. */
  priceOf(model: Model, promptTokens: number, terms: PriceTerms): Price | null;
  readonly webSearchUsd: number;
}

/** A vendor's markers, in its own words. */
export interface Markers {
  readonly field: string;
  /** What `field` is set to. `namesTtl` is for a vendor whose markers otherwise take the request's lifetime. */
  readonly valueFor: (ttl: Ttl, namesTtl?: boolean) => JsonObject;
  /** Where fewer blocks can carry one than in the Messages API. */
  readonly takes?: (block: Block, role: string, request: Request) => boolean;
  /** How many in one request take effect. */
  readonly mostCount: number;
  /** How far behind a breakpoint an earlier entry is still found. */
  readonly lookbackPositions: number;
  /** As `ttl` spells them. */
  readonly ttls: Readonly<Record<Ttl, string>>;
  /** As in "the one-hour lifetime". */
  readonly lifetimeNames: Readonly<Record<Ttl, string>>;
  /** The longer one, with any condition on its use. */
  readonly longLifetimeText: string;
  /** Why this request cannot have the longer one, as a sentence. */
  readonly lacksLongLifetime?: (request: Request) => string | undefined;
  /** For a hover: how long an entry lasts, and what a read does to that. */
  readonly lifetimeTexts: Readonly<Record<Ttl, string>>;
  /** Completes "Breakpoint 1 of 2 (…)". */
  readonly limitText: string;
  /** Why and how to change to each lifetime, as sentences. */
  readonly retimingTexts: Readonly<Record<Ttl, string>>;
  /** What else placing them takes, with or without one on the last message. */
  readonly placingTextOf?: (marksLast: boolean) => string;
  /** What else it takes to keep text that ends the prompt out of the cached prefix, as a sentence. */
  readonly trailingText?: string;
  /** How to pay for no write, as a sentence. */
  readonly offText: string;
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
  readonly isUltrafast?: boolean;
  /** `isFast` is only what the request asked for: no usage says how it ran. */
  readonly isSpeedUnconfirmed?: boolean;
  readonly isUsOnly?: boolean;
  readonly isRegional?: boolean;
  readonly refusal?: Refusal;
}
