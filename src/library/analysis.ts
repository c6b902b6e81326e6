import { AssertionError } from 'node:assert';
import { readFileSync } from 'node:fs';
import { decode } from '../node/encoding';
import { analyzeText, cacheFailureIn, type RequestsAnalysis } from '../service/check/requests';
import { counter } from './counter';

export type { RequestsAnalysis };

/** The path of a log, or a list of request bodies or lines of a request log, each as an object or as JSON text. */
export type Requests = string | URL | readonly (object | string)[];

/** Tokens, cost, misses and findings, as the command line gives them. `simulate` ignores recorded usage. */
export function analyzeRequests(
  requests: Requests,
  { simulate = false }: { simulate?: boolean } = {},
): RequestsAnalysis {
  return analyzeText(textOf(requests), counter(), simulate);
}

/**
 * Throws, naming the cause and the block, if a request would not read the cache of the one that it continues.
 * `allow` lists causes that are meant, such as `history-trimmed`.
 */
export function assertCached(requests: Requests, { allow = [] }: { allow?: readonly string[] } = {}): void {
  const message = cacheFailureIn(textOf(requests), counter(), allow);
  if (message !== undefined) throw new AssertionError({ message, stackStartFn: assertCached });
}

function textOf(requests: Requests): string {
  if (typeof requests === 'string' || requests instanceof URL) return decode(readFileSync(requests));
  if (!Array.isArray(requests) || requests.length === 0)
    throw new TypeError('There are no requests. Give the path of a log, or a list of request bodies.');
  const lineOf = (item: object | string): string => {
    const value: object = typeof item === 'string' ? JSON.parse(item) : item;
    return `${JSON.stringify('request' in value ? value : { request: value })}\n`;
  };
  return requests.map(lineOf).join('');
}
