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
import { withCurrentDefinition } from '../written-tool';
import { UNNAMED_GEMINI } from './models';

/** Gemini 3 and later reject a call of the current turn that has no signature. This one is for another model's calls. */
const FOREIGN_SIGNATURE = 'skip_thought_signature_validator';

const CALLING_MODES: Readonly<Record<string, string>> = { auto: 'AUTO', any: 'ANY', tool: 'ANY', none: 'NONE' };

/** A body of `generateContent`. What a policy has not changed stays as the file has it. */
export function renderGeminiBody(request: Request): JsonObject {
  const { model, tools, system, history, native } = request;
  // A response repeats the name of its call, and the id if the call has one.
  const calls = new Map<string | undefined, JsonObject>();
  const partOf = (block: Block): JsonObject => {
    const { type, data } = block;
    const source = asObject(data.source);
    if (type === 'tool_use') {
      const { functionCall, function_call: snakeCall } = block.native?.part ?? {};
      calls.set(callIdOf(block), { id: asObject(functionCall ?? snakeCall).id, name: data.name });
    }
    if (block.native?.part) return block.native.part;
    if (type === 'tool_use')
      return { functionCall: { name: data.name, args: data.input }, thoughtSignature: FOREIGN_SIGNATURE };
    if (type === 'tool_result')
      return { functionResponse: { ...calls.get(callIdOf(block)), response: { output: textOf(block) } } };
    if (source.type === 'base64') return { inlineData: { mimeType: source.media_type, data: source.data } };
    return source.type === 'url' ? { fileData: { fileUri: source.url } } : { text: textOf(block) };
  };
  const functionDeclarations = tools.map((tool) => {
    const { name, description, input_schema: parametersJsonSchema } = tool.data;
    return tool.native?.part
      ? withCurrentDefinition(tool.native.part, tool)
      : { name, description, parametersJsonSchema };
  });
  const { tools: hosted, ...params } = native?.params ?? portableParamsOf(request.params);
  const groups = [...(tools.length > 0 ? [{ functionDeclarations }] : []), ...(Array.isArray(hosted) ? hosted : [])];
  return {
    ...(model !== UNNAMED_GEMINI && { model }),
    ...params,
    ...(groups.length > 0 && { tools: groups }),
    ...(system.length > 0 && { systemInstruction: { parts: system.map(partOf) } }),
    contents: messagesOf(history).map(({ role, blocks }) => ({
      role: role === 'assistant' ? 'model' : 'user',
      parts: blocks.filter((block) => !isThinking(block)).map(partOf),
    })),
  };
}

/** What Gemini takes of a body that was written for another API. */
function portableParamsOf({ max_tokens: maxOutputTokens, tool_choice: toolChoice }: JsonObject): JsonObject {
  const { type, name } = asObject(toolChoice);
  const mode = CALLING_MODES[String(type)];
  const functionCallingConfig = { mode, ...(type === 'tool' && { allowedFunctionNames: [name] }) };
  return {
    ...(maxOutputTokens !== undefined && { generationConfig: { maxOutputTokens } }),
    ...(mode && { toolConfig: { functionCallingConfig } }),
  };
}
