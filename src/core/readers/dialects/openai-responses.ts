import {
  asObject,
  asString,
  type Bill,
  type Block,
  type JsonObject,
  type Source,
  type Ttl,
  within,
  without,
  withRequest,
} from '../../transcript';
import { jsonText, textIfAny, toolCall, toolResult, unknownBlock } from './converted';
import { billOfCounts, readOpenAiResponseBill, sumOf } from './counts';
import { type Dialect, hasPart, roleOf } from './dialect';
import { type Entry, itemsOf, listIn } from '../json/items';
import { definedOf, Dialogue } from './dialogue';
import { withExtraBody, withoutSecrets } from './messages-body';
import { defaultTtlIn, withNative } from './native';
import { readParts, readTool, readToolChoice } from './openai-chat';

/** Stands for a model that the file does not name, so that no price is applied. */
export const SOME_GPT = 'gpt';

const api = 'openai-responses';

export const openAiResponses: Dialect = {
  id: api,
  shows: (body, messages) =>
    messages.some(({ type }) => type === 'function_call' || type === 'function_call_output') ||
    hasPart(messages, ({ type }) => type === 'input_text' || type === 'output_text') ||
    (typeof body.model === 'string' && 'input' in body && messages.some((message) => roleOf(message) !== '')) ||
    hasPlainInput(body),
  read({ body: written, source, messages }) {
    const [body, dialogue] = [withExtraBody(written), new Dialogue()];
    const readItem = createItemReader(defaultTtlIn(body));
    dialogue.model = asString(body.model) ?? SOME_GPT;
    dialogue.system = withNative(textIfAny(body.instructions, within(source, 'instructions')), { api });
    dialogue.tools = itemsOf(body.tools, within(source, 'tools')).flatMap((tool) =>
      withNative(readTool(tool), { api, part: tool.value }),
    );
    const input = within(source, 'input');
    dialogue.add('user', withNative(textIfAny(body.input, input), { api }), input);
    for (const [index, item] of messages.entries()) {
      if (index === 0 && isToolList(item.value)) dialogue.tools = [...dialogue.tools, ...toolsOfList(item)];
      else dialogue.add(...readItem(item.value, item.source), item.source);
    }
    const params = definedOf({ max_tokens: body.max_output_tokens, tool_choice: readToolChoice(body.tool_choice) });
    const native = { api, params: withoutSecrets(without(body, 'model', 'instructions', 'tools', 'input')) } as const;
    const calls = dialogue.calls(source, params).map((call) => withRequest(call, { native }));
    // The earlier turns, or a stored prompt, are on the server.
    const continues = asString(body.previous_response_id);
    const isPartial = Boolean(continues ?? body.conversation ?? body.prompt);
    return isPartial ? calls.map((call) => ({ ...call, known: 'messages', continues })) : calls;
  },
  readReply: (response) => ({
    id: asString(response.id) ?? null,
    missReason: asString(asObject(response.prompt_cache_diagnostics).reason),
    bill: readOpenAiResponseBill(response) ?? readInteractionBill(asObject(response.usage)),
  }),
};

/** Embeddings and speech take a string too, and a trace keeps an output beside its input. */
function hasPlainInput(body: JsonObject): boolean {
  const { model, input } = body;
  const isOther = ['output', 'type', 'messages', 'voice'].some((key) => key in body);
  return typeof model === 'string' && typeof input === 'string' && !isOther && !/embed|moderation|tts/i.test(model);
}

/** Gemini's Interactions API takes a body of the same shape. */
function readInteractionBill(usage: JsonObject): Bill | undefined {
  return billOfCounts({
    prompt: usage.total_input_tokens && sumOf(usage.total_input_tokens, usage.total_tool_use_tokens),
    read: usage.total_cached_tokens,
    output: sumOf(usage.total_output_tokens, usage.total_thought_tokens),
  });
}

/** Codex sends its tools as the first item of the input. */
export function isToolList({ type }: JsonObject): boolean {
  return type === 'additional_tools';
}

export function toolsOfList(list: Entry, group = list): Block[] {
  return listIn(group, 'tools').flatMap((tool) =>
    tool.value.type === 'namespace'
      ? toolsOfList(list, tool)
      : withNative(readTool(tool), { api, message: list.value, part: tool.value }),
  );
}

type ReadItem = [role: string, blocks: Block[]];

/** Give it items in order. Reasoning is encrypted, and of no use to another model, so it only travels with the next block. */
export function createItemReader(defaultTtl?: Ttl): (item: JsonObject, source: Source) => ReadItem {
  let reasoning: JsonObject[] = [];
  return (item, source) => {
    if (item.type === 'reasoning') {
      reasoning.push(item);
      return ['assistant', []];
    }
    const [role, blocks] = readItem(item, source, defaultTtl);
    const [first] = blocks;
    if (!first?.native || reasoning.length === 0) return [role, blocks];
    blocks[0] = { ...first, native: { ...first.native, reasoning } };
    reasoning = [];
    return [role, blocks];
  };
}

function readItem(item: JsonObject, source: Source, defaultTtl: Ttl | undefined): ReadItem {
  const type = asString(item.type) ?? 'message';
  const holder = { api, message: item, defaultTtl } as const;
  const whole = (block: Block): Block[] => withNative([block], { api, message: item, part: item });
  if (type === 'message') return [roleOf(item), readParts(item.content, within(source, 'content'), holder)];
  if (type.endsWith('_call_output')) {
    const output = Array.isArray(item.output)
      ? readParts(item.output, within(source, 'output'), holder)
      : jsonText(item.output);
    return ['user', whole(toolResult(item.call_id, output, source))];
  }
  if (!type.endsWith('_call')) return ['user', whole(unknownBlock(item, source))];
  const input = item.arguments ?? item.input ?? item.action;
  return [
    'assistant',
    whole(item.call_id ? toolCall(item.call_id, item.name ?? type, input, source) : unknownBlock(item, source)),
  ];
}
