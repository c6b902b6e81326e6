import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { recipeMiddleware, recorder, wrapFetch } from '../../../src/library';
import { assistant, body, text, user, words } from '../support/requests';
import { messageWith, sandbox } from '../support/sandbox';
import { linesIn, recipeOf, staleThinkingAt } from './support';

const URL = 'http://127.0.0.1/v1/messages';
const turn = (signature: string) => [
  assistant({ type: 'thinking', thinking: '', signature }, text('Yes.')),
  user('And?'),
];
const textOf = (...signatures: string[]) =>
  JSON.stringify(body({ system: words(3000), messages: [user('Hello'), ...signatures.flatMap(turn)] }), null, 1);
const signaturesIn = (sent: string) => [...sent.matchAll(/"signature": ?"(\w+)"/g)].map((match) => match[1]).join();
const isChanged = (sent: string) => sent.includes('cache_control');

function application(specs: string[], rejectionOf: (sent: string) => string | false) {
  const [sent, onError] = [[] as string[], vi.fn()];
  const fetch = wrapFetch([recipeMiddleware(recipeOf(...specs), { onError })], async (_, init) => {
    sent.push(init.body);
    const message = rejectionOf(init.body);
    return message ? Response.json({ error: { message } }, { status: 400 }) : Response.json(messageWith('Yes.'));
  });
  return { sent, onError, send: (given: string, signal?) => fetch(URL, { method: 'POST', body: given, signal }) };
}

test('a rejected change is sent again byte for byte, and only its own conversation is left alone after that', async () => {
  const { send, sent, onError } = application(
    ['breakpoints'],
    (each) => isChanged(each) && each.includes('"a"') && 'No.',
  );
  for (const given of [textOf('a'), textOf('a', 'b'), textOf('c')]) expect((await send(given)).status).toBe(200);
  expect(sent.map(isChanged)).toEqual([true, false, false, true]);
  expect(sent.slice(1, 3)).toEqual([textOf('a'), textOf('a', 'b')]);
  expect(onError.mock.calls.join()).toBe('Error: The API rejected the request, so it was sent again as it came. No.');
});

test.each([
  [['breakpoints'], ['a,stale,b', 'a,stale,b', 'a', 'a,new']],
  [[], ['a,stale,b', 'a', 'a,new']],
])('under %j, stale thinking and all after it go for good, and newer thinking stays', async (specs, expected) => {
  const { send, sent } = application(specs, (each) => each.includes('stale') && staleThinkingAt(3));
  for (const given of [textOf('a', 'stale', 'b'), textOf('a', 'stale', 'b', 'new')])
    expect((await send(given)).status).toBe(200);
  expect(sent.map(signaturesIn)).toEqual(expected);
  expect(sent.at(-3)).toBe(textOf('a', 'stale', 'b'));
});

test.each([
  ['max_tokens is too large.', 2],
  [staleThinkingAt(1), 3],
])('a rejection that stays reaches the application: %s', async (message, attempts) => {
  const { send, sent, onError } = application(['breakpoints'], () => message);
  expect(await (await send(textOf('a'))).json()).toEqual({ error: { message } });
  expect([sent.length, onError.mock.calls.length]).toEqual([attempts, 0]);
});

test('nothing is sent again after an abort', async () => {
  const controller = new AbortController();
  const { send, sent } = application(['breakpoints'], () => (controller.abort(), 'No.'));
  await expect(send(textOf('a'), controller.signal)).rejects.toThrow(/abort/);
  expect(sent).toHaveLength(1);
});

test('the recorder logs a reply that is never read, at a URL with a trailing slash', async () => {
  const path = sandbox({ 'log.jsonl': '' }).path('log.jsonl');
  const pieces = JSON.stringify(messageWith('Yes.'))
    .match(/.{1,20}/g)
    .map((piece) => Buffer.from(piece));
  const fetch = wrapFetch([recorder(path)], async () => new Response(ReadableStream.from(pieces)));
  await fetch(`${URL}/?beta=true`, { method: 'POST', body: textOf() });
  await vi.waitFor(
    () => expect(linesIn(readFileSync(path, 'utf8'))).toMatchObject([{ response: messageWith('Yes.') }]),
    5000,
  );
});

test.each(['{"messages":[null,3,{"content":[null]}]}', '{"mess'])('%s goes out after a recovery', async (given) => {
  const { send, sent } = application([], (each) => each.includes('stale') && staleThinkingAt(1));
  await send(textOf('stale'));
  expect([(await send(given)).status, sent.at(-1)]).toEqual([200, given]);
});
