import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { slotsOf } from '../../../src/core/providers/layout';
import { promptTokens, writtenTokens } from '../../../src/core/transcript';
import { conversation, SEEDED } from '../support/generate';
import {
  analysisOf,
  assistant,
  at,
  body,
  call,
  chat,
  estimating,
  marked,
  marker,
  trafficOf,
  result,
  systemMessage,
  text,
  thinking,
  tool,
  user,
  words,
} from '../support/requests';

const usagesOf = (records) => analysisOf(records).steps.map(({ predicted }) => predicted!);
/** To the nearest thousand, which hides the framing. */
const thousands = (tokens: number) => Math.round(tokens / 1000);
const reads = (...records) => usagesOf(records).map(({ cacheRead }) => thousands(cacheRead));

const system = [marked(words(2000))];
const filler = (count: number) => Array.from({ length: count }, (_, index) => `filler${index}`);
const base = body({
  tools: [marked(tool('search', words(1650)))],
  system,
  messages: [user(marked(words(2000, 'ask')))],
});

describe('entries', () => {
  test('nothing is cached without a breakpoint', () => {
    const request = body({ system: words(2000), messages: [user('hi')] });
    expect(usagesOf([request, request]).map((usage) => usage.cacheRead + writtenTokens(usage))).toEqual([0, 0]);
  });

  test('a shared prefix is not read unless an entry ends there', () => {
    const automatic = (question) => body({ cache_control: marker(), system: words(2000), messages: [user(question)] });
    expect(reads(automatic('one'), automatic('two'))).toEqual([0, 0]);
  });

  test('markers, string content, tool ids and sampling are not in the key', () => {
    const first = body({ messages: [user(words(2000)), assistant(call('a')), user(marked(result('a')))] });
    const second = body({
      max_tokens: 9,
      metadata: { user_id: 'u' },
      messages: [
        { role: 'user', content: words(2000) },
        assistant(call('b')),
        user(result('b', [text('ok')]), marked('more')),
      ],
    });
    expect(reads(first, second)).toEqual([0, 2]);
  });

  test.each([
    ['{"a":1,"b":2}', '{"b":2,"a":1}'],
    ['{"a":1,"2":2}', '{"2":2,"a":1}'],
  ])('the key order of a tool input is in the key: %s', (before, after) => {
    const line = (input: string) =>
      `${JSON.stringify({ request: body({ messages: [user(words(2000)), assistant(call('a', 'INPUT')), user(marked(result('a')))] }) }).replace('"INPUT"', input)}\n`;
    expect(usagesOf(line(before) + line(before) + line(after)).map(({ cacheRead }) => thousands(cacheRead))).toEqual([
      0, 2, 0,
    ]);
  });

  test('the billing header of Claude Code is free and not in the key', () => {
    const request = (id) =>
      body({ system: [text(`x-anthropic-billing-header: ${words(1000, id)}`), ...system], messages: [user('hi')] });
    expect(reads(request('a'), request('b'))).toEqual([0, 2]);
  });

  test('a deferred tool is not in the key', () => {
    const deferred = (name) => ({ ...base, tools: [...base.tools, { ...tool(name), defer_loading: true }] });
    expect(reads(deferred('a'), deferred('b'))).toEqual([0, 6]);
  });

  test('automatic caching steps over a turn-scoped system message', () => {
    const reminder = (note) => ({ ...systemMessage(note), clear_at: 'next_user_message' });
    const request = (...messages) => body({ model: 'claude-opus-5', cache_control: marker(), messages });
    const opening = [user(words(2000)), reminder(words(1000))];
    const usages = usagesOf([request(...opening), request(...opening, assistant('a'), user('b'))]);
    expect(usages.map((usage) => [usage.cacheRead, promptTokens(usage)].map(thousands))).toEqual([
      [0, 3],
      [2, 2],
    ]);
  });
});

describe('lookback', () => {
  const first = body({ messages: [user(marked(words(2000)))] });
  const later = (...blocks) => body({ messages: [user(words(2000)), ...blocks] });

  test.each([
    [19, 2],
    [20, 0],
  ])('an entry %i positions back reads %i thousand', (distance, read) => {
    expect(reads(first, later(user(...filler(distance - 1), marked('end'))))).toEqual([0, read]);
  });

  test('a run of calls, and a run of results, is one position each', () => {
    const ids = filler(30);
    expect(
      reads(first, later(assistant(...ids.map((id) => call(id))), user(...ids.map((id) => result(id)), marked('end')))),
    ).toEqual([0, 2]);
  });
});

describe('lifetime', () => {
  const short = body({ system, messages: [user('hi')] });
  const long = body({ system: [marked(words(2000), '1h')], messages: [user('hi')] });

  test.each([
    ['lasts five minutes', [at(0, short), at(300, short), at(601, short)], [0, 2, 0]],
    ['restarts at each read', [at(0, short), at(250, short), at(500, short)], [0, 2, 2]],
    ['lasts an hour if asked', [at(0, long), at(3500, long), at(7200, long)], [0, 2, 0]],
    ['stays five minutes when read as an hour', [at(0, short), at(100, long), at(500, long)], [0, 2, 0]],
    ['follows start times, not file order', [at(100, short), at(0, short)], [2, 0]],
  ])('%s', (_, records, expected) => expect(reads(...records)).toEqual(expected));

  test('reading a long prefix keeps the shorter entries inside it alive', () => {
    const turn = (count: number) => chat(count, { systemWords: 1000, turnWords: 2000 });
    expect(reads(at(0, turn(1)), at(200, turn(2)), at(400, turn(3)), at(600, turn(4)), at(800, turn(1))).at(-1)).toBe(
      2,
    );
  });

  test('mixed lifetimes are billed in order', () => {
    const [usage] = usagesOf([body({ system: long.system, messages: [user(marked(words(3000)), words(1000))] })]);
    expect([usage.cacheWrite1h, usage.cacheWrite5m, usage.input].map(thousands)).toEqual([2, 3, 1]);
  });

  test('a five-minute hit is disregarded when a later one-hour breakpoint misses', () => {
    expect(reads(short, body({ system: words(2000), messages: [user(marked('hi', '1h'))] }))).toEqual([0, 0]);
  });
});

describe('minimum', () => {
  test.each([
    ['claude-sonnet-5', 3],
    ['claude-haiku-4-5', 0],
  ])('a 3,000-token prefix on %s reads %i thousand', (model, read) => {
    const request = body({ model, system: [marked(words(3000))], messages: [user('hi')] });
    expect(reads(request, request)).toEqual([0, read]);
  });

  test('a breakpoint under it leaves no entry, even when a later one does', () => {
    const request = (word) => body({ system: [marked(words(900))], messages: [user(marked(words(2000, word)))] });
    expect(usagesOf([request('a'), request('b')])[1].cacheRead).toBe(0);
  });
});

describe('what a change invalidates', () => {
  const image = { type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } };
  test.each([
    ['nothing', {}, 6],
    [
      'a default spelled out',
      { tool_choice: { type: 'auto' }, output_config: { effort: 'high' }, speed: 'standard' },
      6,
    ],
    ['the model', { model: 'claude-opus-4-8' }, 0],
    ['a tool', { tools: [marked(tool('other', words(1650)))] }, 0],
    ['the system prompt', { system: [marked(words(2000, 'new'))] }, 2],
    ['web search', { tools: [...base.tools, { type: 'web_search_20250305', name: 'web_search' }] }, 2],
    ['the output format', { output_config: { format: { type: 'json_schema', schema: {} } } }, 2],
    ['speed', { speed: 'fast' }, 2],
    ['skills', { container: { skills: [{ skill_id: 'pdf' }] } }, 2],
    ['tool_choice', { tool_choice: { type: 'any' } }, 4],
    ['thinking', { thinking: { type: 'disabled' } }, 4],
    ['effort', { output_config: { effort: 'low' } }, 4],
    ['a first image', { messages: [...base.messages, user(image)] }, 4],
  ])('%s', (_, change, read) => expect(reads(base, { ...base, ...change })).toEqual([0, read]));
});

describe('what the model does not read', () => {
  const loop = [user(words(5000)), assistant(thinking(words(3000)), call('a')), user(result('a'))];
  const sizeOf = (fields, scenario?) => thousands(analysisOf(body(fields), scenario).steps[0].layout.totalTokens);
  const nextTurn = [...loop, assistant('done'), user('next')];

  test.each([
    ['claude-haiku-4-5', loop, 8],
    ['claude-haiku-4-5', nextTurn, 5],
    ['claude-sonnet-5', nextTurn, 8],
  ])('thinking on %s', (model, messages, size) => expect(sizeOf({ model, messages })).toBe(size));

  test.each([
    ['claude-fable-5-2', 8],
    ['claude-sonnet-5', 5],
  ])("Opus 5.5's thinking on %s", (model, size) => {
    expect(sizeOf({ model: 'claude-opus-5-5', messages: loop }, { model })).toBe(size);
  });

  test.each([
    [words(1000), 1],
    [null, 8],
  ])('what precedes a compaction block, unless it failed', (content, size) => {
    expect(sizeOf({ messages: [...loop, assistant({ type: 'compaction', content }, 'go on'), user('next')] })).toBe(
      size,
    );
  });

  test('thinking is sized from the usage of the reply that wrote it', () => {
    const reply = {
      content: [thinking('brief'), text('done')],
      stop_reason: 'end_turn',
      usage: { input_tokens: 9, output_tokens: 4000 },
    };
    const log = [
      at(0, body({ messages: [user('hi')] }), reply),
      at(9, body({ messages: [user('hi'), assistant(...reply.content), user('next')] })),
    ];
    expect(thousands(promptTokens(usagesOf(log)[1]))).toBe(4);
  });
});

test('with 2,000 + 600n tokens in request n, request 100 is 24 times request 1 and the total over 1,200 times', () => {
  const messages = Array.from({ length: 100 }, (_, turn) => [
    assistant(words(296, `a${turn}`)),
    user(words(300, `q${turn}`)),
  ]).flat();
  const request = body({ system: words(1993), messages: [user(words(600)), ...messages.slice(2)] });
  const sizes = trafficOf(request).analysis.steps.map(({ layout }) => layout.totalTokens);
  expect(sizes).toEqual(Array.from({ length: 100 }, (_, index) => 2000 + 600 * (index + 1)));
  expect(Math.round(sizes[99] / sizes[0])).toBe(24);
  expect(sizes.reduce((sum, size) => sum + size) / sizes[0]).toBeGreaterThan(1200);
});

describe('on any conversation', () => {
  test('read, written and uncached add up to the total, and so do the blocks', () => {
    const property = fc.property(conversation, (request) => {
      for (const { layout, predicted } of trafficOf(request, estimating()).analysis.steps) {
        expect(Math.min(...Object.values(predicted!))).toBeGreaterThanOrEqual(0);
        expect(promptTokens(predicted!)).toBe(layout.totalTokens);
        expect(slotsOf(layout).reduce((sum, slot) => sum + slot.tokens, 0)).toBe(layout.totalTokens);
      }
    });
    fc.assert(property, SEEDED);
  });

  test('appending never lowers a read, on a model that keeps its thinking', () => {
    const property = fc.property(conversation, (request) => {
      const { steps } = trafficOf({ ...request, model: 'claude-opus-4-8' }, estimating()).analysis;
      const read = steps.map(({ predicted }) => predicted!.cacheRead);
      expect(read).toEqual(read.toSorted((a, b) => a - b));
      expect(steps.filter(({ miss }) => miss)).toEqual([]);
    });
    fc.assert(property, SEEDED);
  });
});

test('what a compaction block replaces is not read, though the request before had cached it', () => {
  const opening = user(words(5000, 'old'));
  const summary = assistant({ type: 'compaction', content: words(300, 'summary') }, 'ok');
  const system = [marked(words(2000))];
  const [first, second] = analysisOf([
    body({ system, messages: [user(marked(opening.content[0]))] }),
    body({ system, messages: [opening, summary, user(marked('more'))] }),
  ]).steps;
  expect(second.predicted!.cacheRead).toBe(first.layout.breakpoints[0].slot.endTokens);
  expect(second.predicted!.cacheWrite5m).toBeGreaterThan(300);
});
