// The two calls of two-calls.ts, as tools that trace or capture calls record them.
import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import {
  COUNTS,
  WITHOUT_WRITES,
  body,
  chat,
  chatCall,
  chatUsage,
  input,
  iso,
  json,
  lines,
  messages,
  model,
  ms,
  reply,
  said,
  sent,
  two,
  usage,
} from './two-calls';

const otlp = (attributes: object) =>
  Object.entries(attributes).map(([key, value]) => ({
    key,
    value: typeof value === 'number' ? { intValue: `${value}` } : { stringValue: value },
  }));
/** The children come last first, under a parent that sums them. */
const trace = (attributesOf: (n: number) => object) => {
  const span = (spanId: string, second: number, attributes: object, parentSpanId?: string) => ({
    traceId: 't',
    spanId,
    parentSpanId,
    startTimeUnixNano: `${ms(second)}000000`,
    attributes: otlp(attributes),
  });
  const calls = two((n) => span(`s${n}`, n, attributesOf(n), 'step')).reverse();
  const spans = [...calls, span('step', 0, {}, 'root'), span('root', 0, { 'gen_ai.usage.input_tokens': 6072 })];
  return json({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
};
const genAiMessages = [
  { role: 'user', parts: [{ type: 'text', content: 'Cold?' }] },
  { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'weather', arguments: input }] },
  { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: '4 degrees' }] },
  { role: 'assistant', parts: [{ type: 'text', content: 'Yes.' }] },
];
const flat = (prefix: string, value: unknown): object =>
  typeof value === 'object'
    ? Object.assign({}, ...Object.entries(value).map(([key, inner]) => flat(`${prefix}.${key}`, inner)))
    : { [prefix]: value };
const inOpenInference = (list) =>
  list.map(({ tool_calls: calls = [], ...message }) => ({
    message: { ...message, tool_calls: calls.map((call) => ({ tool_call: call })) },
  }));

const langChain = [
  ['HumanMessage', { content: 'Cold?' }],
  ['AIMessage', { content: '', tool_calls: [{ id: 'c1', name: 'weather', args: input }] }],
  ['ToolMessage', { content: '4 degrees', tool_call_id: 'c1' }],
  ['AIMessage', { content: 'Yes.' }],
].map(([name, kwargs]: [string, object], index) => {
  const { whole, output, read, written } = COUNTS[index >> 1];
  const counts = {
    input_tokens: whole,
    output_tokens: output,
    input_token_details: { cache_read: read, cache_creation: written },
  };
  return {
    lc: 1,
    type: 'constructor',
    id: ['langchain', name],
    kwargs: { ...kwargs, ...(index % 2 && { usage_metadata: counts }) },
  };
});

export const CASSETTE_KEY = 'dummy-cassette-key';
const cassette = (encode: (text: string) => unknown) => ({
  interactions: ['/v1/messages/count_tokens', '/v1/messages', '/v1/messages?beta=true'].map((path, index) => ({
    request: {
      method: 'POST',
      uri: `https://api.example.com${path}`,
      headers: { 'x-api-key': [CASSETTE_KEY] },
      body: JSON.stringify({ model, ...body(index >> 1) }),
    },
    response: {
      status: { code: 200 },
      headers: { Date: [new Date(ms(index)).toUTCString()] },
      body: { string: encode(JSON.stringify(reply(index >> 1))) },
    },
  })),
});
export const YAML_CASSETTE = stringify(cassette(gzipSync), { customTags: ['binary'] });

export const TRACES = {
  'opentelemetry conventions': {
    text: trace((n) => ({
      'gen_ai.request.model': model,
      'gen_ai.input.messages': JSON.stringify(sent(n, genAiMessages)),
      'gen_ai.output.messages': JSON.stringify([said(n, genAiMessages)]),
      'gen_ai.usage.input_tokens': COUNTS[n].whole,
      'gen_ai.usage.output_tokens': COUNTS[n].output,
      'gen_ai.usage.cache_read.input_tokens': COUNTS[n].read,
      'gen_ai.usage.cache_creation.input_tokens': COUNTS[n].written,
    })),
  },
  'opentelemetry OpenLLMetry, with input that leaves out the cache': {
    text: trace((n) => ({
      'gen_ai.response.model': model,
      ...flat('gen_ai.prompt', sent(n, chat)),
      ...flat('gen_ai.completion', [said(n, chat)]),
      ...flat('gen_ai.usage', usage[n]),
    })),
  },
  'opentelemetry OpenInference': {
    text: trace((n) => ({
      'llm.model_name': model,
      ...flat('llm.input_messages', inOpenInference(sent(n, chat))),
      ...flat('llm.output_messages', inOpenInference([said(n, chat)])),
      ...flat('llm.token_count', {
        prompt: COUNTS[n].whole,
        completion: COUNTS[n].output,
        prompt_details: { cache_read: COUNTS[n].read, cache_write: COUNTS[n].written },
      }),
    })),
  },
  langfuse: {
    text: json({
      input: [messages[0]],
      observations: [
        { id: 'root', traceId: 't', type: 'GENERATION', usageDetails: { input: 6072, output: 60 } },
        ...COUNTS.map(({ input: uncached, read, written, output, whole }, n) => ({
          id: `o${n}`,
          traceId: 't',
          parentObservationId: 'root',
          type: 'GENERATION',
          model,
          startTime: iso(n),
          input: JSON.stringify(sent(n)),
          output: said(n),
          usageDetails: {
            input: uncached,
            input_cache_read: read,
            input_cache_creation: written,
            output: output - 5,
            output_reasoning: 5,
            total: whole + output,
          },
        })).reverse(),
      ],
    }),
  },
  braintrust: {
    text: lines(
      two((n) => ({
        span_id: `s${n}`,
        root_span_id: 'root',
        span_parents: ['root'],
        created: iso(n),
        span_attributes: { type: 'llm' },
        metadata: { model },
        input: sent(n),
        output: said(n),
        metrics: {
          prompt_tokens: COUNTS[n].whole,
          completion_tokens: COUNTS[n].output,
          prompt_cached_tokens: COUNTS[n].read,
          prompt_cache_creation_tokens: COUNTS[n].written,
        },
      })),
    ),
  },
  langsmith: {
    text: lines(
      two((n) => [
        {
          id: `r${n}`,
          trace_id: 't',
          run_type: 'llm',
          start_time: iso(n).slice(0, -1),
          inputs: { messages: [sent(n, langChain)] },
          extra: { metadata: { ls_model_name: model } },
        },
        {
          dotted_order: `20261201T090000000000Zr${n}`,
          trace_id: 't',
          outputs: { generations: [[{ text: '', message: said(n, langChain) }]] },
        },
      ]).flat(),
    ),
  },
  'bedrock-invocation-log': {
    text: lines(
      two((n) => ({
        schemaType: 'ModelInvocationLog',
        timestamp: iso(n),
        requestId: `r${n}`,
        operation: 'InvokeModel',
        modelId: `global.anthropic.${model}`,
        // The first body was too large, and is kept elsewhere.
        input: {
          inputTokenCount: COUNTS[n].input,
          cacheReadInputTokenCount: COUNTS[n].read,
          cacheWriteInputTokenCount: COUNTS[n].written,
          inputBodyJson: n ? body(n) : undefined,
        },
        output: { outputTokenCount: COUNTS[n].output, outputBodyJson: reply(n) },
      })),
    ),
  },
  vcr: { text: json(cassette(String)) },
  'copilot-replay': {
    total: WITHOUT_WRITES,
    text: json({
      exportedAt: iso(9),
      prompts: two((n) => ({
        logs: [
          { kind: 'toolCall' },
          {
            kind: 'request',
            metadata: { model, startTime: iso(n), usage: chatUsage[n] },
            requestMessages: {
              messages: sent(n, [
                { role: 1, content: [{ type: 1, text: 'Cold?' }, { type: 3 }] },
                { role: 2, content: [], toolCalls: [chatCall] },
                { role: 3, content: [{ type: 1, text: '4 degrees' }], toolCallId: 'c1' },
              ]),
            },
            response: { message: [said(n, chat).content] },
          },
        ],
      })),
    }),
  },
};
