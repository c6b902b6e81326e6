// Builders for request bodies and logs. `exact` counts a word as one token, so that tests can state sizes.
import { createEngine } from '../../../src/core/engine';
import { prepareTraffic } from '../../../src/core/traffic/traffic';
import { estimator } from '../../../src/core/providers/anthropic/counting/text/estimator';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { analyze } from '../../../src/core/stepper/analyze';

const countWords = (text: string) => text.match(/\S+/g)?.length ?? 0;
export const wordCounter = { method: 'vocabulary' as const, count: countWords, countMessage: countWords };
export const exact = (options?) => createEngine(wordCounter, options);
export const estimating = (options?) => createEngine(estimator, options);

export const words = (count: number, word = 'word') => `${word} `.repeat(count).trimEnd();
export const marker = (ttl?: '5m' | '1h') => ({ type: 'ephemeral', ...(ttl && { ttl }) });
export const text = (value: string) => ({ type: 'text', text: value });
export const marked = (block, ttl?: '5m' | '1h') => ({
  ...(typeof block === 'string' ? text(block) : block),
  cache_control: marker(ttl),
});

const message = (role: string, content: unknown[]) => ({
  role,
  content: content.map((block) => (typeof block === 'string' ? text(block) : block)),
});
export const user = (...content) => message('user', content);
export const assistant = (...content) => message('assistant', content);
export const systemMessage = (...content) => message('system', content);
export const call = (id: string, input = {}, name = 'search') => ({ type: 'tool_use', id, name, input });
export const result = (id: string, content: unknown = 'ok') => ({ type: 'tool_result', tool_use_id: id, content });
export const thinking = (value: string) => ({ type: 'thinking', thinking: value, signature: `signed ${value}` });
export const tool = (name: string, description = name) => ({ name, description, input_schema: { type: 'object' } });

export const body = (fields) => ({ model: 'claude-sonnet-5', max_tokens: 1024, ...fields });

export const START_MS = Date.parse('2026-12-01T09:00:00Z');
export const at = (seconds: number, request, response?) => ({
  timestamp: new Date(START_MS + seconds * 1000).toISOString(),
  request,
  response,
});

/** Takes bodies, or records made by `at`. */
export const logText = (records) =>
  records.map((record) => `${JSON.stringify('request' in record ? record : { request: record })}\n`).join('');

export const transcriptOf = (input) =>
  readTranscript(
    typeof input === 'string' ? input : Array.isArray(input) ? logText(input) : JSON.stringify(input, null, 2),
  );
export const analysisOf = (input, scenario?, engine = exact()) => analyze(transcriptOf(input), engine, scenario);
export const trafficOf = (input, engine = exact()) => prepareTraffic(transcriptOf(input), engine);

/** A chat as one body, with breakpoints on the system prompt and the last message. */
export function chat(
  turns: number,
  {
    systemWords = 2000,
    turnWords = 600,
    ...fields
  }: Record<string, unknown> & { systemWords?: number; turnWords?: number } = {},
) {
  const messages = Array.from({ length: turns }, (_, turn) => {
    const question = words(turnWords / 2, `q${turn}`);
    return turn === turns - 1
      ? [user(marked(question))]
      : [user(question), assistant(words(turnWords / 2, `a${turn}`))];
  }).flat();
  return body({ system: [marked(words(systemWords))], messages, ...fields });
}

/** One task followed by a tool loop, as one body. */
export function toolLoop(
  calls: number,
  { resultWords = 500, thinks = false, ...fields }: Record<string, unknown> & { resultWords?: number } = {},
) {
  const loop = Array.from({ length: calls }, (_, index) => [
    assistant(...(thinks ? [thinking(words(20, `t${index}`))] : []), call(`call${index}`, { page: index })),
    user({
      ...result(`call${index}`, words(resultWords, `r${index}`)),
      ...(index === calls - 1 && { cache_control: marker() }),
    }),
  ]).flat();
  return body({
    tools: [tool('search')],
    system: [marked(words(2000))],
    messages: [user('the task'), ...loop],
    ...fields,
  });
}
