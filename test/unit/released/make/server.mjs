// A stand-in for the API on loopback. No two answers are the same, so a result found under the wrong key shows.
import { createServer } from 'node:http';
import { text } from '../traffic.mjs';
import { usageOf } from './inputs.mjs';

function streamOf({ content, ...message }) {
  const events = [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    { type: 'content_block_start', index: 0, content_block: text('') },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: content[0].text } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 20 } },
    { type: 'message_stop' },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}

export async function startApi() {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const send = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    calls++;
    if (request.url.includes('count_tokens')) return send(200, { input_tokens: 1000 + calls });
    if (body.max_tokens < 0)
      return send(400, { type: 'error', error: { type: 'invalid_request_error', message: 'max_tokens is negative.' } });
    const message = {
      id: `msg_${calls}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [text(`Paid text ${calls}.`)],
      stop_reason: 'end_turn',
      usage: calls === 2 ? usageOf(1900, 380) : usageOf(0, calls === 1 ? 1900 : 2660),
    };
    if (!body.stream) return send(200, message);
    const diagnostics = { cache_miss_reason: { type: 'system_changed', cache_missed_input_tokens: 2280 } };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(streamOf({ ...message, diagnostics }));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { baseUrl: `http://127.0.0.1:${server.address().port}`, calls: () => calls, close: () => server.close() };
}
