// What the middleware and the traffic proxy add to a call.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startLoopback } from '../support/loopback.mjs';
import { chatBody } from './generate.mjs';
import { DIST, home, median, REPORT_MEMORY, say, show, timeMs, times } from './measure.mjs';

const MOST_ADDED_MS = 5;
const ROUNDS = 41;
const [LOAD_CALLS, LOAD_CLIENTS] = [1000, 8];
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
      middleware({ url: '/v1/messages', headers: new Headers(), body: texts[round] }, async () => new Response());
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

/** Runs `record` on a program that only tells the proxy's address, and waits. */
async function startRecording(upstream, log) {
  const program = [process.execPath, '-e', 'console.log(process.env.ANTHROPIC_BASE_URL); process.stdin.resume()'];
  const args = [path.join(DIST, 'cli.js'), 'record', '--out', log, '--upstream', upstream.baseUrl, '--', ...program];
  const record = spawn(process.execPath, [...REPORT_MEMORY, ...args], { env: { HOME: home } });
  const said = record.stderr.toArray();
  return {
    proxyUrl: String(await once(record.stdout, 'data')).trim(),
    stop: async () => {
      record.stdin.end();
      return { peakMb: Number((await said).join('').trim().split('\n').at(-1)) / 1024 };
    },
  };
}

async function lineCountOf(file) {
  let count = 0;
  for await (const chunk of createReadStream(file, { end: statSync(file).size }))
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
  return count;
}

/** Several clients call without a pause, and the upstream answers at once. */
async function benchProxyLoad() {
  const [{ texts, size }, upstream] = [runningConversation(), await startLoopback()];
  const log = path.join(home, 'load.jsonl');
  const { proxyUrl, stop } = await startRecording(upstream, log);
  let sent = 0;
  const client = async () => {
    while (sent < LOAD_CALLS) await msToFirstByte(new URL('/v1/messages', proxyUrl), texts[sent++ % ROUNDS]);
  };
  const ms = await timeMs(() => Promise.all(Array.from({ length: LOAD_CLIENTS }, client)));
  const atLastReply = await lineCountOf(log);
  const { peakMb } = await stop();
  upstream.close();
  const atExit = await lineCountOf(log);
  rmSync(log);
  say(
    atExit === LOAD_CALLS,
    `the proxy under ${LOAD_CALLS} calls of ${size} from ${LOAD_CLIENTS} clients, in ${show(ms)}: ${atLastReply} on disk at the last reply, ${atExit} at exit; at most ${Math.round(peakMb)} MB of memory`,
  );
}

export async function benchProxy() {
  const [{ texts, size }, upstream] = [runningConversation(), await startLoopback()];
  const log = path.join(home, 'proxy.jsonl');
  const { proxyUrl, stop } = await startRecording(upstream, log);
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
  await stop();
  upstream.close();
  assert.equal(await lineCountOf(log), ROUNDS);
  const [ours, bare] = [median(proxied), median(direct)];
  say(
    ours - bare <= MOST_ADDED_MS,
    `the proxy on ${size}, to the first byte: adds ${show(ours - bare)}, ${times(ours / bare)} a direct call on loopback (${show(bare)}); at best ${show(Math.min(...proxied) - Math.min(...direct))}`,
  );
  await benchProxyLoad();
}
