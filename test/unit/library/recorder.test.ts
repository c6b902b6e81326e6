import { readdirSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test, vi } from 'vitest';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { recorder } from '../../../src/library';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { overviewOf } from '../../../src/service/preview/overview';
import { sessionOf } from '../support/preview';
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
    expect(await overviewOf(sessionOf(text), AS_RECORDED)).toMatchObject({
      provenance: 'recorded',
      read: [3435, 3435],
    });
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

  test('holds what the hook returns, and nothing where the hook fails', async () => {
    const [box, warning] = [
      sandbox(),
      vi
        .spyOn(process, 'emitWarning')
        .mockImplementation(() => undefined)
        .mockClear(),
    ];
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
