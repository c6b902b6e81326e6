import { once } from 'node:events';
import { createServer } from 'node:http';

const REPLY = JSON.stringify({
  id: 'msg_test',
  type: 'message',
  role: 'assistant',
  content: [{ type: 'text', text: 'Yes.' }],
  usage: { input_tokens: 3, cache_read_input_tokens: 4000, output_tokens: 2 },
});

/** A stand-in for the API, for scripts. It answers every call alike, and shows each one to `onCall`. */
export async function startLoopback(onCall = () => undefined) {
  const server = createServer(async (request, response) => {
    onCall(request.headers, Buffer.concat(await request.toArray()));
    response.setHeader('content-type', 'application/json').end(REPLY);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { baseUrl: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
