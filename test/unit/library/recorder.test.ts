import { readdirSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test, vi } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { recorder, wrapFetch } from '../../../src/library';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { overviewOf } from '../../../src/service/preview/overview';
import { previewOf } from '../support/preview';
import { EVENTS, REPLY, sse } from '../support/replies';
import { assistant, body, chat, marked, user } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, sandbox } from '../support/sandbox';
import { linesIn } from './support';

describe('the recorder', () => {
  async function recording(answer, file = 'logs/requests.jsonl') {
    const [api, box] = [await loopbackApi(answer), sandbox({ 'a-file': '' })];
    const record = recorder(box.path(file));
    const client = new Anthropic({ apiKey: DUMMY_KEY, authToken: null, baseURL: api.baseUrl, middleware: [record] });
    return { client, record, log: () => record.flush().then(() => box.read(file)) };
  }
  const streaming =
    (events, ends = true) =>
    (_, response) => {
      response.setHeader('content-type', 'text/event-stream')[ends ? 'end' : 'write'](sse(events));
    };

  test('logs plain and streamed calls, with no key or header, and the log opens in the preview', async () => {
    const { client, log } = await recording((call, response) =>
      call.body.stream ? streaming(EVENTS)(call, response) : call.url.includes('count') ? { input_tokens: 1 } : REPLY,
    );
    expect(
      (
        await client.beta.messages.create({
          ...chat(1),
          betas: ['b'],
          mcp_servers: [{ name: 'n', authorization_token: DUMMY_KEY }],
        })
      ).content,
    ).toEqual(REPLY.content);
    await client.messages.countTokens(chat(1));
    expect((await client.messages.stream(chat(2)).finalMessage()).content).toMatchObject(REPLY.content);
    const text = await log();
    expect(text).not.toMatch(new RegExp(`${DUMMY_KEY}|header|127.0.0.1`, 'i'));
    expect(
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual([
      {
        timestamp: expect.any(String),
        betas: ['b'],
        request: { ...chat(1), mcp_servers: [{ name: 'n' }] },
        response: REPLY,
      },
      { timestamp: expect.any(String), request: { ...chat(2), stream: true }, response: REPLY },
    ]);
    expect(await overviewOf(previewOf(text), AS_RECORDED)).toMatchObject({
      provenance: 'recorded',
      read: [3435, 3435],
    });
  });

  test('logs a call that times out, and not one whose connection is dropped', async () => {
    const { client, log } = await recording(({ body }, response) => {
      if (body.stream) response.destroy();
    });
    await expect(client.messages.create(chat(1), { timeout: 20, maxRetries: 0 })).rejects.toThrow('timed out');
    await expect(client.messages.create({ ...chat(2), stream: true }, { maxRetries: 0 })).rejects.toThrow('Connection');
    expect(JSON.parse(await log())).toEqual({ timestamp: expect.any(String), request: chat(1) });
  });

  test('logs a call that is cancelled on its way, and not one that was cancelled before', async () => {
    const [patience, box] = [new AbortController(), sandbox()];
    const api = await loopbackApi(() => patience.abort(new Error('No longer needed.')));
    const record = recorder(box.path('log.jsonl'));
    for (const request of [chat(1), chat(2)]) {
      const init = { method: 'POST', body: JSON.stringify(request), signal: patience.signal };
      await expect(wrapFetch([record])(`${api.baseUrl}/v1/messages`, init)).rejects.toThrow('No longer needed.');
    }
    await record.flush();
    expect(JSON.parse(box.read('log.jsonl')).request).toEqual(chat(1));
  });

  test('passes events on as they come, and logs a stream that the application breaks off', async () => {
    const { client, log } = await recording(streaming(EVENTS.slice(0, 3), false));
    const stream: AsyncIterable<{ type: string }> = await client.messages.create({ ...chat(1), stream: true });
    for await (const event of stream) if (event.type === 'content_block_delta') break;
    await expect
      .poll(() => log().then((text) => readTranscript(text).calls[0].reply!.bill))
      .toMatchObject({ isOutputPartial: true, usage: { cacheRead: 3435 } });
  });

  test('logs a retried call once, and a rejected one as rejected', async () => {
    const { client, log } = await recording(({ number }, response) =>
      [() => failure(response, 529), () => REPLY, () => failure(response, 400, 'invalid_request_error')][number](),
    );
    await client.messages.create(chat(1));
    await expect(client.messages.create(chat(2))).rejects.toMatchObject({ status: 400 });
    expect(readTranscript(await log()).calls.map(({ isRejected }) => isRejected)).toEqual([undefined, true]);
  });

  test('never fails the call: a log that cannot be written is one warning', async () => {
    const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    const { client, record } = await recording(() => REPLY, 'a-file/log.jsonl');
    for (const turns of [1, 2]) expect((await client.messages.create(chat(turns))).id).toBe(REPLY.id);
    await record.flush();
    expect(warning.mock.calls.filter(([text]) => String(text).includes('could not record'))).toHaveLength(1);
  });

  const block = (content_block, deltas = [], stop = {}) => [
    { type: 'content_block_start', index: 0, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
    { type: 'content_block_stop', index: 0, ...stop },
  ];
  const json = (...parts) => parts.map((partial_json) => ({ type: 'input_json_delta', partial_json }));
  const signatures = ['first', 'last'].map((signature) => ({ type: 'signature_delta', signature }));
  const thinking = [
    { type: 'thinking', thinking: '', signature: '' },
    [{ type: 'thinking_delta', thinking: 'Hm', estimated_tokens: 3 }, ...signatures],
  ];
  const text = [{ type: 'text', text: '' }, [{ type: 'text_delta', text: 'é😀' }]];
  const calls = ['tool_use', 'server_tool_use', 'mcp_tool_use'].map((type) => ({
    type,
    id: 't',
    name: 'n',
    input: {},
  }));
  const results =
    'web_search web_fetch code_execution bash_code_execution text_editor_code_execution tool_search advisor mcp';

  test.each(
    [
      block(...text),
      block(
        text[0],
        [1, 2].map((page) => ({ type: 'citations_delta', citation: { type: 'page_location', page } })),
      ),
      block(...thinking),
      block({ type: 'redacted_thinking', data: 'abc' }),
      ...calls.flatMap((call) => [block(call, json('', '{"a":', '[1]}')), block(call, json(''))]),
      ...results.split(' ').map((name) => block({ type: `${name}_tool_result`, tool_use_id: 't', content: [] })),
      block({ type: 'container_upload', file_id: 'f' }),
      block({ type: 'mcp_tool_listing', tools: [] }),
      block({ type: 'compaction', content: '' }, [
        { type: 'compaction_delta', content: 'Gist', encrypted_content: null },
      ]),
      block({ type: 'compaction', content: '' }, [{ type: 'compaction_delta', content: null }]),
      block({ type: 'fallback', from: { model: REPLY.model }, to: { model: 'claude-opus-4-7' } }),
      ...[text, thinking, ...calls.map((call) => [call, json('{"a":')])].map((parts) =>
        block(...parts, { incomplete: true }),
      ),
    ].map((events) => [events[0].content_block.type, events]),
  )("rebuilds the SDK's own final message: %s", async (_, events) => {
    const end = {
      type: 'message_delta',
      delta: { stop_reason: 'end_turn', stop_sequence: null, stop_details: null, container: null },
      usage: { output_tokens: 9, input_tokens: null, cache_read_input_tokens: 7, iterations: [] },
      context_management: { applied_edits: [{ type: 'clear_thinking_20251015', cleared_input_tokens: 5 }] },
    };
    const { client, log } = await recording(streaming([EVENTS[0], ...events, end, { type: 'message_stop' }]));
    const { parsed_output: _parsed, ...final } = await client.beta.messages.stream(chat(1)).finalMessage();
    expect(linesIn(await log())[0].response).toEqual(JSON.parse(JSON.stringify(final)));
  });
});

describe('the log', () => {
  async function send(record, request, reply: object = REPLY) {
    const sent = { url: 'http://127.0.0.1/v1/messages', headers: new Headers(), body: JSON.stringify(request) };
    await (await record(sent, async () => Response.json(reply))).text();
    await record.flush();
  }
  const warnings = () =>
    vi
      .spyOn(process, 'emitWarning')
      .mockImplementation(() => undefined)
      .mockClear();
  const asking = (...messages) => body({ messages });

  test('keeps large lines whole when writers share it', async () => {
    const box = sandbox();
    const texts = Array.from({ length: 20 }, (_, writer) => String.fromCharCode(97 + writer).repeat(700_000));
    await Promise.all(
      texts.map((text) => send(recorder(box.path('log.jsonl')), asking({ role: 'user', content: text }))),
    );
    const logged = linesIn(box.read('log.jsonl')).map(({ request }) => request.messages[0].content);
    expect(logged.length === 20 && texts.every((text) => logged.includes(text))).toBe(true);
  });

  test('starts a new line after a half-written one', async () => {
    const box = sandbox({ 'log.jsonl': '{"request":{"mod' });
    await send(recorder(box.path('log.jsonl')), chat(1));
    expect(JSON.parse(box.read('log.jsonl').split('\n')[1]).request).toEqual(chat(1));
  });

  test.each([
    'https://me:SECRET@mcp.example/sse',
    'https://mcp.example/s/SECRET/mcp',
    'https://mcp.example?key=SECRET',
  ])('holds only the origin of %s', async (url) => {
    const box = sandbox();
    const request = { ...chat(1), mcp_servers: [{ name: 'n', url }] };
    await send(recorder(box.path('log.jsonl')), request, { error: { message: `Cannot reach ${url}` } });
    expect(box.read('log.jsonl')).not.toContain('SECRET');
    expect(linesIn(box.read('log.jsonl'))[0].request.mcp_servers).toEqual([{ name: 'n', url: 'https://mcp.example' }]);
  });

  test('rotates at its size, and deletes only the oldest of its own files', async () => {
    const box = sandbox({ 'log.notes.jsonl': 'mine' });
    const record = recorder(box.path('log.jsonl'), { maxBytes: 1000, keepFiles: 2 });
    for (let number = 0; number < 10; number++) await send(record, asking(user(`${number}`)));
    const names = readdirSync(box.path('.')).sort();
    expect([names.length, names.pop()]).toEqual([4, 'log.notes.jsonl']);
    expect(names.map((name) => box.read(name).length <= 1000)).toEqual([true, true, true]);
    const numbers = names
      .flatMap((name) => linesIn(box.read(name)))
      .map(({ request }) => JSON.stringify(request.messages).match(/\d/)[0]);
    expect(numbers.sort().join('')).toBe('456789');
  });

  test('samples whole conversations, wherever their markers move', async () => {
    const box = sandbox();
    const record = recorder(box.path('log.jsonl'), { sample: 0.25 });
    for (let id = 0; id < 200; id++) {
      await send(record, { ...asking(user(marked(`q${id}`))), metadata: { id } });
      await send(record, { ...asking(user(`q${id}`), assistant('a'), user(marked('q'))), metadata: { id } });
    }
    const ids = linesIn(box.read('log.jsonl')).map(({ request }) => request.metadata.id);
    expect(ids).toEqual([...new Set(ids)].flatMap((id) => [id, id]));
    expect(Math.abs(ids.length / 400 - 0.25)).toBeLessThan(0.1);
    expect(() => recorder('log.jsonl', { sample: 10 })).toThrow('from 0 to 1');
  });

  const converseTurn = (text, isMarked) => ({
    role: 'user',
    content: [{ text }, ...(isMarked ? [{ cachePoint: {} }] : [])],
  });
  test.each([
    [
      'a thread',
      (text, id) => ({
        ...asking(user(text)),
        thread: id ? { type: 'continue', previous_message_id: id } : { type: 'create' },
      }),
    ],
    ['previous_response_id', (input, id) => ({ model: 'gpt-5', input, previous_response_id: id })],
    ['a named conversation', (input, _, first) => ({ model: 'gpt-5', input, conversation: first })],
    [
      'items after a string',
      (text, id, first) => ({
        model: 'gpt-5',
        input: id
          ? [first, text].map((each) => ({ role: 'user', content: [{ type: 'input_text', text: each }] }))
          : text,
      }),
    ],
    ['shared instructions', (_, __, first) => asking({ role: 'system', content: 'Rules' }, user(first))],
    ['a moving cachePoint', (text, id, first) => ({ messages: [converseTurn(first, !id), converseTurn(text, id)] })],
  ])('samples conversations whole under %s', async (_, requestOf) => {
    const box = sandbox();
    const record = recorder(box.path('log.jsonl'), { sample: 0.5 });
    for (let turn = 0; turn < 3; turn++) {
      for (let id = 0; id < 30; id++) {
        const request = requestOf(`q${id}-${turn}`, turn > 0 ? `${id}-${turn - 1}` : undefined, `q${id}-0`);
        await send(record, request, { id: `${id}-${turn}` });
      }
    }
    const ids = linesIn(box.read('log.jsonl')).map(({ response }) => response.id.split('-')[0]);
    const kept = [...new Set(ids)];
    expect(ids).toEqual([...kept, ...kept, ...kept]);
    expect(Math.abs(kept.length - 15)).toBeLessThan(10);
  });

  test('says once that it cannot sample a thread that began elsewhere', async () => {
    const [box, warning] = [sandbox({ 'log.jsonl': '' }), warnings()];
    const record = recorder(box.path('log.jsonl'), { sample: 0.99 });
    for (const id of 'ab') await send(record, { model: 'gpt-5', input: 'q', previous_response_id: id });
    expect([box.read('log.jsonl'), warning.mock.calls]).toEqual(['', [[expect.stringContaining('conversationId')]]]);
  });

  test('drops and counts what does not fit in its queue, fails no call, and recovers', async () => {
    const [box, warning] = [sandbox(), warnings()];
    const record = recorder(box.path('log.jsonl'), { redact: (line) => ({ ...line, request: chat(1) }) });
    const sent = { url: '/v1/messages', headers: new Headers(), body: JSON.stringify(asking(user('a'.repeat(1e6)))) };
    // Nothing here lets the event loop turn, so nothing is written meanwhile.
    for (let call = 0; call < 80; call++)
      expect(await (await record(sent, async () => new Response('{}'))).text()).toBe('{}');
    await record.flush();
    await send(record, chat(1));
    expect([linesIn(box.read('log.jsonl')).length, record.dropped]).toEqual([64, 17]);
    expect(warning.mock.calls.map(([text]) => String(text).match(/so far: (\d+)/)[1])).toEqual(['1', '10']);
  });

  test('hands back a response that it cannot read', async () => {
    warnings();
    const [record, foreign] = [recorder(sandbox().path('log.jsonl')), { status: 200, body: {} }];
    expect(await record({ url: '/v1/messages', headers: new Headers(), body: '{}' }, async () => foreign)).toBe(
      foreign,
    );
    expect(record.dropped).toBe(1);
  });

  test.each([
    '{"prompt":"a","completion":"b"}\n',
    `${JSON.stringify(chat(1))}\n`,
    JSON.stringify({ request: chat(1) }, null, 2),
    '{"timestamp":"2026-01-01","request":{"path":"/"},"status":200}\n',
    '\n# Notes\n',
    Buffer.from(`\uFEFF${JSON.stringify({ request: chat(1) })}\n`, 'utf16le').toString('latin1'),
  ])('neither adds to nor rotates a file of another kind: %#', async (content) => {
    const [box, warning] = [sandbox({ 'log.jsonl': content }), warnings()];
    for (const options of [{}, { maxBytes: 1, keepFiles: 0 }])
      await send(recorder(box.path('log.jsonl'), options), chat(1));
    expect([readdirSync(box.path('.')), box.read('log.jsonl')]).toEqual([['log.jsonl'], content]);
    expect(warning).toHaveBeenCalledWith(expect.stringContaining('is not a request log'));
  });

  test.each(['\uFEFF', '\r\n\r\n', '{"timestamp":"20\n'])('adds to a log that begins with %j', async (start) => {
    const box = sandbox({ 'log.jsonl': `${start}${JSON.stringify({ request: chat(1) })}\r\n` });
    await send(recorder(box.path('log.jsonl')), chat(2));
    expect(JSON.parse(box.read('log.jsonl').split('\n').at(-2)).request).toEqual(chat(2));
  });

  test('rotates in the middle of a batch', async () => {
    const box = sandbox();
    const record = recorder(box.path('log.jsonl'), { maxBytes: 1000, keepFiles: 9 });
    await Promise.all(Array.from({ length: 10 }, (_, digit) => send(record, asking(user(`${digit}`)))));
    const texts = readdirSync(box.path('.')).map((name) => box.read(name));
    expect(texts.map((text) => [linesIn(text).length, text.length <= 1000])).toEqual(Array(5).fill([2, true]));
  });

  test('holds what the hook returns, and nothing where the hook fails', async () => {
    const [box, warning] = [sandbox(), warnings()];
    const hooks = [
      () => null,
      () => undefined,
      () => Promise.reject(new Error('No')),
      (line) => ({ ...line, response: 'gone' }),
    ];
    for (const redact of hooks) await send(recorder(box.path('log.jsonl'), { redact }), chat(1));
    expect(linesIn(box.read('log.jsonl')).map(({ response }) => response)).toEqual(['gone']);
    expect(warning).toHaveBeenCalledTimes(2);
  });
});
