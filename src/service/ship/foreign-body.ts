import { asArray, asObject, isObject, type JsonObject } from '../../core/transcript';

const ROLES: readonly unknown[] = ['user', 'assistant', 'system'];
const FOREIGN_MESSAGE_KEYS = ['tool_calls', 'tool_call_id', 'function_call', 'parts', 'providerOptions'];
const FOREIGN_BLOCK_TYPE = /^(tool-.*|tool_call|reasoning|file|image_url|refusal|input_.*|output_text)$/;

/** Throws unless this is a Messages API body. A policy would not see another library's tool calls, and cut through them. */
export function checkIsMessagesBody(body: unknown): asserts body is JsonObject {
  const sign = foreignSignIn(body);
  if (sign === undefined) return;
  throw new TypeError(
    `A policy takes a body of OpenAI's APIs with one of its models, or of Anthropic's Messages API, but ${sign}. With the AI SDK, LangChain or another client ` +
      'that has messages of its own, give that client fetch: wrapFetch([recipeMiddleware(...)]), which sees the real body.',
  );
}

function foreignSignIn(body: unknown): string | undefined {
  if (!isObject(body) || !Array.isArray(body.messages)) return 'this is not an object with a list of messages';
  const isOwnTool = (tool: unknown): boolean => !['function', 'inputSchema', 'lc'].some((key) => key in asObject(tool));
  if (isObject(body.tools) || !asArray(body.tools).every(isOwnTool)) return 'its tools are in another form';
  for (const [index, message] of body.messages.entries()) {
    const sign = signInMessage(asObject(message), index);
    if (sign !== undefined) return `message ${index} ${sign}`;
  }
  return undefined;
}

function signInMessage(message: JsonObject, index: number): string | undefined {
  const { role, content } = message;
  if (!ROLES.includes(role)) return typeof role === 'string' ? `has the role "${role}"` : 'has no role';
  const key = FOREIGN_MESSAGE_KEYS.find((each) => each in message);
  if (key !== undefined) return `has "${key}"`;
  if (typeof content !== 'string' && !Array.isArray(content)) return 'has no content';
  if (role === 'system' && index === 0 && content.length > 0) return 'is a system prompt, which belongs in "system"';
  const isForeign = (block: JsonObject): boolean =>
    typeof block.type !== 'string' ||
    FOREIGN_BLOCK_TYPE.test(block.type) ||
    'providerOptions' in block ||
    (block.type === 'image' && !isObject(block.source));
  const foreign = asArray(content).map(asObject).findIndex(isForeign);
  return foreign < 0 ? undefined : `has a block of another form at position ${foreign}`;
}
