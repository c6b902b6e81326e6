// One conversation in every format: a system prompt, a question, a call, its result, and (in some) usage.
import { idleSession } from './claude-code';
import { IMPORTS } from './imports';
import { EVENTS, REPLY, sse } from './replies';
import { assistant, body, call, marked, result, user } from './requests';

const json = (value) => JSON.stringify(value, null, 2);
export const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

const [input, schema, when] = [{ city: 'Oslo' }, { type: 'object' }, '2026-12-01T09:00:00.000Z'];
export const NATIVE = body({
  tools: [{ name: 'weather', description: 'Looks it up.', input_schema: schema }],
  system: [marked('Be brief.')],
  messages: [user('Cold?'), assistant(call('c1', input, 'weather')), user(result('c1', '4 degrees'))],
});
const url = 'https://api.example.com/v1/messages?beta=true';
export const SECRET = 'dummy-secret-key';

const chatMessages = [
  { role: 'system', content: [marked('Be brief.')] },
  { role: 'user', content: 'Cold?' },
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c1', type: 'function', function: { name: 'weather', arguments: JSON.stringify(input) } }],
  },
  { role: 'tool', tool_call_id: 'c1', content: '4 degrees' },
];
const chatUsage = {
  prompt_tokens: 3601,
  completion_tokens: 20,
  cache_creation_input_tokens: 160,
  prompt_tokens_details: { cached_tokens: 3435 },
};
const items = [
  { role: 'user', content: [{ type: 'input_text', text: 'Cold?' }] },
  { type: 'reasoning', summary: [] },
  { type: 'function_call', call_id: 'c1', name: 'weather', arguments: JSON.stringify(input) },
  { type: 'function_call_output', call_id: 'c1', output: '4 degrees' },
];
const constructed = (name: string, kwargs) => ({
  lc: 1,
  type: 'constructor',
  id: ['langchain', 'schema', 'messages', name],
  kwargs,
});
const rollout = (type: string, payload) => ({ timestamp: when, type, payload });
const tokenCount = rollout('event_msg', {
  type: 'token_count',
  info: {
    total_token_usage: { total_tokens: 3621 },
    last_token_usage: { input_tokens: 3601, cached_input_tokens: 3435, output_tokens: 20 },
  },
});

export const harEntry = (request, content, status = 200, address = url) => ({
  startedDateTime: when,
  request: {
    url: address,
    headers: [
      { name: 'X-Api-Key', value: SECRET },
      { name: 'Anthropic-Beta', value: 'a, b' },
    ],
    postData: { text: JSON.stringify(request) },
  },
  response: { status, content },
});

const WRITTEN = { input: 6, cacheWrite5m: 160, cacheWrite1h: 0, cacheRead: 3435, output: 20 };
const UNWRITTEN = { ...WRITTEN, input: 166, cacheWrite5m: 0 };

/** `usage` is that of the last request; `lacks` is what the format does not hold. */
export const FORMATS: Record<
  string,
  { text: string; usage?: object; lacks?: string[]; model?: string | null; id?: string }
> = {
  'anthropic-messages': { text: json(NATIVE) },
  'message-array': { text: json(NATIVE.messages), lacks: ['system', 'tools', 'marker'], model: null },
  'message-lines': { text: lines(chatMessages), lacks: ['tools'], model: null },
  'request-log': {
    text: lines([1, 2].map(() => ({ timestamp: when, request: NATIVE, response: REPLY }))),
    usage: WRITTEN,
  },
  'captured-traffic': {
    text: lines(
      [1, 2].map(() => ({
        request: { timestamp: 1_796_115_600.25, url, headers: { 'x-api-key': SECRET }, body: NATIVE },
        response: { status_code: 200, body: null, body_raw: sse(EVENTS) },
      })),
    ),
    usage: WRITTEN,
  },
  'proxy log': {
    id: 'captured-traffic',
    text: lines([{ request_body: JSON.stringify(NATIVE), response_body: JSON.stringify(REPLY) }]),
    usage: WRITTEN,
  },
  har: {
    text: json({
      log: {
        entries: [
          harEntry({}, {}, 200, 'https://example.com/other'),
          harEntry(NATIVE, { text: btoa(sse(EVENTS)), encoding: 'base64' }),
        ],
      },
    }),
    usage: WRITTEN,
  },
  'message-batches': {
    text: lines([
      { requests: [{ custom_id: 'a', params: NATIVE }] },
      { custom_id: 'a', result: { type: 'succeeded', message: REPLY } },
    ]),
    usage: WRITTEN,
  },
  'bedrock-converse': {
    model: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0',
    usage: WRITTEN,
    text: lines([
      {
        url: 'https://bedrock.example.com/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse',
        request: {
          system: [{ text: 'Be brief.' }, { cachePoint: { type: 'default' } }],
          toolConfig: {
            tools: [{ toolSpec: { name: 'weather', description: 'Looks it up.', inputSchema: { json: schema } } }],
          },
          messages: [
            { role: 'user', content: [{ text: 'Cold?' }] },
            { role: 'assistant', content: [{ toolUse: { toolUseId: 'c1', name: 'weather', input } }] },
            { role: 'user', content: [{ toolResult: { toolUseId: 'c1', content: [{ text: '4 degrees' }] } }] },
          ],
        },
        response: {
          usage: {
            inputTokens: 6,
            cacheWriteInputTokens: 160,
            cacheWriteInputTokenCount: 160,
            cacheReadInputTokens: 3435,
            outputTokens: 20,
          },
        },
      },
    ]),
  },
  'openai-chat': {
    usage: WRITTEN,
    text: json({
      messages: chatMessages,
      tools: [{ type: 'function', function: { name: 'weather', description: 'Looks it up.', parameters: schema } }],
      response: { model: 'claude-sonnet-5', usage: chatUsage },
    }),
  },
  'openai-responses': {
    model: 'gpt-5',
    lacks: ['marker'],
    usage: UNWRITTEN,
    text: json({
      request: {
        model: 'gpt-5',
        instructions: 'Be brief.',
        tools: [{ type: 'function', name: 'weather', description: 'Looks it up.', parameters: schema }],
        input: items,
      },
      response: { usage: { input_tokens: 3601, input_tokens_details: { cached_tokens: 3435 }, output_tokens: 20 } },
    }),
  },
  codex: {
    model: 'gpt-5.4',
    lacks: ['tools', 'marker'],
    usage: UNWRITTEN,
    text: lines([
      rollout('session_meta', { base_instructions: { text: 'Be brief.' } }),
      rollout('turn_context', { model: 'gpt-5.4' }),
      rollout('event_msg', { type: 'token_count', info: null }),
      ...items.slice(0, 3).map((item) => rollout('response_item', item)),
      rollout('event_msg', {
        ...tokenCount.payload,
        info: { ...tokenCount.payload.info, total_token_usage: { total_tokens: 1 } },
      }),
      rollout('response_item', items[3]),
      rollout('response_item', {
        type: 'message',
        role: 'assistant',
        content: [{ type: 'output_text', text: 'Yes.' }],
      }),
      rollout('event_msg', { type: 'agent_message', message: 'Yes.' }),
      tokenCount,
      tokenCount,
    ]),
  },
  gemini: {
    model: 'gemini-3-pro',
    lacks: ['marker'],
    usage: UNWRITTEN,
    text: json({
      url: `https://gemini.example.com/v1beta/models/gemini-3-pro:generateContent?key=${SECRET}`,
      request: {
        system_instruction: { parts: [{ text: 'Be brief.' }] },
        tools: [
          { functionDeclarations: [{ name: 'weather', description: 'Looks it up.', parameters_json_schema: schema }] },
        ],
        contents: [
          { role: 'user', parts: [{ text: 'Cold?' }] },
          { role: 'model', parts: [{ functionCall: { name: 'weather', args: input }, thoughtSignature: 'x' }] },
          { role: 'user', parts: [{ function_response: { name: 'weather', response: '4 degrees' } }] },
        ],
      },
      response: {
        usageMetadata: {
          promptTokenCount: 3601,
          cachedContentTokenCount: 3435,
          candidatesTokenCount: 5,
          thoughtsTokenCount: 15,
        },
      },
    }),
  },
  langchain: {
    lacks: ['tools', 'marker'],
    usage: WRITTEN,
    text: json([
      constructed('SystemMessage', { content: 'Be brief.' }),
      { type: 'human', content: 'Cold?' },
      constructed('AIMessage', {
        content: [call('c1', input, 'weather')],
        tool_calls: [{ id: 'c1', name: 'weather', args: input }],
      }),
      { type: 'tool', data: { content: '4 degrees', tool_call_id: 'c1' } },
      constructed('AIMessage', {
        content: 'Yes.',
        response_metadata: { model_name: 'claude-sonnet-5' },
        usage_metadata: {
          input_tokens: 3601,
          output_tokens: 20,
          input_token_details: { cache_creation: 160, cache_read: 3435 },
        },
      }),
    ]),
  },
  'ai-sdk': {
    lacks: ['tools'],
    text: json({
      model: 'claude-sonnet-5',
      messages: [
        {
          role: 'system',
          content: 'Be brief.',
          providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } },
        },
        { role: 'user', content: 'Cold?' },
        {
          role: 'assistant',
          content: [
            { type: 'reasoning', text: '' },
            { type: 'tool-call', toolCallId: 'c1', toolName: 'weather', input },
          ],
        },
        {
          role: 'tool',
          content: [{ type: 'tool-result', toolCallId: 'c1', output: { type: 'text', value: '4 degrees' } }],
        },
      ],
    }),
  },
  'AI SDK UI messages': {
    id: 'ai-sdk',
    model: null,
    lacks: ['system', 'tools', 'marker'],
    text: json([
      { role: 'user', parts: [{ type: 'text', text: 'Cold?' }] },
      {
        role: 'assistant',
        parts: [{ type: 'step-start' }, { type: 'tool-weather', toolCallId: 'c1', input, output: '4 degrees' }],
      },
    ]),
  },
  'AI SDK call': {
    id: 'ai-sdk',
    lacks: ['tools', 'marker'],
    text: json([
      {
        input: { model: { modelId: 'claude-sonnet-5' }, system: 'Be brief.', prompt: 'Cold?' },
        output: {
          response: {
            messages: [
              { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c1', toolName: 'weather', input }] },
              {
                role: 'tool',
                content: [{ type: 'tool-result', toolCallId: 'c1', output: { type: 'text', value: '4 degrees' } }],
              },
            ],
          },
        },
      },
    ]),
  },
  cline: {
    lacks: ['tools', 'marker'],
    usage: UNWRITTEN,
    text: json({
      sessionId: 's',
      system_prompt: 'Be brief.',
      messages: [
        user({ type: 'file', path: 'q.txt', content: 'Cold?' }),
        NATIVE.messages[1],
        user({ ...result('c1', '4 degrees'), name: 'weather' }),
        {
          ...assistant('Yes.'),
          modelInfo: { id: 'claude-sonnet-5' },
          metrics: { inputTokens: 3601, outputTokens: 20, cacheReadTokens: 3435, cacheWriteTokens: 0 },
        },
      ],
    }),
  },
  'swe-agent': {
    text: json({ trajectory: [{ action: 'weather' }], history: chatMessages, info: {} }),
    lacks: ['tools'],
    model: null,
  },
  'mini-swe-agent': {
    lacks: ['tools'],
    usage: WRITTEN,
    text: json({
      trajectory_format: 'mini-swe-agent-1',
      messages: [
        ...chatMessages,
        { role: 'assistant', content: 'Yes.', extra: { response: { model: 'claude-sonnet-5', usage: chatUsage } } },
        { role: 'exit', content: 'done' },
      ],
    }),
  },
};

export const ALL_TEXTS = {
  ...Object.fromEntries(Object.entries(FORMATS).map(([name, { text }]) => [name, text])),
  ...Object.fromEntries(Object.entries(IMPORTS).map(([name, { text }]) => [name, text])),
  'claude-code': idleSession().text,
};
