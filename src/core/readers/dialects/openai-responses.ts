import { asString, type Block, type JsonObject, type Source, within } from '../../transcript';
import { jsonText, readOpenAiBill, textIfAny, toolCall, toolResult, unknownBlock } from './converted';
import { type Dialect, hasPart, itemsOf, roleOf } from './dialect';
import { definedOf, Dialogue } from './dialogue';
import { readParts, readTool } from './openai-chat';

/** Stands for a model that the file does not name, so that no Claude rule or price is applied. */
export const SOME_GPT = 'gpt';

export const openAiResponses: Dialect = {
  id: 'openai-responses',
  shows: (body, messages) =>
    messages.some(({ type }) => type === 'function_call' || type === 'function_call_output') ||
    hasPart(messages, ({ type }) => type === 'input_text' || type === 'output_text') ||
    (typeof body.model === 'string' && 'input' in body && messages.some((message) => roleOf(message) !== '')),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    dialogue.model = asString(body.model) ?? SOME_GPT;
    dialogue.system = textIfAny(body.instructions, within(source, 'instructions'));
    dialogue.tools = itemsOf(body.tools, within(source, 'tools')).flatMap(readTool);
    for (const item of messages) dialogue.add(...readItem(item.value, item.source), item.source);
    const calls = dialogue.calls(source, definedOf({ max_tokens: body.max_output_tokens }));
    // The earlier turns are on the server.
    return body.previous_response_id ? calls.map((call) => ({ ...call, known: 'messages' })) : calls;
  },
  readReply: ({ id, usage }) => ({ id: asString(id) ?? null, bill: readOpenAiBill(usage) }),
};

export function readItem(item: JsonObject, source: Source): [role: string, blocks: Block[]] {
  const type = asString(item.type) ?? 'message';
  if (type === 'message') return [roleOf(item), readParts(item.content, within(source, 'content'))];
  // Encrypted, and of no use to another model.
  if (type === 'reasoning') return ['assistant', []];
  if (type.endsWith('_call_output')) {
    const output = Array.isArray(item.output)
      ? readParts(item.output, within(source, 'output'))
      : jsonText(item.output);
    return ['user', [toolResult(item.call_id, output, source)]];
  }
  if (!type.endsWith('_call')) return ['user', [unknownBlock(item, source)]];
  const input = item.arguments ?? item.input ?? item.action;
  return [
    'assistant',
    [item.call_id ? toolCall(item.call_id, item.name ?? type, input, source) : unknownBlock(item, source)],
  ];
}
