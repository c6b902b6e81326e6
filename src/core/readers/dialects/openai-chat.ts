import {
  asArray,
  asObject,
  asString,
  type Block,
  isObject,
  type JsonObject,
  nameIn,
  type Source,
  within,
  without,
  withRequest,
} from '../../transcript';
import { parseTimestamp } from '../timestamp';
import { markLast, mediaBlock, textIfAny, toolCall, toolDefinition, toolResult } from './converted';
import { readOpenAiBill, readOpenAiResponseBill } from './counts';
import { type Dialect, hasPart, roleOf } from './dialect';
import { itemsOf } from '../json/items';
import { definedOf, Dialogue } from './dialogue';
import { readBlock, withExtraBody, withoutSecrets } from './messages-body';
import { defaultTtlIn, fromPart, type Holder, withNative } from './native';

const OWN_PARAMS = ['max_completion_tokens', 'response_format', 'reasoning_effort', 'trajectory_format'];
/** The prompt, and what agents save around it. */
const NO_PARAMS = ['model', 'messages', 'tools', 'kwargs', 'history', 'trajectory', 'trajectory_format', 'info'];
const api = 'openai-chat';

/** Chat Completions, also as LiteLLM sends it to Claude and as agents save it. */
export const openAiChat: Dialect = {
  id: api,
  shows(body, messages) {
    if (!messages.some((message) => roleOf(message) !== '' && ('content' in message || 'tool_calls' in message)))
      return false;
    const model = asString(body.model)?.toLowerCase();
    // In a body for the Messages API itself, these roles are faults for the rules to find.
    const isNative = 'system' in body || (model?.startsWith('claude') === true && 'max_tokens' in body);
    return (
      OWN_PARAMS.some((key) => key in body) ||
      asArray(body.tools).some((tool) => 'function' in asObject(tool)) ||
      messages.some((message) => 'tool_calls' in message || 'tool_call_id' in message) ||
      hasPart(messages, ({ type }) => type === 'image_url') ||
      (!isNative &&
        (/^(openai\/|google\/)?(gpt|o\d|gemini)/.test(model ?? '') ||
          /^(system|developer)$/.test(roleOf(messages[0] ?? {}))))
    );
  },
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    const options = withExtraBody({ ...asObject(body.kwargs), ...body });
    dialogue.model = asString(options.model) ?? null;
    dialogue.tools = itemsOf(options.tools, within(source, 'tools')).flatMap((tool) =>
      withNative(readTool(tool), { api, part: tool.value }),
    );
    const defaultTtl = defaultTtlIn(options);
    for (const { value: message, source: at } of messages) {
      // mini-swe-agent keeps the response beside the message, and ends on a message that is never sent.
      const response = asObject(asObject(message.extra).response);
      const bill = readOpenAiBill(response.usage);
      if (roleOf(message) === 'exit') continue;
      dialogue.model = asString(response.model) ?? dialogue.model;
      dialogue.add(
        roleOf(message),
        readChatMessage(message, at, { api, message, defaultTtl }),
        at,
        parseTimestamp(response.created),
      );
      dialogue.endReply(bill && { id: asString(response.id), bill, source: at });
    }
    const maxTokens = options.max_tokens ?? options.max_completion_tokens;
    const params = { max_tokens: maxTokens, thinking: options.thinking, cache_control: options.cache_control };
    const native = { api, params: withoutSecrets(without(options, ...NO_PARAMS)) } as const;
    return dialogue
      .calls(source, definedOf({ ...params, tool_choice: readToolChoice(options.tool_choice) }))
      .map((call) => withRequest(call, { native }));
  },
  readReply(response, source) {
    const at = within(source, 'choices', 0, 'message');
    const blocks = readChatMessage(asObject(asObject(asArray(response.choices)[0]).message), at, { api });
    return {
      id: asString(response.id) ?? null,
      message: blocks.length > 0 ? { role: 'assistant', blocks, source: at } : undefined,
      bill: readOpenAiResponseBill(response),
    };
  },
};

export function readTool({ value: tool, source }: { value: JsonObject; source: Source }): readonly Block[] {
  const definition = asObject(tool.function ?? tool);
  const block = toolDefinition(
    { name: tool.type, ...definition },
    definition.parameters ?? definition.input_schema,
    source,
  );
  return markLast([block], tool.cache_control ?? definition.cache_control, within(source, 'cache_control'));
}

function readChatMessage(message: JsonObject, source: Source, holder: Holder): readonly Block[] {
  const content = readParts(message.content, within(source, 'content'), holder);
  const calls = itemsOf(message.tool_calls, within(source, 'tool_calls')).flatMap(({ value, source: at }) => {
    const { name, arguments: json, input } = asObject(value.function ?? value.custom);
    return withNative([toolCall(value.id, name, json ?? input, at)], { api, message, part: value });
  });
  const thinking = itemsOf(message.thinking_blocks, within(source, 'thinking_blocks')).map((item) =>
    readBlock(item.value, item.source),
  );
  const callId = message.tool_call_id ?? asArray(message.tool_call_ids)[0];
  const blocks =
    roleOf(message) === 'tool'
      ? withNative([toolResult(callId, content, source)], { api, message, part: message })
      : [...thinking, ...content, ...calls];
  return markLast(blocks, message.cache_control, within(source, 'cache_control'));
}

/** Text and image parts. The Messages API's own blocks pass through, with their markers. */
export function readParts(content: unknown, source: Source, holder?: Holder): Block[] {
  const tied = (blocks: readonly Block[], part: unknown, at: Source): Block[] =>
    blocks.map((block) => (holder ? fromPart(block, part, at, holder) : block));
  if (!Array.isArray(content)) return tied(textIfAny(content, source), content, source);
  return content.flatMap((value: unknown, index) => {
    const at = within(source, index);
    return tied(readPart(value, at), value, at);
  });
}

function readPart(value: unknown, source: Source): readonly Block[] {
  const part = asObject(value);
  if (typeof value === 'string' || /^(input_|output_)?text$/.test(nameIn(part.type)))
    return markLast(textIfAny(part.text ?? value, source), part.cache_control, within(source, 'cache_control'));
  return [
    'image_url' in part
      ? mediaBlock(asObject(part.image_url).url ?? part.image_url, undefined, source)
      : readBlock(isObject(value) ? without(part, 'prompt_cache_breakpoint') : value, source),
  ];
}

export function readToolChoice(choice: unknown): JsonObject | undefined {
  const name = asObject(asObject(choice).function ?? choice).name;
  if (name !== undefined) return { type: 'tool', name };
  return typeof choice === 'string' ? { type: choice === 'required' ? 'any' : choice } : undefined;
}
