import {
  asObject,
  type Block,
  callIdOf,
  isThinking,
  type JsonObject,
  messagesOf,
  type Request,
  textOf,
} from '../../transcript';

/** A body of `generateContent`, which names its model in the URL. What a policy has not changed stays as the file has it. */
export function renderGeminiBody({ tools, system, history, native }: Request): JsonObject {
  const names = new Map<string | undefined, unknown>();
  const partOf = (block: Block): JsonObject => {
    const { type, data } = block;
    const source = asObject(data.source);
    if (type === 'tool_use') names.set(callIdOf(block), data.name);
    if (block.native?.part) return block.native.part;
    if (type === 'tool_use') return { functionCall: { name: data.name, args: data.input } };
    if (type === 'tool_result')
      return { functionResponse: { name: names.get(callIdOf(block)), response: { output: textOf(block) } } };
    if (source.type === 'base64') return { inlineData: { mimeType: source.media_type, data: source.data } };
    return source.type === 'url' ? { fileData: { fileUri: source.url } } : { text: textOf(block) };
  };
  const functionDeclarations = tools.map(
    ({ data: { name, description, input_schema: schema }, native: own }) =>
      own?.part ?? { name, description, parametersJsonSchema: schema },
  );
  const { tools: hosted, ...params } = native?.params ?? {};
  const groups = [...(tools.length > 0 ? [{ functionDeclarations }] : []), ...(Array.isArray(hosted) ? hosted : [])];
  return {
    ...params,
    ...(groups.length > 0 && { tools: groups }),
    ...(system.length > 0 && { systemInstruction: { parts: system.map(partOf) } }),
    contents: messagesOf(history).map(({ role, blocks }) => ({
      role: role === 'assistant' ? 'model' : 'user',
      parts: blocks.filter((block) => !isThinking(block)).map(partOf),
    })),
  };
}
