import {
  asCount,
  asObject,
  asString,
  type Block,
  type JsonObject,
  nameIn,
  type Source,
  within,
} from '../../transcript';
import {
  billOfCounts,
  jsonText,
  mediaBlock,
  textIfAny,
  toolCall,
  toolDefinition,
  toolResult,
  unknownBlock,
} from './converted';
import { type Dialect, hasPart, itemsOf, roleOf } from './dialect';
import { Dialogue } from './dialogue';

/** The body names no model. This stands for one, so that no Claude rule or price is applied. */
export const SOME_GEMINI = 'gemini';

/** The API takes each key in camel case or snake case, and clients mix them. */
function field(object: JsonObject, source: Source, camelKey: string): { value: unknown; source: Source } {
  const key = camelKey in object ? camelKey : camelKey.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return { value: object[key], source: within(source, key) };
}

export const gemini: Dialect = {
  id: 'gemini',
  shows: (_, messages) =>
    messages.some((message) => /^(user|model)$/.test(roleOf(message))) &&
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
      return itemsOf(declarations.value, declarations.source).map(({ value: tool, source: at }) =>
        toolDefinition(tool, tool.parameters ?? field(tool, at, 'parametersJsonSchema').value, at),
      );
    });
    for (const { value, source: at } of messages)
      dialogue.add(roleOf(value) === 'model' ? 'assistant' : 'user', readParts(value, at), at);
    return dialogue.calls(source);
  },
  readReply(response, source) {
    const usage = asObject(field(response, source, 'usageMetadata').value);
    const count = (key: string): number | undefined => asCount(field(usage, source, key).value);
    const output = (count('candidatesTokenCount') ?? 0) + (count('thoughtsTokenCount') ?? 0);
    return {
      id: asString(response.responseId) ?? null,
      bill: billOfCounts({ prompt: count('promptTokenCount'), read: count('cachedContentTokenCount'), output }),
    };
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
    itemsOf(content.parts, within(source, 'parts')).flatMap((item) => readPart(item.value, item.source));
}
