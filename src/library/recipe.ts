import { readFileSync } from 'node:fs';
import { asNumber, asObject, asString } from '../core';
import { decode } from '../node/encoding';
import { messageOf } from '../service/errors';
import { libraryPartOf } from '../service/ship/apply-policy';
import { apiOf, type Middleware, type RecordedRequest, signalOf, withBody } from './middleware';
import { Recovery } from './recovery';
import type { Writer } from './side-calls';
import { tapped } from './tapped';
import { createTrimming, type PolicyOptions, type RequestLimits } from './trimming';

export interface RecipeOptions extends PolicyOptions {
  /** Writes a summary or state block. By default, the middleware makes that call through the same client. */
  readonly write?: Writer;
  /**
   * Called for each request that had to go out as it came, or to be sent again, and once when a prompt stops
   * matching its template. By default, the first of each kind is a process warning.
   */
  readonly onError?: (error: unknown) => void;
}

const MOST_BYTES_BEFORE_ID = 2000;

const NOTHING_TO_APPLY =
  'prefix-lens can apply no step of this recipe, so the middleware saves nothing. Make each change by hand: "prefix-lens ship FILE" lists them.';

/**
 * Applies a recipe to each call: `new Anthropic({ middleware: [recipeMiddleware('recipe.json')] })`, or for OpenAI's
 * Chat Completions and Responses, `new OpenAI({ fetch: wrapFetch([recipeMiddleware('recipe.json')]) })`.
 * It takes the file's path or its parsed content, and throws at once if that is no recipe. It never fails a call.
 * A recipe with no steps changes nothing, but still recovers from thinking that was signed under an earlier one.
 */
export function recipeMiddleware(recipe: string | URL | object, options: RecipeOptions = {}): Middleware {
  const { spec, files, isAllByHand, isEmpty } = readRecipe(recipe, options.files);
  if (isAllByHand) process.emitWarning(NOTHING_TO_APPLY);
  const trim = createTrimming(spec, { files, written: options.written });
  const report = neverThrowing(options.onError ?? createWarning());
  const warn = neverThrowing(options.onError ?? ((error) => process.emitWarning(`prefix-lens: ${messageOf(error)}`)));
  const recovery = new Recovery(report);
  const warnings = new Set<string>();

  function reportFor(request: RecordedRequest, error: unknown): void {
    // An abort is no fault of the recipe. `next` sees it too, and throws the client's own error.
    if (!signalOf(request)?.aborted) report(error);
  }

  async function rewritten<Sent extends RecordedRequest>(
    request: Sent,
    bodyText: string,
    next: (request: Sent) => Promise<Response>,
    context: unknown,
  ): Promise<{ sent: Sent; noteReply?: (id: string) => void }> {
    if (isEmpty) return { sent: request };
    const api = apiOf(request.url);
    const write = options.write ?? (api === 'messages' ? writerThrough(request, next) : undefined);
    const limits = { api, ...limitsOf(request, context, !options.write) };
    const { body, betas, failure, isAsGiven, warning, noteReply } = await trim(bodyText, write, limits);
    if (warning !== undefined && !warnings.has(warning)) {
      warnings.add(warning);
      warn(new Error(warning));
    }
    if (failure !== undefined) reportFor(request, failure);
    return { sent: isAsGiven ? request : withBody(request, body, betas), noteReply };
  }

  return async (request, next, context?: unknown) => {
    const bodyText = request.body;
    if (typeof bodyText !== 'string' || !apiOf(request.url)) return next(request);
    let noteReply: ((id: string) => void) | undefined;
    const rewrite = (): Promise<typeof request> =>
      rewritten(request, bodyText, next, context).then(
        (result) => {
          ({ noteReply } = result);
          return result.sent;
        },
        (error: unknown) => {
          reportFor(request, error);
          return request;
        },
      );
    const response = await recovery.send(request, rewrite, next);
    return noteReply && response.ok ? watchedForId(response, noteReply) : response;
  };
}

/** A reply, whole or streamed, gives its own id before any other. */
function watchedForId(response: Response, onId: (id: string) => void): Response {
  let opening: string | undefined = '';
  const onChunk = (chunk: Uint8Array): void => {
    if (opening === undefined) return;
    opening += Buffer.from(chunk.subarray(0, MOST_BYTES_BEFORE_ID)).toString();
    const id = /"id"\s*:\s*"([^"]+)"/.exec(opening)?.[1];
    if (id !== undefined) onId(id);
    if (id !== undefined || opening.length >= MOST_BYTES_BEFORE_ID) opening = undefined;
  };
  return tapped(response, onChunk, () => undefined);
}

/**
 * The SDK times each call of `next`, and when ours is late it aborts the application's request, so ours must end first.
 * Around a wrapped `fetch`, its timer runs while we wait, and only a header tells the limit, in whole seconds.
 */
function limitsOf(request: RecordedRequest, context: unknown, writesThroughClient: boolean): RequestLimits {
  const statedSeconds = Number(request.headers.get('x-stainless-timeout') ?? Infinity);
  const timeoutMs = asNumber(asObject(asObject(context).options).timeout) ?? (statedSeconds * 1000 || 500);
  const isTimed = writesThroughClient && context !== undefined;
  return { waitMs: timeoutMs / 2, callDeadlineMs: isTimed ? timeoutMs * 0.9 : undefined, signal: signalOf(request) };
}

/** A fault in the application's handler, thrown or rejected, must not fail its call. */
function neverThrowing(onError: (error: unknown) => unknown): (error: unknown) => void {
  return (error) => void new Promise((resolve) => resolve(onError(error))).catch(() => undefined);
}

function readRecipe(
  recipe: string | URL | object,
  given: PolicyOptions['files'] = {},
): { spec: string; files: Record<string, string>; isAllByHand: boolean; isEmpty: boolean } {
  const isFile = typeof recipe === 'string' || recipe instanceof URL;
  try {
    const { files, ...part } = libraryPartOf(isFile ? textIn(recipe) : JSON.stringify(recipe));
    return { ...part, files: Object.fromEntries(files.map((name) => [name, given[name] ?? textIn(name)])) };
  } catch (error) {
    throw new Error(`prefix-lens cannot use the recipe${isFile ? ` ${String(recipe)}` : ''}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

function textIn(file: string | URL): string {
  return decode(readFileSync(file));
}

function createWarning(): (error: unknown) => void {
  let hasWarned = false;
  return (error) => {
    if (!hasWarned)
      process.emitWarning(
        `prefix-lens could not apply the recipe, so the request was sent without it: ${messageOf(error)}`,
      );
    hasWarned = true;
  };
}

/** Makes the call with the address and the key of the request that needs the text. */
function writerThrough<Sent extends RecordedRequest>(
  request: Sent,
  next: (request: Sent) => Promise<Response>,
): Writer {
  return async ({ body, betas, signal }) => {
    // A background summary outlives that request, so it does not share its signal.
    const sent = { ...withBody(request, body, betas), signal };
    sent.headers.delete('idempotency-key');
    const response = await next(sent);
    const { content, stop_reason: stopReason, error } = asObject(await response.json().catch(() => undefined));
    if (!response.ok || !Array.isArray(content))
      throw new Error(
        `The call for a summary got status ${response.status}. ${asString(asObject(error).message) ?? ''}`.trim(),
      );
    return { content, stop_reason: asString(stopReason) ?? null };
  };
}
