import type { Block, Ttl } from './block';
import type { History } from './history';
import { asObject, isObject, type JsonObject } from './json';
import type { Message } from './message';
import type { Source, SourceRange } from './source';
import type { Usage } from './usage';

/** One call to the API, in the Messages API's shape whatever the file's format. */
export interface Request {
  readonly model: string | null;
  readonly tools: readonly Block[];
  readonly system: readonly Block[];
  readonly history: History;
  /** The rest of the body. Where `messages` is not a list, its value stays here. */
  readonly params: JsonObject;
  readonly betas: readonly string[];
  /** When the request started. */
  readonly timeMs: number | null;
  /** The conversation it belongs to, where the format says. */
  readonly thread?: string;
  readonly reply?: Reply;
  /** Of the body. */
  readonly source?: Source;
  /** `system` was written as a plain string. */
  readonly isSystemShorthand?: true;
  /** The log lacks the tools, the system prompt and the markers, so they are inferred from usage. */
  readonly isPartial?: true;
  /** A subagent's request that its parent's log mentions in passing. */
  readonly isNested?: true;
  /** The client compacted the history just before. */
  readonly followsCompaction?: true;
  /** The log says that earlier messages changed, though it may not show how. */
  readonly followsRewrite?: true;
  readonly isBatch?: true;
  /** The API refused it, so it cost nothing and cached nothing. */
  readonly isRejected?: true;
}

export interface Reply {
  readonly id: string | null;
  readonly message?: Message;
  readonly bill?: Bill;
  /** The server's own `cache_miss_reason`. */
  readonly missReason?: string;
}

/** What the API said a request used. */
export interface Bill {
  /** The sum over `calls`. */
  readonly usage: Usage;
  /** Compaction, advisors and fallbacks make several model calls of one request. */
  readonly calls: readonly BilledCall[];
  /** The last call that answered: its prompt is the context that the conversation goes on from. */
  readonly context: Usage;
  readonly thinkingTokens?: number;
  readonly webSearches?: number;
  /** The log was written before the reply ended, so the output count may be far too low. */
  readonly isOutputPartial?: true;
  readonly isFast?: true;
  readonly isBatch?: true;
  readonly isUsOnly?: true;
}

export interface BilledCall {
  readonly usage: Usage;
  /** Set where the call ran on another model than the request's. */
  readonly model?: string;
}

/** A part of a file that could not be read. The rest still loads. */
export interface ReadProblem {
  readonly message: string;
  readonly range: SourceRange;
}

export interface Transcript {
  readonly format: string;
  /**
   * A `body` is one request that also stands for the series that led to it; a `log` holds each
   * request; a `prompt` is a template.
   */
  readonly kind: 'body' | 'log' | 'prompt';
  /** In file order. */
  readonly requests: readonly Request[];
  readonly problems: readonly ReadProblem[];
  readonly template?: Template;
  /** What the format gets wrong or leaves out, as a sentence for the user. */
  readonly caveat?: string;
}

export interface Template {
  /** The first variable: nothing from here on is the same from one call to the next. */
  readonly firstVariable?: { readonly text: string; readonly range: SourceRange };
  /** What follows it, without the variables. */
  readonly laterFixedText: string;
  readonly asksForCaching: boolean;
}

export const MAIN_THREAD = 'main';

export const EMPTY_REQUEST: Request = {
  model: null,
  tools: [],
  system: [],
  history: null,
  params: {},
  betas: [],
  timeMs: null,
};

export function ttlOf(cacheControl: unknown): Ttl {
  return asObject(cacheControl).ttl === '1h' ? '1h' : '5m';
}

/** The TTL of the top-level `cache_control`, which marks whichever block is last. */
export function automaticTtl(request: Request): Ttl | null {
  return isObject(request.params.cache_control) ? ttlOf(request.params.cache_control) : null;
}

/** Gives each conversation its own instance of something that remembers the previous request. */
export function perThread<Value>(create: () => Value): (request: Request) => Value {
  const values = new Map<string | undefined, Value>();
  return ({ thread }) => {
    const value = values.get(thread) ?? create();
    values.set(thread, value);
    return value;
  };
}

/** Request indexes by start time. Logs are often written in the order in which replies ended. */
export function startOrder(requests: readonly Request[]): number[] {
  let latestMs = requests.find((request) => request.timeMs !== null)?.timeMs ?? 0;
  const times = requests.map((request) => (latestMs = request.timeMs ?? latestMs));
  return requests.map((_, index) => index).sort((a, b) => (times[a] ?? 0) - (times[b] ?? 0));
}
