// What the attributes of a span mean under the GenAI conventions, OpenLLMetry, OpenInference and the Vercel AI SDK.
import { addUsage, asObject, asString, type Bill, nameIn, type Source } from '../../transcript';
import { billOf, type Counts, sumOf } from '../dialects/counts';
import type { Item } from '../json/embedded-json';
import { assembled } from '../json/items';
import type { Attributes } from './attributes';
import { billOfClaudeCode, sessionFactsOf } from './claude-code-telemetry';
import { parsed } from './messages';
import type { TracedCall } from './traced-calls';

const usageNames = (...names: string[]): string[] => names.map((name) => `gen_ai.usage.${name}`);
const INPUT = [
  ...usageNames('input_tokens', 'prompt_tokens'),
  'llm.token_count.prompt',
  'input_token_count',
  'ai.usage.inputTokens',
  'ai.usage.promptTokens',
];
const OUTPUT = [
  ...usageNames('output_tokens', 'completion_tokens'),
  'llm.token_count.completion',
  'output_token_count',
  'ai.usage.outputTokens',
  'ai.usage.completionTokens',
];
const READ = [
  ...usageNames(
    'cache_read.input_tokens',
    'cache_read_input_tokens',
    'cache_read_tokens',
    'details.cache_read_tokens',
    'details.cache_read_input_tokens',
    'input_tokens.cached',
    'cached_tokens',
  ),
  'llm.token_count.prompt_details.cache_read',
  'ai.usage.cachedInputTokens',
  'cached_token_count',
];
const WRITTEN = [
  ...usageNames(
    'cache_write.input_tokens',
    'cache_creation.input_tokens',
    'cache_creation_input_tokens',
    'cache_write_input_tokens',
    'cache_write_tokens',
    'details.cache_write_tokens',
    'details.cache_creation_input_tokens',
    'input_tokens.cache_write',
  ),
  'llm.token_count.prompt_details.cache_write',
  'ai.usage.inputTokenDetails.cacheWriteTokens',
  'cache_write_token_count',
];
const TOTAL = ['gen_ai.usage.total_tokens', 'llm.usage.total_tokens', 'llm.token_count.total', 'ai.usage.totalTokens'];
const MODEL = ['gen_ai.response.model', 'llm.model_name', 'gen_ai.request.model', 'ai.model.id', 'model'];
const KIND = ['openinference.span.kind', 'gen_ai.operation.name', 'llm.request.type'];

/** Undefined for a span that is no call to a model. */
export function callOfAttributes(
  attributes: Attributes,
  source: Source,
  timeMs: number | null,
): TracedCall | undefined {
  const bill = billOfClaudeCode(attributes) ?? withCompaction(billOfAttributes(attributes), attributes);
  const kind = nameIn(attributes.get(...KIND).value);
  if (/embed|rerank/i.test(kind) || !(bill || /^(llm|chat|completion|text_completion|generate_content)$/i.test(kind)))
    return undefined;
  const messages = (lists: string[], ...wholes: string[]): Item[] => {
    const listed = lists.flatMap((name) => attributes.list(name)).map(messageOf);
    return listed.length > 0 ? listed : [attributes.get(...wholes)];
  };
  const tools = ['llm.tools', 'llm.request.functions'].flatMap((name) => attributes.list(name)).map(toolOf);
  const definitions = attributes.get('gen_ai.tool.definitions', 'ai.prompt.tools');
  return {
    source,
    timeMs,
    bill,
    model: asString(attributes.get(...MODEL).value),
    replyId: asString(attributes.get('gen_ai.response.id', 'ai.response.id').value),
    sessionFacts: sessionFactsOf(attributes),
    system: attributes.get('gen_ai.system_instructions'),
    tools: tools.length > 0 ? { value: tools, source: definitions.source } : definitions,
    input: messages(
      ['gen_ai.prompt', 'llm.input_messages'],
      'gen_ai.input.messages',
      'ai.prompt.messages',
      'gen_ai.prompt',
      'gcp.vertex.agent.llm_request',
      'input.value',
    ),
    output: messages(
      ['gen_ai.completion', 'llm.output_messages'],
      'gen_ai.output.messages',
      'ai.response.text',
      'gen_ai.completion',
      'gcp.vertex.agent.llm_response',
      'output.value',
    ),
  };
}

/** The conventions count the cache as input. Some instrumentations do not, which the total shows. */
function billOfAttributes(attributes: Attributes): Bill | undefined {
  const [input, output, read, written, total] = [INPUT, OUTPUT, READ, WRITTEN, TOTAL].map((names) =>
    attributes.count(...names),
  );
  const reported = written === undefined ? providerCountsOf(attributes) : undefined;
  if (reported)
    return billOf({ ...reported, output, input: reported.input ?? input, read: reported.read ?? read }, 'uncached');
  const written1h = attributes.count('anthropic.usage.cache_creation.ephemeral_1h_input_tokens');
  return billOf(
    { input, output, read, written, written1h },
    total === sumOf(input, output, read, written) ? 'uncached' : 'whole',
  );
}

/** Anthropic's SDK gives a compaction apart. It does not say how much of that was cached, so all is listed as input. */
function withCompaction(bill: Bill | undefined, attributes: Attributes): Bill | undefined {
  const [input, output] = ['input', 'output'].map((name) =>
    attributes.count(`anthropic.usage.compaction.${name}_tokens`),
  );
  const compaction = billOf({ input, output }, 'whole');
  if (!bill || !compaction) return bill;
  return { ...bill, usage: addUsage(bill.usage, compaction.usage), calls: [...compaction.calls, ...bill.calls] };
}

/** Before version 6, the AI SDK leaves the cache out of input, and has Claude's writes only among the provider's metadata. */
function providerCountsOf(attributes: Attributes): Partial<Counts> | undefined {
  const metadata = asObject(asObject(parsed(attributes.get('ai.response.providerMetadata')).value).anthropic);
  const usage = asObject(metadata.usage);
  const written = usage.cache_creation_input_tokens ?? metadata.cacheCreationInputTokens;
  if (written === undefined) return undefined;
  return {
    input: usage.input_tokens,
    read: usage.cache_read_input_tokens ?? metadata.cacheReadInputTokens,
    written,
    written1h: asObject(usage.cache_creation).ephemeral_1h_input_tokens,
  };
}

/** As a Chat Completions message. OpenInference puts `message.` before each name. */
function messageOf(message: Attributes): Item {
  const get = (name: string): Item => message.get(name, `message.${name}`);
  const calls = [...message.list('tool_calls'), ...message.list('message.tool_calls')].map((call) => ({
    id: call.get('id', 'tool_call.id').value,
    function: {
      name: call.get('name', 'function.name', 'tool_call.function.name').value,
      arguments: call.get('arguments', 'function.arguments', 'tool_call.function.arguments').value,
    },
  }));
  const parts = message.list('message.contents').map((part) => {
    const url = part.get('message_content.image.image.url').value;
    return url
      ? { type: 'image_url', image_url: url }
      : { type: 'text', text: part.get('message_content.text').value ?? '' };
  });
  const [content, callId] = [get('content'), get('tool_call_id')];
  const { source } = content;
  const fields = {
    role: callId.value ? { value: 'tool', source } : get('role'),
    content: parts.length > 0 ? { value: parts, source } : content,
    ...(callId.value !== undefined && { tool_call_id: callId }),
    ...(calls.length > 0 && { tool_calls: { value: calls, source } }),
  };
  return assembled(fields, source);
}

function toolOf(tool: Attributes): unknown {
  const parameters = parsed(tool.get('parameters', 'input_schema')).value;
  return (
    parsed(tool.get('tool.json_schema')).value ?? {
      name: tool.get('name').value,
      description: tool.get('description').value,
      parameters,
    }
  );
}
