// What the middleware and the recording proxy add to a call.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startLoopback } from '../support/loopback.mjs';
import { chatBody } from './generate.mjs';
import { DIST, home, median, say, show, timeMs, times } from './measure.mjs';

const MOST_ADDED_MS = 5;
const ROUNDS = 41;
const REPAIRS = ['stable-tools', 'move-volatile:perCall=Current time:*', 'breakpoints:system=1h,last=5m'];
const RECIPES = { repairs: REPAIRS, 'repairs and a token window': [...REPAIRS, 'token-window:budget=90k,trimTo=60k'] };

const library = () => createRequire(import.meta.url)(path.join(DIST, 'index.js'));

/** The text of each request of one growing conversation, which has about 100,000 tokens halfway through. */
function runningConversation() {
  const { messages, system, ...rest } = chatBody(180, 900);
  const texts = Array.from({ length: ROUNDS }, (_, round) => {
    const clock = { ...system[0], text: `Current time: 09:${round}\n${system[0].text}` };
    const history = messages.slice(0, messages.length - 2 * (ROUNDS - round));
    return JSON.stringify({ ...rest, system: [clock], messages: history });
  });
  const { usage } = library().analyzeRequests([texts[ROUNDS >> 1]]);
  const tokens = usage.input + usage.cacheWrite5m;
  assert.ok(tokens >= 100_000, `The request has only ${tokens} tokens.`);
  return { texts, size: `${tokens.toLocaleString('en-US')} tokens` };
}

export async function benchMiddleware() {
  const { texts, size } = runningConversation();
  for (const [name, specs] of Object.entries(RECIPES)) {
    const steps = specs.map((spec) => ({ title: spec, spec, appliedBy: 'library' }));
    const middleware = library().recipeMiddleware({ version: 1, steps }, { onError: assert.fail });
    const send = (round) =>
      middleware({ url: '/v1/messages', headers: new Headers(), body: texts[round] }, async () => undefined);
    const first = await timeMs(() => send(0));
    const [applied, copied] = [[], []];
    for (let round = 1; round < ROUNDS; round++) {
      applied.push(await timeMs(() => send(round)));
      copied.push(await timeMs(() => JSON.stringify(JSON.parse(texts[round]))));
    }
    const [ours, bare] = [median(applied), median(copied)];
    say(
      ours <= MOST_ADDED_MS,
      `the middleware on ${size}, ${name}: ${show(ours)}, ${times(ours / bare)} parsing and printing the body (${show(bare)}); at best ${show(Math.min(...applied))}; the first request ${show(first)}`,
    );
  }
}

async function msToFirstByte(url, body) {
  let reader;
  const ms = await timeMs(async () => {
    reader = (await fetch(url, { method: 'POST', body })).body.getReader();
    await reader.read();
  });
  while (!(await reader.read()).done);
  return ms;
}

export async function benchProxy() {
  const [{ texts, size }, upstream, log] = [
    runningConversation(),
    await startLoopback(),
    path.join(home, 'proxy.jsonl'),
  ];
  // The program only tells the proxy's address, and waits.
  const program = [process.execPath, '-e', 'console.log(process.env.ANTHROPIC_BASE_URL); process.stdin.resume()'];
  const args = [path.join(DIST, 'cli.js'), 'record', '--out', log, '--upstream', upstream.baseUrl, '--', ...program];
  const record = spawn(process.execPath, args, { env: { HOME: home }, stdio: ['pipe', 'pipe', 'ignore'] });
  const proxyUrl = String(await once(record.stdout, 'data')).trim();
  const [proxied, direct] = [[], []];
  for (const body of texts) {
    for (const [baseUrl, timesMs] of [
      [proxyUrl, proxied],
      [upstream.baseUrl, direct],
    ]) {
      // The proxy writes and analyses a call after it has ended, while a real program works or waits for the model.
      await setTimeout(100);
      timesMs.push(await msToFirstByte(new URL('/v1/messages', baseUrl), body));
    }
  }
  record.stdin.end();
  await once(record, 'exit');
  upstream.close();
  assert.equal(readFileSync(log, 'utf8').trim().split('\n').length, ROUNDS);
  const [ours, bare] = [median(proxied), median(direct)];
  say(
    ours - bare <= MOST_ADDED_MS,
    `the proxy on ${size}, to the first byte: adds ${show(ours - bare)}, ${times(ours / bare)} a direct call on loopback (${show(bare)}); at best ${show(Math.min(...proxied) - Math.min(...direct))}`,
  );
}
