import {
  asArray,
  asCount,
  asObject,
  asString,
  type Block,
  type JsonObject,
  nameIn,
  type Source,
  within,
  without,
  withRequest,
} from '../../transcript';
import { jsonText, mediaBlock, textIfAny, toolCall, toolDefinition, toolResult, unknownBlock } from './converted';
import { billOfCounts } from './counts';
import { type Dialect, hasPart, roleOf } from './dialect';
import { itemsOf } from '../json/items';
import { Dialogue } from './dialogue';
import { withoutSecrets } from './messages-body';
import { withNative } from './native';
import { termsOfTier } from '../../providers/service-tier';

/** The body names no model. This stands for one, so that no price is applied. */
export const SOME_GEMINI = 'gemini';

const api = 'gemini';

/** The API takes each key in camel case or snake case, and clients mix them. */
function field(object: JsonObject, source: Source, camelKey: string): { value: unknown; source: Source } {
  const key = camelKey in object ? camelKey : camelKey.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return { value: object[key], source: within(source, key) };
}

export const gemini: Dialect = {
  id: api,
  // A body may leave out the role, which is then the user's.
  shows: (body, messages) =>
    ('contents' in body || messages.some((message) => /^(user|model)$/.test(roleOf(message)))) &&
    hasPart(messages, (part) => !('type' in part), 'parts'),
  read({ body, source, messages }) {
    const dialogue = new Dialogue();
    const readParts = createPartReader();
    const instruction = field(body, source, 'systemInstruction');
    dialogue.model = asString(body.model) ?? SOME_GEMINI;
    dialogue.system = [
      ...textIfAny(instruction.value, instruction.source),
      ...readParts(asObject(instruction.value), instruction.source),
    ];
    dialogue.tools = itemsOf(body.tools, within(source, 'tools')).flatMap((group) => {
      const declarations = field(group.value, group.source, 'functionDeclarations');
      return itemsOf(declarations.value, declarations.source).flatMap(({ value: tool, source: at }) => {
        const schema = tool.parameters ?? field(tool, at, 'parametersJsonSchema').value;
        return withNative([toolDefinition(tool, schema, at)], { api, part: tool });
      });
    });
    for (const { value, source: at } of messages)
      dialogue.add(roleOf(value) === 'model' ? 'assistant' : 'user', readParts(value, at), at);
    const hosted = asArray(body.tools)
      .map((group) => without(asObject(group), 'functionDeclarations', 'function_declarations'))
      .filter((group) => Object.keys(group).length > 0);
    const rest = withoutSecrets(without(body, 'model', 'contents', 'tools', 'systemInstruction', 'system_instruction'));
    const native = { api, params: hosted.length > 0 ? { ...rest, tools: hosted } : rest } as const;
    // What an explicit cache holds is on the server.
    const isPartial = Boolean(field(body, source, 'cachedContent').value);
    return dialogue
      .calls(source)
      .map((call) => ({ ...withRequest(call, { native }), ...(isPartial && { known: 'messages' }) }));
  },
  readReply(response, source) {
    const usage = asObject(field(response, source, 'usageMetadata').value);
    const count = (key: string): number | undefined => asCount(field(usage, source, key).value);
    const output = (count('candidatesTokenCount') ?? 0) + (count('thoughtsTokenCount') ?? 0);
    const prompt = count('promptTokenCount');
    const bill = billOfCounts({
      prompt: prompt && prompt + (count('toolUsePromptTokenCount') ?? 0),
      read: count('cachedContentTokenCount'),
      output,
    });
    const tier = field(usage, source, 'serviceTier').value ?? field(usage, source, 'trafficType').value;
    return { id: asString(response.responseId) ?? null, bill: bill && { ...bill, ...termsOfTier(tier) } };
  },
};

/** Calls need not have ids: the nth response of a function answers its nth call. */
function createPartReader(): (content: JsonObject, source: Source) => Block[] {
  const counts = new Map<string, number>();
  const idOf = (kind: string, { id, name }: JsonObject): unknown => {
    const key = `${kind} ${nameIn(name)}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return id ?? `${nameIn(name)}_${counts.get(key)}`;
  };
  const readPart = (part: JsonObject, source: Source): Block[] => {
    const [call, response, inline] = ['functionCall', 'functionResponse', 'inlineData'].map(
      (key) => field(part, source, key).value,
    );
    if (call) return [toolCall(idOf('call', asObject(call)), asObject(call).name, asObject(call).args, source)];
    if (response)
      return [toolResult(idOf('response', asObject(response)), jsonText(asObject(response).response), source)];
    if (inline) return [mediaBlock(asObject(inline).data, field(asObject(inline), source, 'mimeType').value, source)];
    if ('text' in part) return part.thought === true ? [] : textIfAny(part.text, source);
    return [unknownBlock(part, source)];
  };
  return (content, source) =>
    itemsOf(content.parts, within(source, 'parts')).flatMap((item) =>
      withNative(readPart(item.value, item.source), { api, message: content, part: item.value }),
    );
}
