import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test, vi } from 'vitest';
import { lastMainIndex } from '../../../src/core/experiments/replay/recording';
import { createRenderer } from '../../../src/core/experiments/replay/render';
import { parsePolicy } from '../../../src/core/policies/spec';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { renderBody } from '../../../src/core/transcript';
import { applyPolicy, createTrimmer } from '../../../src/library/policy';
import { recorder } from '../../../src/library/recorder';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { overviewOf } from '../../../src/service/preview/overview';
import { sessionOf } from '../support/preview';
import { EVENTS, REPLY, sse } from '../support/replies';
import { chat, estimating, recordingOf, toolLoop } from '../support/requests';
import { DUMMY_KEY, failure, loopbackApi, sandbox } from '../support/sandbox';

describe('policies', () => {
  test.each([
    'token-window:budget=3000,trimTo=1500',
    'cap-tool-results:max=50+sliding-window:turns=4',
    'clear-tool-uses:trigger=4000',
  ])('%s gives what the preview shows', (spec) => {
    const request = toolLoop(12, { temperature: 0 });
    const recording = recordingOf(request, estimating());
    const { layout } = createRenderer(recording, parsePolicy(spec))(lastMainIndex(recording));
    expect(applyPolicy(request, spec)).toMatchObject({ body: renderBody(layout.request), betas: layout.request.betas });
    expect(applyPolicy(request, spec).body).not.toEqual(request);
    expect(request).toEqual(toolLoop(12, { temperature: 0 }));
  });

  const spec = 'summarize-middle:trigger=4000,keep=1,size=100';

  test('a placeholder is never returned', () => expect(() => applyPolicy(chat(9), spec)).toThrow('createTrimmer'));

  test('a trimmer writes each summary once', async () => {
    const write = vi.fn(async ({ prompt }) => (prompt.includes('q1 ') ? 'The gist' : 'Wrong material'));
    const trim = createTrimmer(spec, write);
    const [first, second] = await Promise.all([trim(chat(9)), trim(chat(9))]);
    expect([JSON.stringify(first.body).includes('The gist'), second, write.mock.calls.length]).toEqual([
      true,
      first,
      1,
    ]);
  });

  test('a background summary holds up no request until one needs it', async () => {
    let finish;
    const write = vi.fn((_job) => new Promise<string>((resolve) => (finish = resolve)));
    const trim = createTrimmer(`${spec},timing=background`, write);
    let turns = 0;
    while (write.mock.calls.length === 0) expect((await trim(chat(++turns))).body).toEqual(chat(turns));
    const next = trim(chat(turns + 1));
    finish('The gist');
    expect(JSON.stringify((await next).body)).toContain('The gist');
    expect(new Set(write.mock.calls.map(([{ prompt }]) => prompt)).size).toBe(write.mock.calls.length);
  });
});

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
});
