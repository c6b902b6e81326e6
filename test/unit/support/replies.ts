// One reply, whole and as a stream of events.
export const sse = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

const nativeUsage = {
  input_tokens: 6,
  cache_creation_input_tokens: 160,
  cache_read_input_tokens: 3435,
  output_tokens: 20,
};
export const REPLY = {
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  model: 'claude-sonnet-5',
  content: [{ type: 'text', text: 'Yes.' }],
  stop_reason: 'end_turn',
  usage: nativeUsage,
};
export const EVENTS = [
  {
    type: 'message_start',
    message: { ...REPLY, content: [], stop_reason: null, usage: { ...nativeUsage, output_tokens: 2 } },
  },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  ...['Ye', 's.'].map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 20, input_tokens: null } },
  { type: 'message_stop' },
];
