import { describe, expect, test } from 'vitest';
import { lastMainIndex, prepareTraffic } from '../../../src/core/traffic/traffic';
import { createRenderer } from '../../../src/core/replay/render';
import { parsePolicy } from '../../../src/core/policies/spec';
import { slotsOf } from '../../../src/core/providers/layout';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { looksLikeTranscript } from '../../../src/core/readers/sniff';
import { lint } from '../../../src/core/rules/lint';
import { totalUsd } from '../../../src/core/stepper/bill';
import {
  conversationsOf,
  messagesOf,
  rangeOf,
  renderBody,
  renderLogRecord,
  textOf,
} from '../../../src/core/transcript';
import { FORMATS, harEntry, lines, NATIVE, SECRET } from '../support/formats';
import { underlined } from '../support/lint';
import { EVENTS, REPLY, sse } from '../support/replies';
import { analysisOf, assistant, at, body, chat, logText, marked, exact, user, words } from '../support/requests';

const hashesOf = (blocks) => blocks.map(({ hash }) => hash);
const native = readTranscript(JSON.stringify(NATIVE)).calls[0].request;

describe.each(Object.entries(FORMATS))(
  '%s',
  (name, { text, usage, lacks = [], model = 'claude-sonnet-5', id = name }) => {
    const transcript = readTranscript(text);
    const { request, reply } = transcript.calls.at(-1)!;
    const blocks = messagesOf(request.history).flatMap((message) => message.blocks);

    test('is recognised, and holds the same conversation as the Messages API body', () => {
      expect([transcript.format, request.model, transcript.problems, looksLikeTranscript(text)]).toEqual([
        id,
        model,
        [],
        true,
      ]);
      expect(hashesOf(blocks)).toEqual(hashesOf(messagesOf(native.history).flatMap((message) => message.blocks)));
      expect(hashesOf(request.system)).toEqual(lacks.includes('system') ? [] : hashesOf(native.system));
      expect(hashesOf(request.tools)).toEqual(lacks.includes('tools') ? [] : hashesOf(native.tools));
      expect(request.system[0]?.marker?.ttl).toBe(lacks.includes('marker') ? undefined : '5m');
    });

    test('has its usage with the cached tokens apart', () => expect(reply?.bill?.usage).toEqual(usage));

    test('leads from each block to its text in the file', () => {
      const written = blocks.map(({ source }) => underlined(text, { range: rangeOf(source!) }));
      expect(written).toEqual(['Cold?', 'Oslo', '4 degrees'].map((word) => expect.stringContaining(word)));
      expect(written[0]).not.toContain('Oslo');
    });

    test('renders a valid request on Claude, with no key in it', () => {
      // Their made-up usage is so large that whole requests would pass for redacted ones.
      const read = readTranscript(text);
      const calls = read.calls.map((call) => (call.known === 'body' ? { ...call, reply: undefined } : call));
      const traffic = prepareTraffic({ ...read, calls }, exact());
      const { layout, call } = createRenderer(traffic, parsePolicy('sliding-window:turns=1'), {
        model: 'claude-sonnet-5',
      })(lastMainIndex(traffic));
      expect(lint(analysisOf(renderBody(layout.request))).filter(({ severity }) => severity === 'error')).toEqual([]);
      expect(JSON.stringify(renderLogRecord(call))).not.toContain(SECRET);
    });
  },
);

test('a Codex usage event counts only when the total has moved, and a compaction replaces the history', () => {
  expect(readTranscript(FORMATS.codex.text).calls).toHaveLength(2);
  const more = lines([
    { type: 'compacted', payload: { replacement_history: [{ role: 'user', content: 'So far' }] } },
    {
      type: 'event_msg',
      payload: {
        type: 'token_count',
        info: { total_token_usage: { total_tokens: 4000 }, last_token_usage: { input_tokens: 300 } },
      },
    },
  ]);
  const last = readTranscript(FORMATS.codex.text + more).calls[2];
  expect([last.followsCompaction, messagesOf(last.request.history).map(({ blocks }) => textOf(blocks[0]))]).toEqual([
    true,
    ['So far'],
  ]);
});

test("an unknown vendor's model gets no price or prediction until it is asked for", () => {
  expect(analysisOf(FORMATS.codex.text.replaceAll('gpt-5.4', 'llama-4')).steps[1]).toMatchObject({
    predicted: null,
    cost: null,
    provenance: 'recorded',
  });
  expect(analysisOf(FORMATS.codex.text, { model: 'claude-sonnet-5' }).steps[1].cost!.input).toBeGreaterThan(0);
});

describe('captured traffic', () => {
  const har = (...entries) => JSON.stringify({ log: { entries } });

  test('a stream adds up to its message, tool input included', () => {
    const toolEvents = [
      { type: 'content_block_start', index: 1, content_block: { type: 'tool_use', id: 't', name: 'f', input: {} } },
      ...['{"a"', ':1}'].map((json) => ({
        type: 'content_block_delta',
        index: 1,
        delta: { type: 'input_json_delta', partial_json: json },
      })),
    ];
    const { reply } = readTranscript(sse(EVENTS.toSpliced(5, 0, ...toolEvents))).calls[0];
    expect(reply!.message!.blocks.map(({ data }) => data)).toEqual([
      REPLY.content[0],
      { type: 'tool_use', id: 't', name: 'f', input: { a: 1 } },
    ]);
    expect(reply!.bill).toMatchObject({ usage: { input: 6, output: 20 } });
  });

  test('a stream that was cut off has a lower bound for its output', () => {
    expect(readTranscript(sse(EVENTS.slice(0, 3)).slice(0, -9)).calls[0].reply!.bill!.isOutputPartial).toBe(true);
  });

  test('token counts and overloaded calls are no requests, and a rejected one costs nothing', () => {
    const broken = body({ messages: [user()] });
    const analysis = analysisOf(
      har(
        harEntry(NATIVE, {}, 200, 'https://api.example.com/v1/messages/count_tokens'),
        harEntry(NATIVE, {}, 529),
        harEntry(broken, {}, 400),
      ),
    );
    expect(analysis.steps.map(({ cost }) => totalUsd(cost))).toEqual([0]);
    expect(lint(analysis).map(({ rule }) => rule)).toEqual(['recorded-rejection', 'empty-content']);
  });

  test('of the headers, only the betas are read', () =>
    expect(readTranscript(har(harEntry(NATIVE, {}))).calls[0].request.betas).toEqual(['a', 'b']));

  test('a finding points into the quoted body', () => {
    const text = har(
      ...['Monday', 'Friday'].map((day) =>
        harEntry(body({ system: [marked(`Say "hi". ${day}! ${words(2000)}`)], messages: [user('Hi')] }), {}),
      ),
    );
    expect(underlined(text, lint(analysisOf(text))[0])).toBe('Fri');
  });

  test('a HAR file with no call to a model says so', () =>
    expect(() => readTranscript(har())).toThrow('no whole call to a model'));
});

test('keys saved with the arguments of a call are not kept', () => {
  const saved = {
    ...NATIVE,
    api_key: SECRET,
    extra_headers: { a: SECRET },
    mcp_servers: [{ name: 'n', authorization_token: SECRET }],
  };
  expect(JSON.stringify(renderBody(readTranscript(JSON.stringify(saved)).calls[0].request))).not.toContain(SECRET);
});

test('a thread is joined by response id, and reads what the whole request would', () => {
  const { system, messages } = chat(2);
  const log = [
    at(0, body({ thread: { type: 'create' }, system, messages: [user(marked(messages[0].content[0]))] }), {
      id: 'r0',
      content: messages[1].content,
    }),
    at(1, body({ messages: [user('another conversation')] })),
    at(2, body({ thread: { type: 'continue', previous_message_id: 'r0' }, messages: [messages[2]] })),
  ];
  const joined = analysisOf(log).steps[2];
  expect(renderBody(joined.layout.request)).toEqual(chat(2));
  expect(joined.predicted).toEqual(analysisOf([chat(1), chat(2)]).steps[1].predicted);
  expect(readTranscript(logText(log.slice(2))).calls[0].known).toBe('messages');
});

test('batch items cost half, and a failed one nothing', () => {
  const [single, batched] = [FORMATS['request-log'], FORMATS['message-batches']].map(({ text }) =>
    totalUsd(analysisOf(text).steps[0].cost)!,
  );
  expect(batched).toBeCloseTo(single / 2, 12);
  expect(
    readTranscript(
      FORMATS['message-batches'].text +
        lines([
          { custom_id: 'b', params: NATIVE },
          { custom_id: 'b', result: { type: 'errored' } },
        ]),
    ).calls,
  ).toHaveLength(1);
});

test('the iterations of a compaction are the bill, and are not added to the top level', () => {
  const iterations = [
    { type: 'compaction', input_tokens: 55_000, output_tokens: 100 },
    { type: 'message', input_tokens: 200, output_tokens: 8 },
  ];
  const { bill } = readTranscript(
    logText([at(0, NATIVE, { usage: { input_tokens: 200, output_tokens: 8, iterations } })]),
  ).calls[0].reply!;
  expect(bill).toMatchObject({ usage: { input: 55_200, output: 108 }, context: { input: 200 } });
});

test('an unknown block is kept, and makes the count approximate', () => {
  const [{ layout, provenance }] = analysisOf(
    body({ messages: [user('Hi'), assistant({ type: 'hologram', depth: words(50) }), user('Wow')] }),
  ).steps;
  expect(slotsOf(layout).find(({ block }) => block.type === 'hologram')).toMatchObject({
    tokens: 53,
    caveat: expect.stringContaining('not published'),
  });
  expect(provenance).toBe('estimated');
});

test.each([
  ['ChatGPT', [{ mapping: {}, current_node: 'a' }]],
  ['Qwen Code', { type: 'user', uuid: 'a', parentUuid: null, message: { role: 'user', parts: [{ text: 'Hi' }] } }],
  ['OpenHands SDK', [{ kind: 'ActionEvent', source: 'agent' }]],
])('an export of %s is refused by name', (name, value) => {
  expect(() => readTranscript(JSON.stringify(value))).toThrow(name);
});

test.each([
  '',
  '# Notes',
  '[1, 2]',
  '{"name": "app", "messages": {"hello": "Hallo"}}',
  '{"data": [{"id": 1}]}',
  '{"messages": [{"text": "Saved"}]}',
  '{"a":1}\n{"a":2}\n',
  '[]',
  'null',
])('%j is no transcript', (text) => {
  expect(() => readTranscript(text)).toThrow(expect.objectContaining({ kind: 'not-a-transcript' }));
});

test('the main conversation of a log is not a ping that is repeated more often', () => {
  const ping = body({ messages: [user('quota')] });
  const { calls: requests } = readTranscript(
    lines([ping, chat(1), ping, chat(2), ping].map((request) => ({ request }))),
  );
  expect(conversationsOf(requests)).toEqual([
    [1, 3],
    [0, 2, 4],
  ]);
});
