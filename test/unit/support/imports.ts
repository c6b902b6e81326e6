// The two calls of two-calls.ts, as other programs record them.
import { TRACES } from './traces';
import {
  COUNTS,
  TOTAL,
  WITHOUT_WRITES,
  args,
  chat,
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
  text,
  totalUsage,
  usage,
  use,
} from './two-calls';

export const streamLine = (type: string, fields: object) => ({
  type,
  session_id: 's',
  parent_tool_use_id: null,
  ...fields,
});
const placeholder = (n: number) => ({ ...reply(n), stop_reason: null, usage: { ...usage[n], output_tokens: 1 } });

const opencodeMessage = (role: string, second: number, fields: object, parts: object[]) => ({
  info: { id: `msg_${second}`, sessionID: 's', role, time: { created: ms(second) }, ...fields },
  parts,
});
const piReply = (n: number, content: object[]) => {
  const { input, output, read: cacheRead, written: cacheWrite } = COUNTS[n];
  const fields = { api: 'anthropic-messages', model, stopReason: 'stop', timestamp: ms(n) };
  return { role: 'assistant', content, usage: { input, output, cacheRead, cacheWrite }, ...fields };
};
const say = (kind: string, value: unknown, second = 0) => ({ ts: ms(second), type: 'say', say: kind, text: value });
const event = (type: string, second: number, fields = {}) => ({
  id: `sevt_${second}`,
  type,
  processed_at: iso(second),
  ...fields,
});

const openHandsCall = (n: number) => ({
  tool_call_id: 'c1',
  model_response: { id: `r${n}`, model, choices: [{ message: said(n, chat) }], usage: chatUsage[n] },
});

/** By format id, and after a space the variety. `total` is given where the format cannot show `TOTAL`. */
export const IMPORTS: Record<string, { text: string; total?: typeof TOTAL; calls?: number; lacksTools?: true }> = {
  'claude-stream-json': {
    text: lines([
      streamLine('system', { subtype: 'init', model, cwd: '/work/shop' }),
      streamLine('assistant', { message: { ...placeholder(0), content: [text('Looking.')] } }),
      streamLine('assistant', { message: placeholder(0) }),
      streamLine('user', { message: messages[2] }),
      streamLine('assistant', { message: placeholder(1) }),
      streamLine('result', {
        num_turns: 2,
        usage: totalUsage,
        modelUsage: {
          [model]: { inputTokens: 612, outputTokens: 60, cacheReadInputTokens: 3000, cacheCreationInputTokens: 3060 },
        },
      }),
    ]),
  },
  opencode: {
    text: json({
      info: { title: 'Weather', directory: '/work/shop' },
      messages: [
        opencodeMessage('user', 0, {}, [text('Cold?')]),
        opencodeMessage(
          'assistant',
          1,
          { error: {}, tokens: { input: 0, output: 0, cache: { read: 0, write: 0 } } },
          [],
        ),
        ...COUNTS.map(({ input: uncached, output, read, written: write, whole }, n) =>
          opencodeMessage(
            'assistant',
            n + 2,
            // The first includes its reasoning in its output, as early versions do.
            {
              modelID: model,
              tokens: {
                input: uncached,
                output: output - 5 * n,
                reasoning: 5,
                total: whole + output,
                cache: { read, write },
              },
            },
            [n ? text('Yes.') : { type: 'tool', callID: 'c1', tool: 'weather', state: { input, output: '4 degrees' } }],
          ),
        ),
      ],
    }),
  },
  pi: {
    text: lines([
      { type: 'session', version: 3, id: 's', cwd: '/work/shop' },
      ...[
        messages[0],
        piReply(0, [{ type: 'toolCall', id: 'c1', name: 'weather', arguments: input }]),
        { role: 'toolResult', toolCallId: 'c1', content: [text('4 degrees')] },
        piReply(1, [text('Yes.')]),
        { ...piReply(1, [text('Yes.')]), api: 'cli' },
      ].map((message, index) => ({
        type: 'message',
        id: `m${index}`,
        parentId: index ? `m${index - 1}` : null,
        message,
      })),
    ]),
  },
  'cline-ui-messages': {
    lacksTools: true,
    text: json([
      say('text', 'Cold?'),
      say(
        'api_req_started',
        JSON.stringify({ request: 'Cold?', tokensIn: 5, tokensOut: 40, cacheWrites: 3000, cacheReads: 0 }),
      ),
      say('tool', '{"tool":"weather"}'),
      say('api_req_started', JSON.stringify({ cancelReason: 'user_cancelled' }), 1),
      // As Roo has written it since October 2025.
      say(
        'api_req_started',
        JSON.stringify({
          request: '4 degrees',
          apiProtocol: 'anthropic',
          tokensIn: 3067,
          tokensOut: 20,
          cacheWrites: 60,
          cacheReads: 3000,
          cost: 0.000964,
        }),
        2,
      ),
      say('completion_result', 'Yes.'),
    ]),
  },
  'cline-api-history': {
    text: json(
      [
        { role: 'user', content: [text('<task>Cold?</task>'), text('<environment_details>')] },
        { role: 'assistant', content: [{ ...use, call_id: 'c1' }] },
        { role: 'user', content: [text('[weather] Result: 4 degrees')] },
        messages[3],
      ].map((message, index) => {
        const { input: prompt, output: completion, read, written } = COUNTS[index >> 1];
        const billed = {
          modelInfo: { modelId: model },
          metrics: { tokens: { prompt, completion, cached: read + written } },
        };
        return { ...message, ts: ms(index), ...(index % 2 && billed) };
      }),
    ),
  },
  'copilot-chat': {
    calls: 1,
    total: { input: 3067, written: 0, read: 0, output: 20 },
    text: lines([
      { kind: 0, v: { responderUsername: 'Copilot', requests: [{ message: { text: 'Never mind' } }] } },
      {
        kind: 2,
        k: ['requests'],
        i: 0,
        v: [{ message: { text: 'Cold?' }, modelId: `copilot/${model}`, timestamp: ms(0) }],
      },
      {
        kind: 1,
        k: ['requests', 0, 'result'],
        v: {
          usage: { promptTokens: 3067, completionTokens: 20 },
          metadata: {
            toolCallRounds: [{ toolCalls: [{ id: 'c1', name: 'weather', arguments: args }] }, { response: 'Yes.' }],
            toolCallResults: { c1: { content: [{ value: { node: { children: [{ text: '4 degrees' }] } } }] } },
          },
        },
      },
    ]),
  },
  'gemini-cli': {
    total: WITHOUT_WRITES,
    text: lines([
      { sessionId: 's', projectHash: 'p' },
      { id: 'u0', type: 'user', content: 'Never mind' },
      { $rewindTo: 'u0' },
      { id: 'u1', type: 'user', timestamp: iso(0), content: [{ text: 'Cold?' }] },
      { id: 'g0', type: 'gemini', content: '' },
      ...COUNTS.map(({ whole, read, output }, n) => ({
        id: `g${n}`,
        type: 'gemini',
        model: 'gemini-3-flash',
        content: said(n, chat).content,
        tokens: { input: whole, cached: read, output: output - 5, thoughts: 5 },
        toolCalls: n
          ? []
          : [
              {
                id: 'c1',
                name: 'weather',
                args: input,
                result: [{ functionResponse: { response: { output: '4 degrees' } } }],
              },
            ],
      })),
    ]),
  },
  'gemini-cli-stream-json': {
    calls: 1,
    total: WITHOUT_WRITES,
    text: lines([
      { type: 'init', session_id: 's', model: 'auto' },
      { type: 'message', ...messages[0] },
      { type: 'tool_use', tool_id: 'c1', tool_name: 'weather', parameters: input },
      { type: 'tool_result', tool_id: 'c1', output: '4 degrees' },
      ...['Ye', 's.'].map((content) => ({ type: 'message', role: 'assistant', content, delta: true })),
      { type: 'result', stats: { total_tokens: 6132, input_tokens: 6072, output_tokens: 11, cached: 3000 } },
    ]),
  },
  'pydantic-ai': {
    text: json({
      messages: COUNTS.flatMap(({ whole, read, written, output }, n) => [
        {
          kind: 'request',
          instructions: 'Be brief.',
          parts: [
            n
              ? { part_kind: 'tool-return', tool_call_id: 'c1', content: '4 degrees' }
              : { part_kind: 'user-prompt', content: 'Cold?' },
          ],
        },
        {
          kind: 'response',
          model_name: model,
          timestamp: iso(n),
          usage: { input_tokens: whole, cache_read_tokens: read, cache_write_tokens: written, output_tokens: output },
          parts: [
            n
              ? { part_kind: 'text', content: 'Yes.' }
              : { part_kind: 'tool-call', tool_call_id: 'c1', tool_name: 'weather', args },
          ],
        },
      ]),
    }),
  },
  'managed-agents': {
    text: lines([
      event('user.message', 0, { content: [text('Cold?')] }),
      event('span.model_request_start', 1),
      event('agent.custom_tool_use', 2, { name: 'weather', input }),
      event('span.model_request_end', 3, { model_usage: usage[0] }),
      event('user.custom_tool_result', 4, { custom_tool_use_id: 'sevt_2', content: [text('4 degrees')] }),
      event('span.model_request_start', 5),
      event('agent.message', 6, { content: [text('Yes.')] }),
      event('span.model_request_end', 7, { model_usage: usage[1] }),
      event('session.usage', 8, { usage: totalUsage }),
    ]),
  },
  atif: {
    text: json({
      schema_version: 'ATIF-v1.6',
      agent: { model_name: model },
      steps: [
        { source: 'user', message: 'Cold?', timestamp: iso(0) },
        ...COUNTS.map(({ whole, read, written, output }, n) => ({
          source: 'agent',
          message: said(n, chat).content,
          metrics: {
            prompt_tokens: whole,
            cached_tokens: read,
            completion_tokens: output,
            extra: { cache_creation_input_tokens: written },
          },
          ...(n === 0 && {
            tool_calls: [{ tool_call_id: 'c1', function_name: 'weather', arguments: input }],
            observation: { results: [{ source_call_id: 'c1', content: '4 degrees' }] },
          }),
        })),
      ],
      final_metrics: { total_prompt_tokens: 6072, total_completion_tokens: 60, total_cached_tokens: 3000 },
    }),
  },
  openhands: {
    text: json([
      { source: 'user', action: 'message', args: { content: 'Cold?' }, timestamp: iso(0) },
      { source: 'agent', action: 'run', args: {}, tool_call_metadata: openHandsCall(0) },
      { source: 'agent', observation: 'run', extras: {}, content: '4 degrees', tool_call_metadata: openHandsCall(0) },
      { source: 'agent', action: 'finish', args: {}, tool_call_metadata: openHandsCall(1) },
    ]),
  },
  ...TRACES,
};
