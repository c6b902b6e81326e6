// One reply, a text or a tool call, as each API sends it: whole, and as a stream of events.

function messages({ id, model, usage: billed }, { text, tool, input }) {
  const usage = {
    input_tokens: billed.input,
    cache_read_input_tokens: billed.cacheRead,
    cache_creation_input_tokens: billed.cacheWrite5m + billed.cacheWrite1h,
    cache_creation: { ephemeral_5m_input_tokens: billed.cacheWrite5m, ephemeral_1h_input_tokens: billed.cacheWrite1h },
    output_tokens: billed.output,
  };
  const block = tool ? { type: 'tool_use', id: `toolu_${id}`, name: tool, input } : { type: 'text', text };
  const delta = tool ? { type: 'input_json_delta', partial_json: JSON.stringify(input) } : { type: 'text_delta', text };
  const stop = { stop_reason: tool ? 'tool_use' : 'end_turn', stop_sequence: null };
  const whole = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [block], ...stop, usage };
  const events = [
    {
      type: 'message_start',
      message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(tool ? { input: {} } : { text: '' }) } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: stop, usage: { output_tokens: billed.output } },
    { type: 'message_stop' },
  ];
  return { whole, events };
}

function responses({ id, model, usage, tokens }, { text, tool, input }) {
  const item = tool
    ? { type: 'custom_tool_call', id: `ctc_${id}`, call_id: `call_${id}`, name: tool, input }
    : {
        type: 'message',
        id: `msg_${id}`,
        role: 'assistant',
        content: [{ type: 'output_text', text, annotations: [] }],
      };
  const head = { id: `resp_${id}`, object: 'response', model };
  const whole = {
    ...head,
    status: 'completed',
    output: [item],
    usage: {
      input_tokens: tokens,
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite5m },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens + usage.output,
    },
  };
  const events = [
    { type: 'response.created', response: { ...head, status: 'in_progress', output: [] } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: whole },
  ];
  return { whole, events };
}

function gemini({ id, model, usage, tokens }, { text, tool, input }) {
  const part = tool ? { functionCall: { name: tool, args: input }, thoughtSignature: 'c2ln' } : { text };
  const whole = {
    candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP', index: 0 }],
    modelVersion: model,
    responseId: id,
    usageMetadata: {
      promptTokenCount: tokens,
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output,
      totalTokenCount: tokens + usage.output,
    },
  };
  return { whole, events: [whole] };
}

export const REPLIES = { messages, responses, gemini };
