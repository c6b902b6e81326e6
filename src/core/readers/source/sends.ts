// The calls that send a request, in each SDK, brought to one shape.
import { CHAT_MODEL, optionsOf } from './evaluate/library';
import { type Arguments, type Field, fieldOf, type Fields, hole, keyOf, type Value } from './evaluate/values';
import type { Span } from './sketch';

export interface Send {
  readonly span: Span;
  readonly model?: Field;
  readonly tools?: Field;
  readonly system?: Field;
  readonly messages?: Field;
  /** Holds the top-level `cache_control`, if there is one. */
  readonly options: Fields;
}

const ANTHROPIC = /messages(?:\.with_\w+_response)?\.(?:create|stream|parse|tool_?[rR]unner)$/;
const AI_SDK = /(?:^|\.)(?:(?:generate|stream)(?:Text|Object)|ToolLoopAgent)$/;
const CONVERSE = /\.converse(?:_stream|Stream)?$|Converse(?:Stream)?Command$/;
const LANGCHAIN = /\.a?(?:invoke|stream)$/;
/** Options that put more text before the system prompt. */
const ADDS_TO_PROMPT = [
  'mcp_servers',
  'output_format',
  'response_model',
  'schema',
  'output',
  'container',
  'extra_body',
];

/** `callee` is the path of what is called, and `subject` what it is a method of. */
export function sendOf(callee: string, call: Arguments, subject: Value | undefined): Send | undefined {
  const { span, values } = call;
  const [first] = values;
  // As in `asyncio.to_thread(client.messages.create, model=...)`.
  const handed = values.findIndex(
    (value) => value.kind === 'hole' && (ANTHROPIC.test(value.key) || CONVERSE.test(value.key)),
  );
  const inner = values[handed];
  if (inner) return sendOf(keyOf(inner), { ...call, values: values.slice(handed + 1) }, undefined);
  const isLangChain = LANGCHAIN.test(callee) && !ANTHROPIC.test(callee);
  if (!isLangChain && ![ANTHROPIC, AI_SDK, CONVERSE].some((pattern) => pattern.test(callee))) return undefined;
  const unknown = (name: string): Field => ({ value: hole(name, span), span });
  if (isLangChain) {
    const isChatModel = fieldOf(subject, CHAT_MODEL) !== undefined;
    if (!first || !(isChatModel || (first.kind === 'list' && first.items.some((item) => fieldOf(item, 'role')))))
      return undefined;
    return {
      span,
      model: fieldOf(subject, 'model', 'model_name', 'modelName', 'model_id'),
      tools: fieldOf(subject, 'tools') ?? (isChatModel ? undefined : unknown('tools')),
      messages: { value: first, span },
      options: optionsOf({ ...call, values: values.slice(1) }),
    };
  }
  const options = optionsOf(call);
  const given = (...names: string[]): Field | undefined =>
    fieldOf(options, ...names) ?? (options.rest && unknown(names.join()));
  const [messages, system] = [fieldOf(options, 'messages', 'prompt'), fieldOf(options, 'system', 'instructions')];
  if (!messages && !system) return undefined;
  const toolConfig = fieldOf(options, 'toolConfig');
  const addsText = fieldOf(options, ...ADDS_TO_PROMPT) ?? fieldOf(fieldOf(options, 'output_config')?.value, 'format');
  return {
    span,
    model: fieldOf(options, 'model', 'modelId'),
    tools: fieldOf(toolConfig?.value, 'tools') ?? given('tools') ?? ((toolConfig ?? addsText) && unknown('tools')),
    system: given('system', 'instructions'),
    messages: given('messages', 'prompt'),
    options,
  };
}
