import {
  asArray,
  asCount,
  asObject,
  asString,
  type Block,
  createBlock,
  isObject,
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
import { type Dialect, hasPart, roleOf } from './dialect';
import { itemsOf } from '../json/items';
import { definedOf, Dialogue } from './dialogue';

/** Arguments that only this SDK spells so. */
const OWN_ARGUMENTS = ['maxOutputTokens', 'providerOptions'];

/** The Vercel AI SDK's calls and model messages, and the UI messages that applications store. */
export const aiSdk: Dialect = {
  id: 'ai-sdk',
  shows: (body, messages) =>
    showsOwnArguments(body) ||
    messages.some((message) => 'providerOptions' in message) ||
    hasPart(messages, (part) => 'toolCallId' in part || 'providerOptions' in part) ||
    (messages.some((message) => roleOf(message) === 'user') &&
      hasPart(messages, ({ type }) => type === 'text', 'parts')),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    dialogue.model = asString(body.model) ?? asString(asObject(body.model).modelId) ?? null;
    const systemKey = body.instructions ? 'instructions' : 'system';
    dialogue.system = readSystem(body[systemKey], within(source, systemKey));
    dialogue.tools = readTools(body.tools, within(source, 'tools'));
    dialogue.add('user', textIfAny(body.prompt, within(source, 'prompt')), within(source, 'prompt'));
    const listed = messages.length > 0 ? messages : itemsOf(body.prompt, within(source, 'prompt'));
    for (const { value: message, source: at } of listed) {
      for (const step of stepsOf(message, at)) {
        // A UI message holds each result beside its call.
        const said = step.filter((block) => !isToolResult(block));
        dialogue.add(roleOf(message), said, at);
        dialogue.add('user', step.filter(isToolResult), at);
      }
    }
    return dialogue.calls(source, paramsOf(body));
  },
};

function showsOwnArguments(body: JsonObject): boolean {
  if ('max_tokens' in body || !(Array.isArray(body.messages) || ('model' in body && body.prompt))) return false;
  return (
    OWN_ARGUMENTS.some((key) => key in body) ||
    [body.system].flat().some((message) => roleOf(asObject(message)) === 'system') ||
    Object.values(asObject(body.tools)).some((tool) => 'inputSchema' in asObject(tool)) ||
    // Agents that save Chat Completions messages may keep instructions beside them too.
    ('instructions' in body && !asArray(body.messages).some((message) => 'tool_calls' in asObject(message)))
  );
}

/** Text, a system message, or a list of them. */
function readSystem(system: unknown, source: Source): readonly Block[] {
  if (Array.isArray(system)) return system.flatMap((message, index) => readSystem(message, within(source, index)));
  return isObject(system) ? stepsOf(system, source).flat() : textIfAny(system, source);
}

/** A call holds its tools by name; middleware sees them as a list. */
function readTools(tools: unknown, source: Source): Block[] {
  const entries = Array.isArray(tools) ? [...tools.entries()] : Object.entries(asObject(tools));
  return entries.flatMap(([key, value]) => {
    const [tool, at] = [asObject(value), within(source, key)];
    const name = typeof key === 'string' ? key : tool.name;
    const schema = asObject(tool.inputSchema).jsonSchema ?? tool.inputSchema;
    return withOwnMarker([toolDefinition({ name, description: tool.description }, schema, at)], tool, at);
  });
}

function paramsOf(body: JsonObject): JsonObject {
  const { type, budgetTokens } = asObject(providerOption(body, 'thinking', 'reasoningConfig'));
  const effort = providerOption(body, 'effort');
  const outputTokens = asCount(body.maxOutputTokens);
  return definedOf({
    // The SDK adds the thinking budget to the limit that it is given.
    max_tokens: outputTokens === undefined ? undefined : outputTokens + (asCount(budgetTokens) ?? 0),
    thinking: type && definedOf({ type, budget_tokens: budgetTokens }),
    output_config: effort && { effort },
    cache_control: providerOption(body, 'cacheControl', 'cache_control'),
  });
}

/** Each provider package has its own key in `providerOptions`, and a file does not say which package sent the call. */
function providerOption({ providerOptions }: JsonObject, ...names: string[]): unknown {
  return Object.values(asObject(providerOptions))
    .flatMap((options) => names.map((name) => asObject(options)[name]))
    .find(Boolean);
}

function withOwnMarker(blocks: readonly Block[], owner: JsonObject, source: Source): readonly Block[] {
  const marker = providerOption(owner, 'cacheControl', 'cache_control', 'cachePoint');
  return markLast(blocks, marker, within(source, 'providerOptions'));
}

/** A UI message holds a whole tool loop, with a `step-start` part before each reply. Any other message is one step. */
function stepsOf(message: JsonObject, source: Source): (readonly Block[])[] {
  const key = 'parts' in message ? 'parts' : 'content';
  let step = textIfAny(message[key], within(source, key));
  const earlier: Block[][] = [];
  for (const { value: part, source: at } of itemsOf(message[key], within(source, key))) {
    if (part.type !== 'step-start') step.push(...withOwnMarker(readPart(part, at), part, at));
    else {
      earlier.push(step);
      step = [];
    }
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
