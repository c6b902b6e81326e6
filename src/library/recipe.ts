import { readFileSync } from 'node:fs';
import { asObject, asString } from '../core';
import { decode } from '../node/encoding';
import { messageOf } from '../service/errors';
import { libraryPartOf } from '../service/ship/apply-policy';
import { messagesBodyOf, type Middleware, type RecordedRequest } from './middleware';
import { createTrimming, type PolicyOptions, type Writer } from './trimming';

export interface RecipeOptions extends PolicyOptions {
  /** Writes a summary or state block. By default, the middleware makes that call through the same client. */
  readonly write?: Writer;
  /** Called for each request that had to go out as it came. By default, the first one is a process warning. */
  readonly onError?: (error: unknown) => void;
}

const WRITING_TIMEOUT_MS = 600_000;
/** Bounds the summaries that are kept when the caller gives no `written` of its own. */
const MOST_OWN_TEXTS = 10_000;
const NOTHING_TO_APPLY =
  'prefix-lens can apply no step of this recipe, so the middleware saves nothing. Make each change by hand: "prefix-lens ship FILE" lists them.';

/**
 * Applies a recipe to each Messages API call: `new Anthropic({ middleware: [recipeMiddleware('recipe.json')] })`.
 * It takes the file's path or its parsed content, and throws at once if that is no recipe. It never fails a call.
 */
export function recipeMiddleware(recipe: string | URL | object, options: RecipeOptions = {}): Middleware {
  const { spec, files, isAllByHand } = readRecipe(recipe, options.files);
  if (isAllByHand) process.emitWarning(NOTHING_TO_APPLY);
  const { written = new Map<string, string>(), onError = createWarning() } = options;
  const trim = createTrimming(spec, { files, written });
  const rewritten = async <Sent extends RecordedRequest>(
    request: Sent,
    bodyText: string,
    next: (request: Sent) => Promise<Response>,
  ): Promise<Sent> => {
    if (!options.written && written.size > MOST_OWN_TEXTS) written.delete(written.keys().next().value as string);
    const { body, betas } = await unlessAborted(
      trim(bodyText, options.write ?? writerThrough(request, next)),
      signalOf(request),
    );
    return withBody(request, body, betas);
  };
  return async (request, next) => {
    const bodyText = messagesBodyOf(request);
    if (bodyText === undefined) return next(request);
    const sent = await rewritten(request, bodyText, next).catch((error: unknown) => {
      // An abort is no fault of the recipe. `next` sees it too, and throws the client's own error.
      if (!signalOf(request)?.aborted) onError(error);
      return request;
    });
    return next(sent);
  };
}

function signalOf(request: RecordedRequest): AbortSignal | undefined {
  return 'signal' in request && request.signal instanceof AbortSignal ? request.signal : undefined;
}

/** Stops waiting on an abort. The work itself goes on, so that a retry finds its summary written. */
function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal?.addEventListener('abort', reject, { once: true });
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', reject));
  });
}

function readRecipe(
  recipe: string | URL | object,
  given: PolicyOptions['files'] = {},
): { spec: string; files: Record<string, string>; isAllByHand: boolean } {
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
        `prefix-lens could not apply the recipe, so the request was sent as it came: ${messageOf(error)}`,
      );
    hasWarned = true;
  };
}

function withBody<Sent extends RecordedRequest>(request: Sent, body: object, betas: readonly string[]): Sent {
  const headers = new Headers(request.headers);
  headers.delete('content-length');
  const own = headers.get('anthropic-beta')?.split(/\s*,\s*/) ?? [];
  if (betas.length > 0) headers.set('anthropic-beta', [...new Set([...own, ...betas])].join(','));
  return { ...request, headers, body: JSON.stringify(body) };
}

/** Makes the call with the address and the key of the request that needs the text. */
function writerThrough<Sent extends RecordedRequest>(
  request: Sent,
  next: (request: Sent) => Promise<Response>,
): Writer {
  return async ({ body, betas }) => {
    // A background summary outlives that request, so it does not share its signal.
    const sent = { ...withBody(request, body, betas), signal: AbortSignal.timeout(WRITING_TIMEOUT_MS) };
    sent.headers.delete('idempotency-key');
    const response = await next(sent);
    const { content, error } = asObject(await response.json().catch(() => undefined));
    if (!response.ok || !Array.isArray(content))
      throw new Error(
        `The call for a summary got status ${response.status}. ${asString(asObject(error).message) ?? ''}`.trim(),
      );
    return content.map((block) => asString(asObject(block).text) ?? '').join('');
  };
}
