// Every proxy here forwards to a loopback server of the test's own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { applyPolicy, recipeMiddleware } from '../../../src/library';
import { startProxy } from '../../../src/node/proxy/proxy';
import { parseUpstream, upstreamPathOf } from '../../../src/node/proxy/upstream';
import { logRecordOf } from '../../../src/service/record';
import { EVENTS, REPLY, sse } from '../support/replies';
import { chat } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, messageWith, sandbox } from '../support/sandbox';
import { conversation, keyIn, linesIn, recipeOf, withClock } from './support';

const LONG_KEY = 'not-a-real-key-0123456789';

describe('the proxy', () => {
  async function proxying(answer, path = '', rewriter?) {
    const [api, failures] = [await loopbackApi(answer), []];
    const records: Promise<object>[] = [];
    const proxy = await startProxy(
      parseUpstream(api.baseUrl + path),
      {
        onCall: (read) => records.push(read().then(logRecordOf)),
        onFailure: (status) => failures.push(status),
      },
      rewriter,
    );
    onTestFinished(() => proxy.close());
    const client = new Anthropic({ apiKey: DUMMY_KEY, authToken: null, baseURL: proxy.baseUrl, maxRetries: 0 });
    const post = async (options = {}) => {
      const sent = request(`${proxy.baseUrl}/v1/messages`, { method: 'POST', ...options }).end(JSON.stringify(chat(1)));
      const [reply] = await once(sent, 'response');
      return { status: reply.statusCode, headers: reply.headers, bytes: Buffer.concat(await reply.toArray()) };
    };
    return { api, client, post, failures, recorded: () => proxy.close().then(() => Promise.all(records)) };
  }

  test('passes bytes, status and headers through, under the path of a gateway, and unpacks only its own copy', async () => {
    const bytes = gzipSync(JSON.stringify(REPLY));
    const { api, post, recorded } = await proxying(
      (_, response) => void response.writeHead(201, { 'content-encoding': 'gzip', 'request-id': 'r' }).end(bytes),
      '/gateway/',
    );
    const headers = { authorization: DUMMY_KEY, 'accept-encoding': 'gzip, zstd' };
    expect(await post({ headers })).toMatchObject({ status: 201, bytes, headers: { 'request-id': 'r' } });
    expect(api.calls).toMatchObject([
      {
        url: '/gateway/v1/messages',
        headers: { ...headers, 'accept-encoding': 'gzip', host: new URL(api.baseUrl).host },
      },
    ]);
    expect(await recorded()).toEqual([{ timestamp: expect.any(String), request: chat(1), response: REPLY }]);
  });

  const rewriters = [undefined, recipeMiddleware(recipeOf('stable-tools'))];

  test.each(rewriters)(
    'passes each event on before the stream ends, and hangs up when the client does: %#',
    async (rewriter) => {
      let hungUp: Promise<unknown> | undefined;
      const { client, recorded } = await proxying(
        (_, response) => {
          hungUp = once(response, 'close');
          response.setHeader('content-type', 'text/event-stream').write(sse(EVENTS.slice(0, 3)));
        },
        '',
        rewriter,
      );
      const stream: AsyncIterable<{ type: string }> = await client.messages.create({ ...chat(1), stream: true });
      for await (const event of stream) if (event.type === 'content_block_delta') break;
      await hungUp;
      expect(await recorded()).toMatchObject([{ response: { content: [{ text: 'Ye' }] } }]);
    },
  );

  test.each(rewriters)('records a call whose client gives up before the reply begins: %#', async (rewriter) => {
    const patience = new AbortController();
    let hungUp: Promise<unknown> | undefined;
    const giveUp = (_, response) => {
      hungUp = once(response, 'close');
      patience.abort();
    };
    const { client, failures, recorded } = await proxying(giveUp, '', rewriter);
    await expect(client.messages.create(chat(1), { signal: patience.signal })).rejects.toThrow('aborted');
    await hungUp;
    expect([await recorded(), failures]).toEqual([[{ timestamp: expect.any(String), request: chat(1) }], []]);
  });

  test('a call under a recipe gets a 502 if the upstream hangs up', async () => {
    const { post, failures } = await proxying((_, response) => void response.destroy(), '', rewriters[1]);
    expect([(await post()).status, failures]).toEqual([502, [502]]);
  });

  test('records a rejection, and neither other failures nor other endpoints', async () => {
    const { client, failures, recorded } = await proxying(({ number }, response) =>
      [
        () => failure(response, 400),
        () => failure(response, 429),
        () => void response.destroy(),
        () => ({ input_tokens: 1 }),
      ][number](),
    );
    for (const status of [400, 429, 502])
      await expect(client.messages.create(chat(1))).rejects.toMatchObject({ status });
    expect(await client.messages.countTokens(chat(1))).toEqual({ input_tokens: 1 });
    expect([(await recorded()).length, failures]).toEqual([1, [429, 502]]);
  });

  test.each([
    [400, '<html><h1>Bad Request</h1></html>', 'Bad Request'],
    [413, 'Too large', 'Too large'],
    [422, '{"detail":"No such route"}', 'No such route'],
    [400, `{"error":{"message":"Bad key ${LONG_KEY}"}}`, 'Bad key [key removed]'],
    [200, sse([{ type: 'error', error: { type: 'invalid_request_error', message: 'No' } }]), 'No'],
  ])('a rejection with status %i is read back with its words: %s', async (status, body, rejectionText) => {
    const { post, recorded } = await proxying((_, response) => void response.writeHead(status).end(body));
    await post({ headers: { authorization: `Bearer ${LONG_KEY}` } });
    const { calls } = readTranscript(JSON.stringify((await recorded())[0]));
    expect(calls).toMatchObject([{ isRejected: true, rejectionText }]);
  });

  test('a stream that fails before its reply begins is no call', async () => {
    const body = sse([{ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }]);
    const { post, recorded } = await proxying((_, response) => void response.end(body));
    await post();
    expect(readTranscript(JSON.stringify((await recorded())[0])).calls).toEqual([]);
  });

  test('refuses a web page, another host and a whole address as the path', async () => {
    const { api, post } = await proxying(() => REPLY);
    const headers = [
      { origin: 'https://page.example' },
      { origin: 'null' },
      { 'sec-fetch-site': 'cross-site' },
      { host: 'page.example' },
    ];
    for (const options of [...headers.map((each) => ({ headers: each })), { path: `${api.baseUrl}/v1/messages` }])
      expect((await post(options)).status).toBe(403);
    expect(api.calls).toEqual([]);
  });

  test("adds the AI SDK's missing /v1 for Anthropic's own address alone", () => {
    const pathsAt = (upstream) => ['/messages', '/v1/messages'].map((path) => upstreamPathOf(path, new URL(upstream)));
    expect(pathsAt('https://api.anthropic.com')).toEqual(['/v1/messages', '/v1/messages']);
    expect(pathsAt('http://127.0.0.1:1')).toEqual(['/messages', '/v1/messages']);
  });
});

describe('record', () => {
  const sdk = JSON.stringify(createRequire(import.meta.url).resolve('@anthropic-ai/sdk'));
  const APP = `const client = new (require(${sdk}).Anthropic)();
    (async () => {
      for (const body of require('./requests.json')) console.log((await client.messages.create(body)).content[0].text);
      process.exitCode = 7;
    })();`;

  async function project() {
    const usage = { input_tokens: 3, cache_creation_input_tokens: 4000, cache_read_input_tokens: 0, output_tokens: 2 };
    const api = await loopbackApi(({ number }) => messageWith('Yes.', { id: `msg_${number}`, usage }));
    const box = sandbox({ 'app.cjs': APP, 'requests.json': conversation(2, withClock) });
    const record = (args) => box.run(`record --upstream ${api.baseUrl} ${args}`, api.env);
    return { api, box, record };
  }

  test("logs a program's calls without its key, explains each miss, and exits as the program did", async () => {
    const { api, box, record } = await project();
    const { status, stdout, stderr } = await record('--out logs/a.jsonl -- node app.cjs');
    expect([status, stdout, keyIn(api.calls[0].headers)]).toEqual([7, 'Yes.\nYes.\n', DUMMY_KEY]);
    expect(stderr).toMatch(
      /request 0, .*: 0 read, 4,000 written, 3 uncached, 2 out \(\$[^]*request 1[^]*Changing value .* at \/system\/0/,
    );
    expect(box.read('logs/a.jsonl') + stderr).not.toContain(DUMMY_KEY);
    expect(linesIn(box.read('logs/a.jsonl')).map((line) => line.request)).toEqual(conversation(2, withClock));
  });

  test('--recipe changes each call, and logs what was sent, a rejected try included', async () => {
    const api = await loopbackApi(({ number }, response) =>
      number === 1 ? failure(response, 400) : messageWith('Yes.'),
    );
    const [given, recipe] = [conversation(2, withClock), recipeOf('lifetime:ttl=1h')];
    const box = sandbox({ 'app.cjs': APP, 'requests.json': given, 'r.json': recipe });
    const record = (file) =>
      box.run(`record --upstream ${api.baseUrl} --recipe ${file} --out a.jsonl -- node app.cjs`, api.env);
    expect([(await record('requests.json')).status, api.calls]).toEqual([2, []]);
    const { stdout, stderr } = await record('r.json');
    const sent = [...given.map((each) => applyPolicy(each, 'as-recorded+lifetime:ttl=1h').body), given[1]];
    expect([stdout, api.calls.map(({ body }) => body)]).toEqual(['Yes.\nYes.\n', sent]);
    expect(linesIn(box.read('a.jsonl')).map((line) => line.request)).toEqual(sent);
    expect(stderr).toContain('sent again as it came');
  });

  test('a log that cannot be written fails no call', async () => {
    const { status, stdout, stderr } = await (await project()).record('--out app.cjs/a.jsonl -- node app.cjs');
    expect([status, stdout, stderr.match(/could not record/g).length]).toEqual([7, 'Yes.\nYes.\n', 1]);
  });

  test.each(['app.cjs', 'requests.json', 'old.jsonl.gz', '-'])(
    'refuses to add lines to %s, and runs nothing',
    async (out) => {
      const { api, box, record } = await project();
      const { status } = await record(`--out ${out} -- node app.cjs`);
      expect([status, api.calls, box.read('app.cjs')]).toEqual([2, [], APP]);
    },
  );

  test('does not blame the base URL when calls came and failed', async () => {
    const api = await loopbackApi((_, response) => failure(response, 401));
    const box = sandbox({ 'app.cjs': APP, 'requests.json': conversation(1, withClock) });
    const { stderr } = await box.run(`record --upstream ${api.baseUrl} --out a.jsonl -- node app.cjs`, api.env);
    expect(stderr).toContain('no call was recorded: 1 call failed, the last with status 401.');
  });

  test('says when the program is missing, or made no call', async () => {
    const { record } = await project();
    expect(await record('--out a.jsonl -- no-such-program')).toMatchObject({ status: 127 });
    expect(await record('--out a.jsonl --shell -- true && exit 3')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('no call was recorded'),
    });
  });

  test.each([
    ['process.on("SIGINT", () => process.exit(9));', [9, null]],
    ['', [null, 'SIGINT']],
  ])('Ctrl-C reaches the program: %s', async (handler, ending) => {
    const { api, box } = await project();
    const program = [process.execPath, '-e', `${handler} console.log('ready'); setTimeout(() => {}, 20_000)`];
    const args = [inject('cli'), 'record', '--out', box.path('a.jsonl'), '--upstream', api.baseUrl, '--', ...program];
    const child = spawn(process.execPath, args, { env: { HOME: box.root } });
    await once(child.stdout, 'data');
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual(ending);
  });
});
