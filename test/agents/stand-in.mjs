// A stand-in on loopback for the Messages, Responses and Gemini APIs. It plays scripted replies and keeps a ledger.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Ledger } from './ledger.mjs';
import { REPLIES } from './replies.mjs';

const ROUTES = { messages: /\/messages(\?|$)/, responses: /\/responses$/, gemini: /generateContent/i };
const ASKS_FOR_SUMMARY =
  /detailed summary of|context checkpoint|<state_snapshot>|anchored summary|create a .{0,30}summary|summarize the conversation|only summarize information/i;
const SUMMARY = `<summary>${'The user asked for two files to be read, and they were. '.repeat(8)}</summary>`;

export const USED_PERCENT = 37;
const LIMIT_HEADERS = {
  'x-codex-primary-used-percent': USED_PERCENT,
  'x-codex-primary-window-minutes': 300,
  'x-codex-primary-reset-at': Math.round(Date.now() / 1000) + 2 * 3600,
};

function purposeOf(body) {
  const history = body.messages ?? body.input ?? body.contents;
  if (ASKS_FOR_SUMMARY.test(JSON.stringify(history.slice(-2).filter(({ role }) => role !== 'developer'))))
    return 'compaction';
  return body.tools?.length > 0 || history[0].type === 'additional_tools' ? 'turn' : 'side';
}

/** Each turn takes the next reply from `script`. When that is empty, it gets a text. */
export async function startStandIn() {
  const standIn = { ledger: new Ledger(), script: [], episode: '' };
  async function answer(request, response) {
    const api = Object.keys(ROUTES).find((name) => ROUTES[name].test(request.url));
    if (!api || request.method !== 'POST') return response.writeHead(404).end('{}');
    const body = await json(request);
    const model = body.model ?? /models\/([^:]+)/.exec(request.url)[1];
    const [id, purpose] = [randomUUID().replaceAll('-', ''), purposeOf(body)];
    const call = { id, model, body, purpose, episode: standIn.episode, ...standIn.ledger.bill(api, model, body) };
    standIn.ledger.calls.push(call);
    const reply = (purpose === 'turn' && standIn.script.shift()) || {
      text: purpose === 'compaction' ? SUMMARY : 'Done.',
    };
    const { whole, events } = REPLIES[api](call, reply);
    if (!body.stream && !request.url.includes(':stream'))
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole));
    response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': `req_${id}`, ...LIMIT_HEADERS });
    return response.end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
    );
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(standIn, { url: `http://127.0.0.1:${server.address().port}` });
}
