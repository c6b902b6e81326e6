import {
  asObject,
  asString,
  type Block,
  createBlock,
  isToolResult,
  type JsonObject,
  nameIn,
  type Source,
  within,
} from '../../transcript';
import {
  jsonText,
  markLast,
  mediaBlock,
  textIfAny,
  toolCall,
  toolDefinition,
  toolResult,
  unknownBlock,
} from './converted';
import { type Dialect, hasPart, itemsOf, roleOf } from './dialect';
import { definedOf, Dialogue } from './dialogue';

/** The Vercel AI SDK's model messages, and the UI messages that applications store. */
export const aiSdk: Dialect = {
  id: 'ai-sdk',
  shows: (_, messages) =>
    messages.some((message) => 'providerOptions' in message) ||
    hasPart(messages, (part) => 'toolCallId' in part || 'providerOptions' in part) ||
    (messages.some((message) => roleOf(message) === 'user') &&
      hasPart(messages, ({ type }) => type === 'text', 'parts')),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    dialogue.model = asString(body.model) ?? asString(asObject(body.model).modelId) ?? null;
    dialogue.system = textIfAny(body.system, within(source, 'system'));
    dialogue.tools = Object.entries(asObject(body.tools)).map(([name, tool]) => {
      const { description, inputSchema } = asObject(tool);
      return toolDefinition(
        { name, description },
        asObject(inputSchema).jsonSchema ?? inputSchema,
        within(source, 'tools', name),
      );
    });
    dialogue.add('user', textIfAny(body.prompt, within(source, 'prompt')), within(source, 'prompt'));
    for (const { value: message, source: at } of messages) {
      for (const step of stepsOf(message, at)) {
        // A UI message holds each result beside its call.
        dialogue.add(
          roleOf(message),
          step.filter((block) => !isToolResult(block)),
          at,
        );
        dialogue.add('user', step.filter(isToolResult), at);
      }
    }
    return dialogue.requests(source, definedOf({ max_tokens: body.maxOutputTokens }));
  },
};

function withOwnMarker(blocks: readonly Block[], owner: JsonObject, source: Source): readonly Block[] {
  const options = asObject(asObject(owner.providerOptions).anthropic);
  return markLast(blocks, options.cacheControl ?? options.cache_control, within(source, 'providerOptions'));
}

function stepsOf(message: JsonObject, source: Source): (readonly Block[])[] {
  const key = 'parts' in message ? 'parts' : 'content';
  let step = textIfAny(message[key], within(source, key));
  const earlier: Block[][] = [];
  for (const { value: part, source: at } of itemsOf(message[key], within(source, key))) {
    if (part.type !== 'step-start') step.push(...withOwnMarker(readPart(part, at), part, at));
    else [earlier[earlier.length], step] = [step, []];
  }
  return [...earlier, withOwnMarker(step, message, source)];
}

function readPart(part: JsonObject, source: Source): Block[] {
  const { type, toolCallId: id } = part;
  if (type === 'text') return textIfAny(part.text, source);
  if (type === 'tool-call') return [toolCall(id, part.toolName, part.input ?? part.args, source)];
  if (type === 'tool-result') {
    const { type: kind, value } = asObject(part.output);
    return [toolResult(id, jsonText(value ?? part.output ?? part.result), source, nameIn(kind).startsWith('error'))];
  }
  if (type === 'image' || type === 'file')
    return [mediaBlock(part.image ?? part.data ?? part.url, part.mediaType, source)];
  if (type === 'reasoning') {
    // Only Claude's own, with its signature, can be sent to Claude.
    const { signature } = asObject(asObject(part.providerOptions ?? part.providerMetadata).anthropic);
    return signature ? [createBlock({ type: 'thinking', thinking: part.text, signature }, { source })] : [];
  }
  if (id === undefined) return [unknownBlock(part, source)];
  const name = part.toolName ?? nameIn(type).replace(/^tool-/, '');
  return [
    toolCall(id, name, part.input, source),
    toolResult(id, jsonText(part.output ?? part.errorText), source, 'errorText' in part),
  ];
}
