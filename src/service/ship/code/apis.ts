// How each API spells what the generated code needs.
import type { Ttl } from '../../../core/transcript';
import { type Lines, lines, type Name } from './lines';

export const APIS = ['anthropic', 'openai-chat', 'openai-responses'] as const;
export type Api = (typeof APIS)[number];

export interface Spelling {
  readonly title: string;
  readonly call: string;
  readonly messagesField: string;
  readonly textType: string;
  readonly markerField: string;
  readonly schemaField: string;
  readonly systemRole: string;
  markerOf(ttl: Ttl): Readonly<Record<string, string>>;
  /** A function from a message to its blocks that can carry a breakpoint. */
  readonly markable: Name;
  readonly markableHelper: Lines;
  /** Conditions on `message`. */
  readonly isPrompt: Lines;
  readonly isReply: Lines;
}

const IS_USER = lines(`message.role === 'user'`, `message.get("role") == "user"`);
const IS_ASSISTANT = lines(`message.role === 'assistant'`, `message.get("role") == "assistant"`);

export const BLOCKS_OF = lines(
  `function blocksOf(content: any, type = 'text'): Json[] {
  if (typeof content === 'string') return content ? [{ type, text: content }] : [];
  return content ?? [];
}`,
  `def _blocks(content, kind="text"):
    if isinstance(content, str):
        return [{"type": kind, "text": content}] if content else []
    return content or []`,
);

export const SPELLINGS: Readonly<Record<Api, Spelling>> = {
  anthropic: {
    title: "Anthropic's Messages API",
    call: 'client.messages.create',
    messagesField: 'messages',
    textType: 'text',
    markerField: 'cache_control',
    schemaField: 'input_schema',
    systemRole: 'system',
    markerOf: (ttl) => ({ type: 'ephemeral', ...(ttl === '1h' && { ttl }) }),
    markable: { typescript: 'markable', python: '_markable' },
    markableHelper: lines(
      `/** The blocks of a message that can carry a breakpoint. */
function markable(message: Json): Json[] {
  if (message.clear_at === 'next_user_message') return [];
  const never = ['thinking', 'redacted_thinking', 'fallback', 'mcp_tool_listing'];
  message.content = blocksOf(message.content);
  return message.content.filter((block: Json) => !never.includes(block.type) && block.text !== '');
}`,
      `def _markable(message):
    """The blocks of a message that can carry a breakpoint."""
    if message.get("clear_at") == "next_user_message":
        return []
    never = ("thinking", "redacted_thinking", "fallback", "mcp_tool_listing")
    message["content"] = _blocks(message["content"])
    return [block for block in message["content"] if block["type"] not in never and block.get("text") != ""]`,
      BLOCKS_OF,
    ),
    isPrompt: lines(
      `${IS_USER.typescript} && blocksOf(message.content).some(({ type }) => !type.endsWith('tool_result'))`,
      `${IS_USER.python} and any(not block["type"].endswith("tool_result") for block in _blocks(message["content"]))`,
      BLOCKS_OF,
    ),
    isReply: IS_ASSISTANT,
  },
  'openai-chat': {
    title: "OpenAI's Chat Completions",
    call: 'client.chat.completions.create',
    messagesField: 'messages',
    textType: 'text',
    markerField: 'prompt_cache_breakpoint',
    schemaField: 'parameters',
    systemRole: 'system',
    markerOf: () => ({ mode: 'explicit' }),
    markable: { typescript: 'markableParts', python: '_markable_parts' },
    markableHelper: lines(
      `/** The parts of a message that can carry a breakpoint. */
function markableParts(message: Json): Json[] {
  if (!message.content) return [];
  message.content = blocksOf(message.content);
  return message.role === 'tool' ? message.content.slice(-1) : message.content;
}`,
      `def _markable_parts(message):
    """The parts of a message that can carry a breakpoint."""
    if not message.get("content"):
        return []
    message["content"] = _blocks(message["content"])
    return message["content"][-1:] if message["role"] == "tool" else message["content"]`,
      BLOCKS_OF,
    ),
    isPrompt: IS_USER,
    isReply: IS_ASSISTANT,
  },
  'openai-responses': {
    title: "OpenAI's Responses API",
    call: 'client.responses.create',
    messagesField: 'input',
    textType: 'input_text',
    markerField: 'prompt_cache_breakpoint',
    schemaField: 'parameters',
    systemRole: 'developer',
    markerOf: (ttl) => ({ mode: 'explicit', ttl: ttl === '1h' ? '12h' : '30m' }),
    markable: { typescript: 'markableInput', python: '_markable_input' },
    markableHelper: lines(
      `/** The parts of an item that can carry a breakpoint. What the model wrote cannot. */
function markableInput(item: Json): Json[] {
  if (item.type === 'function_call_output' || item.type === 'custom_tool_call_output')
    return item.output ? (item.output = blocksOf(item.output, 'input_text')).slice(-1) : [];
  if (!item.content || !item.role || item.role === 'assistant') return [];
  return (item.content = blocksOf(item.content, 'input_text'));
}`,
      `def _markable_input(item):
    """The parts of an item that can carry a breakpoint. What the model wrote cannot."""
    if item.get("type") in ("function_call_output", "custom_tool_call_output") and item["output"]:
        item["output"] = _blocks(item["output"], "input_text")
        return item["output"][-1:]
    if not item.get("content") or item.get("role", "assistant") == "assistant":
        return []
    item["content"] = _blocks(item["content"], "input_text")
    return item["content"]`,
      BLOCKS_OF,
    ),
    isPrompt: IS_USER,
    isReply: lines(
      `${IS_ASSISTANT.typescript} || message.type?.endsWith('_call')`,
      `${IS_ASSISTANT.python} or message.get("type", "").endswith("_call")`,
    ),
  },
};
