import { remembered } from '../remembered';
import type { Client } from './client';
import type { Attachment } from './injected';
import type { JsonPath } from './json';
import type { Known } from './known';
import type { Message } from './message';
import { changedRequest, type Request } from './request';
import type { Usage } from './usage';

/** A request with its reply, usage and time. */
export interface Call {
  /** As far as the log shows it; `known` says how far that is. */
  readonly request: Request;
  readonly known: Known;
  /** Who built it, unless the user's own application did. */
  readonly client?: Client;
  /** When it started. */
  readonly timeMs: number | null;
  /** The conversation it belongs to, where the format says. */
  readonly thread?: string;
  /** The id of the reply that it goes on from, where the format says. */
  readonly continues?: string;
  readonly reply?: Reply;
  /** Set where traffic is assembled from files. */
  readonly origin?: Origin;
  /** Which cache it uses, in traffic that has several. Calls of different caches never continue one another. */
  readonly cache?: number;
  /** Another log, or an earlier line, pays for it. It is here for its number, and for the calls that go on from it. */
  readonly isCountedElsewhere?: true;
  /** It is counted at an earlier line of its own log, so it is here only for its number. */
  readonly isRepeat?: true;
  /** The file that pays for a copy, or for a call of an earlier log. */
  readonly countedIn?: string;
  /** Equal in every copy of it, where a format's copies get new ids or times. */
  readonly copyKey?: number;
  /** The settings that the cache depends on, by name, as far as a log without bodies records them. */
  readonly loggedSettings?: Readonly<Record<string, string>>;
  /** A subagent's call that its parent's log mentions in passing. */
  readonly isNested?: true;
  /** The client compacted the history just before. */
  readonly followsCompaction?: true;
  /** The log says that earlier messages changed, though it may not show how. */
  readonly followsRewrite?: true;
  /** What the log says that the client added since the call before. No block holds it, as its wording is not known. */
  readonly attachments?: readonly Attachment[];
  /** The client's release, where its log names it. */
  readonly clientVersion?: string;
  readonly isBatch?: true;
  /** Where its URL shows an endpoint that has rules or prices of its own. */
  readonly endpoint?: 'bedrock-runtime' | 'bedrock-mantle' | 'regional-vertex' | 'regional-openai';
  /** The API refused it, so it cost nothing and cached nothing. */
  readonly isRejected?: true;
  /** Why it was refused, in the server's own words. */
  readonly rejectionText?: string;
  /** Who answered it: the provider that a router names, or else the host that it was sent to. */
  readonly servedBy?: string;
  /** The same in every call that one run of `record` wrote. */
  readonly recordingId?: string;
  /** The `anthropic-version` header. */
  readonly apiVersion?: string;
  /** The id of the dialect that its body is written in, where the file holds a body. */
  readonly dialect?: string;
  /** Where its body has a `cache_control` that its API does not read. */
  readonly ignoredMarkerPaths?: readonly JsonPath[];
  /** What the log says happened to the tools since the call before, where it does not show them. */
  readonly toolChange?: ToolChange;
  /** What a move to another vendor's model changed or lost, as sentences for the user. */
  readonly carryOverNotes?: readonly string[];
}

export interface Origin {
  readonly file: string;
  /** Its number there: from 0, in file order. */
  readonly request: number;
}

export type ToolChange = 'tool-loaded' | 'tool-list-changed';

export interface Reply {
  readonly id: string | null;
  readonly message?: Message;
  readonly bill?: Bill;
  /** The log has usage for it, which was set aside. */
  readonly isUsageIgnored?: true;
  /** Why it missed, in the server's or the client's own words. Several reasons are joined by commas. */
  readonly missReason?: string;
  /** The turn is not over: the client is to send this reply back as its last message. */
  readonly isPaused?: true;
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
  /** The usage does not split its cache writes by lifetime, so all are listed under five minutes. */
  readonly lacksLifetimes?: true;
  /** What the log does not say of the cache: its writes, or any use of it. Such tokens are listed as input, or are missing. */
  readonly unrecorded?: 'writes' | 'cache';
  /** Claude's fast mode, or another vendor's priority tier. */
  readonly isFast?: true;
  /** OpenAI's tier above that. `isFast` is set too. */
  readonly isUltrafast?: true;
  /** A batch, or a flex tier, which has the same price. */
  readonly isBatch?: true;
  readonly isUsOnly?: true;
}

export interface BilledCall {
  readonly usage: Usage;
  /** Set where the call ran on another model than the request's. */
  readonly model?: string;
  readonly refusal?: Refusal;
}

/** The model refused before any output. Its usage is reported either way; the refusal's category says if it is charged. */
export type Refusal = 'free' | 'chargeable';

export const MAIN_THREAD = 'main';

/** A body by itself: not yet sent, or saved without its reply. */
export function unsentCall(request: Request): Call {
  return { request, known: 'body', timeMs: null };
}

export function settingsWithEffort(effort: string | undefined): Call['loggedSettings'] {
  return effort === undefined ? undefined : { effort };
}

/** Does what `{ ...call, request }` does, in the one shape that every copy has. See `changedBlock`. */
export function callWithRequest(call: Call, request: Request): Call {
  return {
    request,
    known: call.known,
    client: call.client,
    timeMs: call.timeMs,
    thread: call.thread,
    continues: call.continues,
    reply: call.reply,
    origin: call.origin,
    cache: call.cache,
    isCountedElsewhere: call.isCountedElsewhere,
    isRepeat: call.isRepeat,
    countedIn: call.countedIn,
    copyKey: call.copyKey,
    loggedSettings: call.loggedSettings,
    isNested: call.isNested,
    followsCompaction: call.followsCompaction,
    followsRewrite: call.followsRewrite,
    attachments: call.attachments,
    clientVersion: call.clientVersion,
    isBatch: call.isBatch,
    endpoint: call.endpoint,
    isRejected: call.isRejected,
    rejectionText: call.rejectionText,
    servedBy: call.servedBy,
    recordingId: call.recordingId,
    apiVersion: call.apiVersion,
    dialect: call.dialect,
    ignoredMarkerPaths: call.ignoredMarkerPaths,
    toolChange: call.toolChange,
    carryOverNotes: call.carryOverNotes,
  } satisfies Record<keyof Call, unknown>;
}

export function withRequest(call: Call, change: Partial<Request>): Call {
  return callWithRequest(call, changedRequest(call.request, change));
}

/** Tells a conversation from those of the same name in other logs. */
export function threadKeyOf({ thread, cache }: Pick<Call, 'thread' | 'cache'>): string | undefined {
  return cache ? `${cache} ${thread ?? ''}` : thread;
}

/** Gives each conversation its own instance of something that remembers the previous call. */
export function perThread<Value>(create: () => Value): (call: Pick<Call, 'thread' | 'cache'>) => Value {
  const values = new Map<string | undefined, Value>();
  let latest: { key: string | undefined; value: Value } | undefined;
  return (call) => {
    const key = threadKeyOf(call);
    if (!latest || latest.key !== key) latest = { key, value: remembered(values, key, create) };
    return latest.value;
  };
}

/** Call indexes by start time. Logs are often written in the order in which replies ended. */
export function startOrder(calls: readonly Call[]): number[] {
  let latestMs = calls.find((call) => call.timeMs !== null)?.timeMs ?? 0;
  // A format that names its conversations lists each one in order, whatever its clock did.
  const latestMsByThread = new Map<string | undefined, number>();
  const times = calls.map((call) => {
    latestMs = call.timeMs ?? latestMs;
    if (call.thread === undefined) return latestMs;
    const thread = threadKeyOf(call);
    const orderedMs = Math.max(latestMs, latestMsByThread.get(thread) ?? latestMs);
    latestMsByThread.set(thread, orderedMs);
    return orderedMs;
  });
  return calls.map((_, index) => index).sort((a, b) => (times[a] ?? 0) - (times[b] ?? 0));
}
