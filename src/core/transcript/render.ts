import { type Block, textOf } from './block';
import type { Call } from './call';
import { messagesOf } from './history';
import type { JsonObject } from './json';
import type { Message } from './message';
import { cacheControlOf, type Request } from './request';

const DEFAULT_MAX_TOKENS = 4096;

/** The Messages API body of a request. */
export function renderBody(request: Request): JsonObject {
  return {
    ...(request.model !== null && { model: request.profile ?? request.model }),
    // The API requires it, and a saved chat or an agent's log has none.
    max_tokens: DEFAULT_MAX_TOKENS,
    ...request.params,
    ...(request.tools.length > 0 && { tools: request.tools.map(renderBlock) }),
    ...(request.system.length > 0 && { system: renderContent(request.system, request.isSystemShorthand) }),
    messages: request.params.messages ?? messagesOf(request.history).map(renderMessage),
  };
}

/** One line of our request log. */
export function renderLogRecord({ request, timeMs }: Call, body: JsonObject = renderBody(request)): JsonObject {
  return {
    ...(timeMs !== null && { timestamp: new Date(timeMs).toISOString() }),
    ...(request.betas.length > 0 && { betas: request.betas }),
    request: body,
  };
}

function renderMessage(message: Message): JsonObject {
  return { role: message.role, content: renderContent(message.blocks, message.isShorthand), ...message.extra };
}

function renderContent(blocks: readonly Block[], isShorthand = false): string | JsonObject[] {
  const [only] = blocks;
  const fitsString = only?.type === 'text' && blocks.length === 1 && !only.marker;
  return isShorthand && fitsString ? textOf(only) : blocks.map(renderBlock);
}

export function renderBlock({ data, marker }: Block): JsonObject {
  if (!marker) return data;
  return { ...data, cache_control: marker.data ?? cacheControlOf(marker.ttl) };
}
