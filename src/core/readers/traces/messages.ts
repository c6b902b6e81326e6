// A trace holds messages in whatever shape the traced framework had them. These read any shape that a dialect knows.
import {
  asObject,
  type Block,
  EMPTY_REQUEST,
  FILE_START,
  isObject,
  type JsonObject,
  messagesOf,
  nameIn,
  type Request,
  type Source,
} from '../../transcript';
import { jsonText } from '../dialects/converted';
import { openAiChat, readTool } from '../dialects/openai-chat';
import { dialectOfMessages } from '../dialects/registry';
import { type Item, unquoted } from '../json/embedded-json';
import { type Entry, fieldOf, firstIn, listIn, objectIn } from '../json/items';
import { parseStrictly } from '../json/parse-json';

const WRAPPERS = [
  'messages',
  'contents',
  'input',
  'prompt',
  'choices',
  'candidates',
  'generations',
  'output',
  'message',
  'args',
];
const PART_KEYS = ['type', 'text', 'toolUse', 'toolResult', 'reasoningContent', 'cachePoint'];
const ROLE_NAMES = new Map([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
]);

/** JSON inside a string, at times quoted twice. A text that is only a number or a word stays text. */
export function parsed(item: Item): Item {
  const inner = typeof item.value === 'string' && /^\s*["[{]/.test(item.value) ? unquoted(item) : item;
  return inner === item ? item : parsed(inner);
}

/** The messages in a value, which may be a body, a response, a list, a list of lists, one message or bare text. */
export function messagesIn(written: Item, role: string): Entry[] {
  const item = parsed(written);
  const { value, source } = item;
  if (Array.isArray(value)) return value.flatMap((_, index) => messagesIn(fieldOf(item, index), role));
  if (!isObject(value)) return value ? [{ value: { role, content: jsonText(value) }, source }] : [];
  if (['role', 'content', 'parts', 'kwargs', 'call_id', 'tool_calls'].some((key) => key in value) && !value.messages) {
    // Gemini wraps a message in `content`.
    return 'parts' in asObject(value.content)
      ? messagesIn(fieldOf(item, 'content'), role)
      : [normalised({ value, source }, role)];
  }
  if ('toolCallId' in value) return [{ value: { role, content: [{ type: 'tool-call', ...value }] }, source }];
  const inner = firstIn(item, ...WRAPPERS);
  if (inner.value) return messagesIn(inner, role);
  return PART_KEYS.some((key) => key in value) && value.type !== 'reasoning'
    ? [{ value: { role, content: [value] }, source }]
    : [];
}

function normalised(message: Entry, defaultRole: string): Entry {
  if ('kwargs' in message.value || 'call_id' in message.value) return message;
  // Older LangChain keeps the calls only in the provider's own words.
  const calls = asObject(message.value.additional_kwargs).tool_calls;
  const { source } = message;
  const value: JsonObject = calls && message.value.role ? { tool_calls: calls, ...message.value } : message.value;
  const written = nameIn(value.role).toLowerCase();
  const isLangChain = !written && /^(human|ai|system|tool)$/.test(nameIn(value.type));
  // A message with `parts` may be Gemini's, whose dialect needs the role under Gemini's own name.
  const renamed = value.parts ? undefined : ROLE_NAMES.get(written);
  const role = isLangChain ? undefined : (renamed ?? (written || defaultRole));
  const parts = value.parts ?? parsed(fieldOf(message, 'content')).value;
  const isParts =
    Array.isArray(parts) && parts.length > 0 && parts.every((part) => PART_KEYS.some((key) => key in asObject(part)));
  // Gemini's parts have no type, and its own dialect reads them.
  if (!isParts || (value.parts && !('type' in asObject(parts[0]))))
    return { value: { content: '', ...value, role }, source };
  const content = parts.flatMap((part) => asBlock(asObject(part)));
  // These results name their own calls, so they go in a user message, as in the Messages API.
  const holdsResults = content.some((part) => part.type === 'tool_result');
  return { value: { ...value, parts: undefined, role: holdsResults ? 'user' : role, content }, source };
}

/** The parts of the OpenTelemetry conventions, as the Messages API's blocks. Any other part stays as it is. */
function asBlock(part: JsonObject): JsonObject[] {
  const { type, id, name } = part;
  if (type === 'text') return [{ type, text: part.text ?? part.content }];
  if (type === 'reasoning') return [];
  if (type === 'tool_call' && !('args' in part)) {
    const input =
      typeof part.arguments === 'string' ? parseStrictly(part.arguments, FILE_START)?.value : part.arguments;
    return [{ type: 'tool_use', id, name, input: asObject(input) }];
  }
  return type === 'tool_call_response'
    ? [{ type: 'tool_result', tool_use_id: id, content: jsonText(part.response ?? part.result) }]
    : [part];
}

export function requestOf(messages: readonly Entry[], source: Source): Request {
  const values = messages.map(({ value }) => value);
  const shown = dialectOfMessages({}, values);
  // Chat Completions also takes the Messages API's blocks, and knows more roles.
  const dialect = !shown || shown.id === 'anthropic-messages' ? openAiChat : shown;
  return dialect.read({ body: {}, source, messages, isOneRequest: true })[0]?.request ?? EMPTY_REQUEST;
}

export function blocksOf(messages: readonly Entry[], source: Source): Block[] {
  const { system, history } = requestOf(messages, source);
  return [...system, ...messagesOf(history).flatMap(({ blocks }) => blocks)];
}

export function toolsIn(written: Item): Block[] {
  const list = parsed(written);
  return listIn(list).flatMap((_, index) => {
    const tool = objectIn(parsed(fieldOf(list, index)));
    return tool.value.name || tool.value.function ? readTool(tool) : [];
  });
}

/** Langfuse lists the tools of a LangChain call after its messages, each as the content of a message of its own. */
export function isToolDefinition({ value: { role, content } }: Entry): boolean {
  return role === 'tool' && isObject(content) && ('function' in content || 'input_schema' in content);
}
