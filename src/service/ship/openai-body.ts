// Reads a body of Chat Completions or Responses, and writes a policy's changes back into it.
import type { Catalogue } from '../../core/providers/catalogue';
import { withStatedDefaults } from '../../core/providers/defaults';
import { providerOf } from '../../core/providers/registry';
import { openAiChat } from '../../core/readers/dialects/openai-chat';
import { openAiResponses } from '../../core/readers/dialects/openai-responses';
import { conversationOf, dialectOf } from '../../core/readers/dialects/registry';
import { type Call, FILE_START, isObject, type JsonObject, type Request, type Source } from '../../core/transcript';
import { isSameJson } from './conversations';

const DIALECTS = { 'openai-chat': openAiChat, 'openai-responses': openAiResponses };
export type OpenAiApi = keyof typeof DIALECTS;

const NO_RANGE = { start: FILE_START, end: FILE_START };
const NO_FILE: Source = { record: { rangeOf: () => NO_RANGE, rangeOfText: () => NO_RANGE }, path: [] };

export const STORED_TEXT =
  'This prompt is used with previous_response_id, conversation or a stored prompt, so OpenAI holds a part of it. Its requests go out as they came.';

/** For a body that comes without its address. Other libraries' messages can look like OpenAI's, so the model must fit. */
export function openAiApiOf(body: unknown, catalogue: Catalogue): OpenAiApi | undefined {
  if (!isObject(body) || typeof body.model !== 'string') return undefined;
  const { ownFormats } = providerOf(catalogue.resolve(body.model));
  const dialect = dialectOf(body);
  return (['openai-chat', 'openai-responses'] as const).find(
    (api) => DIALECTS[api] === dialect && ownFormats?.includes(api),
  );
}

/** The call as a replay reads it from a log. */
export function readOpenAiCall(body: JsonObject, api: OpenAiApi, catalogue: Catalogue): Call {
  return withStatedDefaults(DIALECTS[api].read(conversationOf(body, NO_FILE)).at(-1) as Call, catalogue);
}

/**
 * `body` with the fields in which `changed` differs from `given`, which was read from it; `body` itself if there are
 * none. Throws if that would lose anything that the reader passed over.
 */
export function withOpenAiChanges(
  body: JsonObject,
  given: Request,
  changed: Request,
  catalogue: Catalogue,
): JsonObject {
  const { ownFormats, render } = providerOf(catalogue.resolve(given.model));
  if (!ownFormats?.some((format) => format === given.native?.api))
    throw new Error(
      `In OpenAI's formats, only requests to OpenAI's own models are changed, and not to ${given.model}.`,
    );
  const [before, after] = [render(given), render(changed)];
  const keys = Object.keys({ ...before, ...after }).filter((key) => !isSameJson(before[key], after[key]));
  if (keys.length === 0) return body;
  const unread = keys.find((key) => !holdsAll(before[key], body[key]));
  if (unread !== undefined) throw new Error(`"${unread}" holds something that would be lost if it were rewritten.`);
  const fields = Object.entries({ ...body, ...Object.fromEntries(keys.map((key) => [key, after[key]])) });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** In any order of keys. What is empty need not be written. */
function holdsAll(rendered: unknown, written: unknown): boolean {
  if (rendered === written) return true;
  if (typeof written !== 'object' || written === null) return rendered === undefined && (written ?? '') === '';
  const entries = Object.entries(written);
  if (typeof rendered !== 'object' || rendered === null) return entries.length === 0;
  return entries.every(([key, value]) => holdsAll((rendered as JsonObject)[key], value));
}
