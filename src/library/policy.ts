import { type AppliedPolicy, CHANGED_KEYS } from '../service/ship/apply-policy';
import type { Writer, WriteRequest } from './side-calls';
import { createTrimming, type PolicyOptions, readyPolicy } from './trimming';

export type { PolicyOptions, WriteRequest };

/** A body of the Messages API, Chat Completions or Responses that holds the whole history. The SDKs' types fit. */
export type RequestBody =
  | { readonly model: string; readonly messages: readonly unknown[] }
  | { readonly model?: string; readonly input?: string | readonly unknown[] };

export interface Trimmed<Body> {
  readonly body: Body;
  /** To send as `anthropic-beta`, if the policy runs on the server. */
  readonly betas: string[];
  /** What the preview would say about this request. */
  readonly notes: string[];
}

/** Applies a policy as the preview does. It never changes `body`, and throws if a summary has to be written first. */
export function applyPolicy<Body extends RequestBody>(
  body: Body,
  spec: string,
  options: PolicyOptions = {},
): Trimmed<Body> {
  const applied = readyPolicy(spec, options)(textOf(body));
  if (applied.unwritten?.holdsUp) throw new Error('This policy needs a text that a model writes. Use createTrimmer.');
  return trimmedOf(body, applied);
}

/**
 * Like `applyPolicy`, but calls `write` for each summary or state block. A placeholder is never returned: where a text
 * cannot be had in time, the body comes back untrimmed, with a note.
 */
export function createTrimmer(
  spec: string,
  write: Writer,
  options: PolicyOptions = {},
): <Body extends RequestBody>(body: Body) => Promise<Trimmed<Body>> {
  // A trimmer remembers the messages that it returns, so the caller gets a copy that it is free to change.
  const trim = createTrimming(spec, options);
  return async (body) => {
    const { body: trimmed, betas, notes, failure, hasWriterFailed } = await trim(textOf(body), write);
    if (hasWriterFailed) throw failure;
    return trimmedOf(body, structuredClone({ body: trimmed, betas, notes }));
  };
}

/** As the SDK would send it: without undefined fields or class instances. */
function textOf(body: RequestBody): string {
  return JSON.stringify(body ?? null);
}

/** A field that holds a function, such as the parser of a structured output, must survive the trip through JSON. */
function trimmedOf<Body extends RequestBody>(given: Body, { body, betas, notes }: AppliedPolicy): Trimmed<Body> {
  const isUntouched = (key: string): boolean => key in given && !CHANGED_KEYS.includes(key);
  const fields = Object.entries(body).map(([key, value]) => [key, isUntouched(key) ? given[key as keyof Body] : value]);
  return { body: Object.fromEntries(fields) as Body, betas, notes };
}
