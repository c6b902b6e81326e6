import {
  asArray,
  asObject,
  asString,
  type Block,
  type JsonObject,
  nameIn,
  type Source,
  within,
} from '../../transcript';
import { parseTimestamp } from '../timestamp';
import { markLast, mediaBlock, readOpenAiBill, textIfAny, toolCall, toolDefinition, toolResult } from './converted';
import { type Dialect, hasPart, itemsOf, roleOf } from './dialect';
import { definedOf, Dialogue } from './dialogue';
import { readBlock, withExtraBody } from './messages-body';

const OWN_PARAMS = ['max_completion_tokens', 'response_format', 'reasoning_effort', 'trajectory_format'];

/** Chat Completions, also as LiteLLM sends it to Claude and as agents save it. */
export const openAiChat: Dialect = {
  id: 'openai-chat',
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
        (/^(openai\/)?(gpt|o\d)/.test(model ?? '') || /^(system|developer)$/.test(roleOf(messages[0] ?? {}))))
    );
  },
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    const options = withExtraBody({ ...asObject(body.kwargs), ...body });
    dialogue.model = asString(options.model) ?? null;
    dialogue.tools = itemsOf(options.tools, within(source, 'tools')).flatMap(readTool);
    for (const { value: message, source: at } of messages) {
      // mini-swe-agent keeps the response beside the message, and ends on a message that is never sent.
      const response = asObject(asObject(message.extra).response);
      const bill = readOpenAiBill(response.usage);
      if (roleOf(message) === 'exit') continue;
      dialogue.model = asString(response.model) ?? dialogue.model;
      dialogue.add(roleOf(message), readChatMessage(message, at), at, parseTimestamp(response.created));
      dialogue.endReply(bill && { id: asString(response.id), bill, source: at });
    }
    const maxTokens = options.max_tokens ?? options.max_completion_tokens;
    const params = { max_tokens: maxTokens, thinking: options.thinking, cache_control: options.cache_control };
    return dialogue.calls(source, definedOf({ ...params, tool_choice: readToolChoice(options.tool_choice) }));
  },
  readReply(response, source) {
    const at = within(source, 'choices', 0, 'message');
    const blocks = readChatMessage(asObject(asObject(asArray(response.choices)[0]).message), at);
    return {
      id: asString(response.id) ?? null,
      message: blocks.length > 0 ? { role: 'assistant', blocks, source: at } : undefined,
      bill: readOpenAiBill(response.usage),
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

function readChatMessage(message: JsonObject, source: Source): readonly Block[] {
  const content = readParts(message.content, within(source, 'content'));
  const calls = itemsOf(message.tool_calls, within(source, 'tool_calls')).map(({ value, source: at }) =>
    toolCall(value.id, asObject(value.function).name, asObject(value.function).arguments, at),
  );
  const thinking = itemsOf(message.thinking_blocks, within(source, 'thinking_blocks')).map((item) =>
    readBlock(item.value, item.source),
  );
  const callId = message.tool_call_id ?? asArray(message.tool_call_ids)[0];
  const blocks =
    roleOf(message) === 'tool' ? [toolResult(callId, content, source)] : [...thinking, ...content, ...calls];
  return markLast(blocks, message.cache_control, within(source, 'cache_control'));
}

/** Text and image parts. The Messages API's own blocks pass through, with their markers. */
export function readParts(content: unknown, source: Source): Block[] {
  if (!Array.isArray(content)) return textIfAny(content, source);
  return content.flatMap((value: unknown, index) => {
    const [part, at] = [asObject(value), within(source, index)];
    if (typeof value === 'string' || /^(input_|output_)?text$/.test(nameIn(part.type))) {
      return markLast(textIfAny(part.text ?? value, at), part.cache_control, within(at, 'cache_control'));
    }
    return 'image_url' in part
      ? mediaBlock(asObject(part.image_url).url ?? part.image_url, undefined, at)
      : readBlock(part, at);
  });
}

function readToolChoice(choice: unknown): JsonObject | undefined {
  const name = asObject(asObject(choice).function).name;
  if (name !== undefined) return { type: 'tool', name };
  return typeof choice === 'string' ? { type: choice === 'required' ? 'any' : choice } : undefined;
}
