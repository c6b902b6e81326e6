// A row that expects no error is a valid look-alike.
import { describe, test } from 'vitest';
import { ask, check, converse, format, on } from '../support/errors';

describe('parameters', () => {
  const thinks = { thinking: { type: 'adaptive' } };
  const effort = (level: string) => ({ output_config: { effort: level } });
  const tool = (schema = {}) => ({ name: 'f', input_schema: { type: 'object', ...schema } });
  const compacts = (fields) => ask({ compaction: { type: 'summarize' }, ...fields });
  test.each([
    ['temperature on Opus 4.7', on('opus-4-7', { temperature: 0 }), 'invalid-parameter /temperature'],
    ['the default temperature', on('opus-4-7', { temperature: 1 }), ''],
    ['top_k on Fable', on('fable-5', { top_k: 5 }), 'invalid-parameter /top_k'],
    ['temperature on an unknown model', on('opus-9', { temperature: 0 }), ''],
    ['temperature with no model named', ask({ model: undefined, temperature: 0 }), ''],
    [
      'temperature under the new API version',
      [{ request: on('sonnet-4-6', { temperature: 1 }), headers: { 'Anthropic-Version': '2026-10-21' } }],
      'invalid-parameter /temperature',
    ],
    [
      'temperature on Converse',
      converse({ modelId: 'us.anthropic.claude-opus-4-7', inferenceConfig: { temperature: 0 } }),
      'invalid-parameter /inferenceConfig/temperature',
    ],
    ['temperature over 1', on('sonnet-4-6', { temperature: 1.5 }), 'invalid-parameter /temperature'],
    ['temperature with thinking', on('sonnet-4-6', { temperature: 0.5, ...thinks }), 'invalid-parameter /temperature'],
    ['a low top_p with thinking', on('sonnet-4-6', { top_p: 0.9, ...thinks }), 'invalid-parameter /top_p'],
    ['a high top_p with thinking', on('sonnet-4-6', { top_p: 0.95, ...thinks }), ''],
    ['both settings on Haiku 4.5', on('haiku-4-5', { temperature: 0.5, top_p: 0.9 }), 'invalid-parameter /top_p'],
    ['both settings on Sonnet 4', on('sonnet-4-0', { temperature: 0.5, top_p: 0.9 }), ''],
    ['xhigh on Opus 4.6', on('opus-4-6', effort('xhigh')), 'invalid-parameter /output_config/effort'],
    ['xhigh on Opus 4.7', on('opus-4-7', effort('xhigh')), ''],
    ['fast mode on Sonnet 5', ask({ speed: 'fast' }), 'invalid-parameter /speed'],
    ['fast mode on Opus 5', on('opus-5', { speed: 'fast' }), ''],
    ['fast mode where it is ignored', on('opus-4-6', { speed: 'fast' }), ''],
    ['fast mode where it is uncertain', on('opus-5-6', { speed: 'fast' }), ''],
    ['a blank stop sequence', ask({ stop_sequences: ['END', '\n'] }), 'invalid-parameter /stop_sequences'],
    [
      'a blank stop sequence on Converse',
      converse({ inferenceConfig: { stopSequences: ['END', ' '] } }),
      'invalid-parameter /inferenceConfig/stopSequences',
    ],
    ['a stop sequence that starts a line', ask({ stop_sequences: ['\nUser:'] }), ''],
    ['stop sequences as text', ask({ stop_sequences: 'END' }), 'invalid-parameter /stop_sequences'],
    ['tool_choice as text', ask({ tools: [tool()], tool_choice: 'auto' }), 'invalid-parameter /tool_choice'],
    ['forcing a tool', ask({ tools: [tool()], tool_choice: { type: 'tool', name: 'f' } }), ''],
    [
      'forcing no such tool',
      ask({ tools: [tool()], tool_choice: { type: 'tool', name: 'g' } }),
      'invalid-tools /tool_choice',
    ],
    ['a union at the root of a schema', ask({ tools: [tool({ anyOf: [{}] })] }), 'invalid-tools /tools/0'],
    ['a union in a property', ask({ tools: [tool({ properties: { a: { anyOf: [{}] } } })] }), ''],
    [
      'an object as a result',
      ask({
        messages: [
          { role: 'user', content: 'Go' },
          { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'f', input: {} }] },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: { a: 1 } }] },
        ],
      }),
      'invalid-tool-call /messages/2/content/0',
    ],
    ['warming', ask({ max_tokens: 0, ...thinks }), ''],
    ['warming with a stream', ask({ max_tokens: 0, stream: true }), 'invalid-parameter /stream'],
    ['warming with a format', ask({ max_tokens: 0, ...format() }), 'invalid-parameter /output_config/format'],
    [
      'warming in a batch',
      { requests: [{ custom_id: 'a', params: ask({ max_tokens: 0 }) }] },
      'invalid-parameter /max_tokens',
    ],
    [
      'an open object in a schema',
      ask(format({ type: 'array', items: { type: 'object' } })),
      'invalid-parameter /output_config/format/schema/items',
    ],
    ['compaction', compacts({}), ''],
    [
      'compaction with stop sequences',
      compacts({ stop_sequences: ['.'] }),
      'invalid-context-management /stop_sequences',
    ],
    [
      'compaction with a forced tool',
      compacts({ tool_choice: { type: 'any' } }),
      'invalid-context-management /tool_choice',
    ],
    ['compaction on Haiku 4.5', compacts({ model: 'claude-haiku-4-5' }), 'invalid-context-management /compaction'],
  ])('%s', check);
});
