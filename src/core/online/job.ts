import type { Traffic } from '../traffic/traffic';
import type { ReplayOptions } from '../replay/replay';
import type { Policy } from '../policies/spec';
import type { Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import { hashValue, type JsonObject } from '../transcript';
import { countOf, formatCount, formatUsd } from '../wording';

export interface ApiCall {
  readonly body: JsonObject;
  readonly betas: readonly string[];
}

export interface Completion {
  readonly text: string;
  readonly latencyMs: number;
}

/** The core says what to send; an adapter sends it. */
export interface Api {
  countTokens(call: ApiCall): Promise<number>;
  complete(call: ApiCall): Promise<Completion>;
  /** The whole message, however it ended. */
  respond(call: ApiCall): Promise<JsonObject>;
}

/** What the API has answered, by content. Each result is saved as it arrives, so a failure loses none. */
export interface Results {
  readonly texts: ReadonlyMap<string, string>;
  readonly latenciesMs: ReadonlyMap<string, number>;
  save(key: string, text: string, latencyMs?: number): void;
}

/** A policy on a transcript. */
export interface Subject {
  readonly traffic: Traffic;
  readonly policy: Policy;
  readonly options: ReplayOptions;
  readonly results: Results;
}

/** Work that sends something. Nothing is sent until `run`. */
export interface Job {
  /** Completes "This sends …". */
  readonly what: string;
  /** Zero if every result is already known. */
  readonly calls: number;
  readonly tokens: number;
  readonly costUsd: number | null;
  /** Where the price counts on the cache: what it comes to without, and with the longest replies. */
  readonly mostUsd?: number | null;
  run(api: Api, onCall?: () => void): Promise<void>;
}

/** Paid results are stored under this key, so a change to it makes users pay again. */
export function keyOfCall(kind: string, call: ApiCall): string {
  return `${kind} ${hashValue(JSON.stringify(call)).toString(36)}`;
}

/** What the user agrees to. */
export function consentText({ what, calls, tokens, costUsd, mostUsd }: Job, baseUrl: string): string {
  const most = mostUsd
    ? ` If nothing is read from the cache and every reply runs to its limit, about ${formatUsd(mostUsd)}.`
    : '';
  return `This sends ${what} to ${baseUrl}: about ${formatCount(tokens)} tokens in ${countOf(calls, 'call')}. ${priceText(costUsd)}${most}`;
}

function priceText(costUsd: number | null): string {
  if (costUsd === null) return 'Its price is not known.';
  return costUsd === 0 ? 'It is free.' : `It costs about ${formatUsd(costUsd)}.`;
}

/** Throws unless the model is one that the Anthropic API serves. */
export function checkIsServed(model: Model, advice: string): void {
  if (!providerOf(model).usesMessagesApi)
    throw new Error(`Calls to the API are for Claude only, and ${model.name} is not a Claude model. ${advice}`);
}
