// What the middleware reads from a rejected request, and what it sends in its place.
import { providerNamed } from '../../core/providers/registry';
import { readMessage } from '../../core/readers/dialects/messages-body';
import { append, asArray, asObject, asString, type History, type JsonObject } from '../../core/transcript';
import { jsonIn } from '../record';

export { isRejection } from '../../core/readers/containers/exchange';

/** The middleware rewrites only calls to the Messages API. */
export function firstStaleMessageOf(rejection: string): number | undefined {
  return providerNamed('anthropic').firstStaleMessageOf?.(rejection);
}

/** A conversation goes out without the recipe, and without the thinking in the messages from `start` to before `end`. */
export interface Remedy {
  readonly start: number;
  readonly end: number;
}

export function objectIn(text: string): JsonObject {
  return asObject(jsonIn(text));
}

/** One for each prefix of the history. None inside a thread, whose new messages do not tell the conversation. */
export function prefixKeysOf({ thread, messages }: JsonObject): string[] {
  if (asObject(thread).type === 'continue') return [];
  let history: History = null;
  return asArray(messages).map((message) => {
    const node = append(history, readMessage(message));
    history = node;
    return String(node.hash);
  });
}

/** Undefined if there is nothing to take out. */
export function withoutThinkingIn(body: JsonObject, { start, end }: Remedy): JsonObject | undefined {
  const isKept = (block: unknown): boolean => !/^(redacted_)?thinking$/.test(asString(asObject(block).type) ?? '');
  let isChanged = false;
  const messages = asArray(body.messages).flatMap((message, index) => {
    const blocks = asArray(asObject(message).content);
    if (index < start || index >= end || blocks.every(isKept)) return [message];
    isChanged = true;
    return blocks.some(isKept) ? [{ ...asObject(message), content: blocks.filter(isKept) }] : [];
  });
  return isChanged ? { ...body, messages } : undefined;
}

/** All thinking after a stale block is stale too. Thinking in later replies will be signed without any of it. */
export function remedyFrom(start: number, { messages }: JsonObject): Remedy {
  return { start, end: asArray(messages).length };
}
