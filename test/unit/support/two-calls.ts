// Two calls in the shapes that many formats share: a question, a tool call, its result, and the answer.
// The first call writes 3,000 tokens to the cache, and the second reads them.

export const json = (value) => JSON.stringify(value, null, 2);
export const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
export const two = (make) => [0, 1].map(make);

export const model = 'claude-sonnet-5';
export const [input, args] = [{ city: 'Oslo' }, '{"city":"Oslo"}'];
export const ms = (second: number) => Date.UTC(2026, 11, 1, 9, 0, second);
export const iso = (second: number) => new Date(ms(second)).toISOString();
export const text = (value: string) => ({ type: 'text', text: value });

export const COUNTS = [
  { input: 5, written: 3000, read: 0, output: 40, whole: 3005 },
  { input: 7, written: 60, read: 3000, output: 20, whole: 3067 },
];
export const TOTAL = { input: 12, written: 3060, read: 3000, output: 60 };
export const WITHOUT_WRITES = { ...TOTAL, input: 3072, written: 0 };

export const usage = COUNTS.map((counts) => ({
  input_tokens: counts.input,
  cache_creation_input_tokens: counts.written,
  cache_read_input_tokens: counts.read,
  output_tokens: counts.output,
}));
export const totalUsage = {
  input_tokens: 12,
  cache_creation_input_tokens: 3060,
  cache_read_input_tokens: 3000,
  output_tokens: 60,
};

export const use = { type: 'tool_use', id: 'c1', name: 'weather', input };
const result = { type: 'tool_result', tool_use_id: 'c1', content: '4 degrees' };
export const messages = [
  { role: 'user', content: 'Cold?' },
  { role: 'assistant', content: [use] },
  { role: 'user', content: [result] },
  { role: 'assistant', content: [text('Yes.')] },
];
export const sent = (n: number, list: unknown[] = messages) => list.slice(0, 2 * n + 1);
export const said = (n: number, list: unknown[] = messages) => list[2 * n + 1];
export const reply = (n: number) => ({
  id: `msg_${n}`,
  type: 'message',
  model,
  ...said(n),
  stop_reason: 'end_turn',
  usage: usage[n],
});
export const body = (n: number) => ({ max_tokens: 100, messages: sent(n) });

export const chatCall = { id: 'c1', type: 'function', function: { name: 'weather', arguments: args } };
export const chat = [
  messages[0],
  { role: 'assistant', content: '', tool_calls: [chatCall] },
  { role: 'tool', tool_call_id: 'c1', content: '4 degrees' },
  { role: 'assistant', content: 'Yes.' },
];
export const chatUsage = COUNTS.map(({ whole, output, read, written }) => ({
  prompt_tokens: whole,
  completion_tokens: output,
  prompt_tokens_details: { cached_tokens: read },
  cache_creation_input_tokens: written,
}));
