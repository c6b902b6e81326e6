import {
  asArray,
  asCount,
  asObject,
  asString,
  isObject,
  type JsonObject,
  type JsonPath,
  nameIn,
  type Source,
} from '../../transcript';
import { anthropic } from '../dialects/anthropic';
import { converse } from '../dialects/converse';
import type { Dialect } from '../dialects/dialect';
import { openAiChat } from '../dialects/openai-chat';
import { dialectOf } from '../dialects/registry';
import { type Item, unquoted, wholeOf } from '../json/embedded-json';
import { fieldOf, valueAt } from '../json/items';
import { ignoringWording } from '../json/retype';
import { textOfBinaryBody } from './binary-body';
import { eventsOf, isEventStream, responseOfEvents } from './stream';

/** One call as a file holds it. Of the headers only the betas and the API version are read: the others carry credentials. */
export interface Exchange {
  readonly dialect: Dialect;
  readonly body: Item;
  /** Where in the record the body is. */
  readonly bodyPath: JsonPath;
  readonly response?: Item<JsonObject>;
  readonly timestamp: Item;
  readonly url: string;
  readonly status?: number;
  readonly betas: unknown;
  readonly apiVersion?: string;
  readonly recordingId?: string;
  /** What the server said was wrong. */
  readonly error?: { readonly type?: string; readonly text?: string };
}

/** The API looked at the request and refused it. Any other failure says nothing about the request. */
export function isRejection(status: number | undefined): boolean {
  return status === 400 || status === 413 || status === 422;
}

/** An error in a stream comes with status 200, and a log may keep an error without its status. */
const STATUS_BY_ERROR_TYPE = new Map<unknown, number>([
  ['authentication_error', 401],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
  ['api_error', 500],
  ['timeout_error', 504],
  ['overloaded_error', 529],
]);

const BODY_PATHS: readonly JsonPath[] = [
  [],
  ['request'],
  ['request', 'body'],
  ['request', 'postData', 'text'],
  ['body'],
  ['params'],
  ['request_body'],
  ['requestBody'],
];
const RESPONSE_PATHS: readonly JsonPath[] = [
  ['response', 'body'],
  ['response', 'body_raw'],
  ['response', 'content', 'text'],
  ['response'],
  ['response_body'],
  ['responseBody'],
];
/** Clients save an error in place of the response or beside it, and the SDK wraps the whole error body in its own. */
const ERROR_PATHS: readonly JsonPath[] = [['error', 'error', 'error'], ['error', 'error'], ['error']];
const TIME_PATHS: readonly JsonPath[] = [
  ['request', 'timestamp'],
  ['startedDateTime'],
  ['timestamp'],
  ['time'],
  ['logged_at'],
  ['startTime'],
  ['start_time'],
  ['started_at'],
  ['created_at'],
];

const recogniseDialect = ignoringWording(dialectOf);

function itemAt(record: unknown, source: Source, path: JsonPath): Item {
  return fieldOf({ value: record, source }, ...path);
}

function firstItemAt(record: unknown, source: Source, paths: readonly JsonPath[]): Item | undefined {
  const found = paths.find((path) => valueAt(record, path));
  return found && itemAt(record, source, found);
}

export function exchangeOf(record: unknown, source: Source): Exchange | undefined {
  for (const bodyPath of BODY_PATHS) {
    const body = unquoted(itemAt(record, source, bodyPath));
    const dialect = body.value ? recogniseDialect(body.value, body.source) : undefined;
    if (!dialect) continue;
    const outer = asObject(record);
    const [request, response] = [asObject(outer.request), asObject(outer.response)];
    const answer = responseOf(record, source);
    const headers = request.headers ?? outer.headers;
    const status = asCount(
      response.status_code ?? response.status ?? outer.status_code ?? outer.status ?? asObject(outer.error).status,
    );
    const error = errorOf(answer?.value, record) ?? (isRejection(status) ? plainErrorOf(record, source) : undefined);
    const mayHideFailure = (status ?? 200) < 400 && !answer?.value.usage;
    const timestamp = firstItemAt(record, source, TIME_PATHS);
    const url = asString(request.url ?? outer.url) ?? '';
    return {
      dialect: dialect === anthropic ? dialectAt(url) : dialect,
      body,
      bodyPath,
      response: answer,
      timestamp: timestamp ?? { value: undefined, source },
      url,
      status: mayHideFailure ? (STATUS_BY_ERROR_TYPE.get(error?.type) ?? status) : status,
      betas: outer.betas ?? headerOf(headers, 'anthropic-beta'),
      apiVersion: asString(headerOf(headers, 'anthropic-version')),
      recordingId: asString(outer.recordingId),
      error,
    };
  }
  return undefined;
}

/** A plain chat looks the same in several APIs, so its address decides. */
function dialectAt(url: string): Dialect {
  if (/\/chat\/completions(\?|$)/.test(url)) return openAiChat;
  return /\/converse(-stream)?(\?|$)/.test(url) ? converse : anthropic;
}

/** HAR lists headers as name and value; others keep an object. */
function headerOf(headers: unknown, wanted: string): unknown {
  const listed = asArray(headers).map((header): [unknown, unknown] => [asObject(header).name, asObject(header).value]);
  return [...listed, ...Object.entries(asObject(headers))].find(([name]) => nameIn(name).toLowerCase() === wanted)?.[1];
}

function errorOf(response: JsonObject | undefined, record: unknown): Exchange['error'] {
  const errorIn = (holder: unknown): unknown => ERROR_PATHS.map((path) => valueAt(holder, path)).find(Boolean);
  // Bedrock puts its message at the top of the response.
  const error = [errorIn(response), errorIn(record), response?.message && response, asString(response?.detail)].find(
    Boolean,
  );
  if (!error) return undefined;
  const { type, message } = asObject(error);
  return { type: asString(type), text: asString(message ?? error) };
}

/** What a gateway said in text or as a web page. */
function plainErrorOf(record: unknown, source: Source): Exchange['error'] {
  const written = RESPONSE_PATHS.map((path) => asString(itemAt(record, source, path).value)).find(Boolean);
  const text = /^\s*</.test(written ?? '') ? written?.replace(/(<[^<>]*>\s*)+/g, ' ') : written;
  return text ? { text: text.trim() } : undefined;
}

function responseOf(record: unknown, source: Source): Item<JsonObject> | undefined {
  const written = firstItemAt(record, source, RESPONSE_PATHS);
  if (!written) return undefined;
  const isBase64 = itemAt(record, source, ['response', 'content', 'encoding']).value === 'base64';
  const item = unquoted(
    isBase64 ? { value: textOfBinaryBody(nameIn(written.value)), source: wholeOf(written.source) } : written,
  );
  const { value } = item;
  if (isObject(value)) return { value, source: item.source };
  const events = typeof value === 'string' && isEventStream(value) ? eventsOf(value) : asArray(value).filter(isObject);
  const response = responseOfEvents(events);
  return response && { value: response, source: wholeOf(written.source) };
}
