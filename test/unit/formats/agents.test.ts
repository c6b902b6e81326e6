// What pi, opencode and Gemini CLI write beyond plain turns.
import { describe, expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { aboutOf, textOf } from '../../../src/core/transcript';
import { recipeFor } from '../support/recipes';
import { words } from '../support/requests';
import { at, causesOf, linesOf } from '../support/agent-logs';
import { reportOf } from '../support/traffic';

describe('pi', () => {
  const model = 'claude-sonnet-5';
  const session = { type: 'session', id: 's', cwd: '/shop' };
  const usage = (cacheRead, cacheWrite) => ({ input: 3, output: 1, cacheRead, cacheWrite });
  const turn = (seconds, read, written, more = {}) => [
    { type: 'message', id: `u${seconds}`, message: { role: 'user', content: `Step ${seconds}` } },
    {
      type: 'message',
      id: `a${seconds}`,
      message: {
        role: 'assistant',
        content: [{ type: 'text', text: 'Done' }],
        model,
        usage: usage(read, written),
        timestamp: at(seconds),
        ...more,
      },
    },
  ];

  test('warming and compacting are billed, and warming renews the entry', () => {
    const warm = { type: 'usage', kind: 'cache_warm', timestamp: at(270), usage: usage(20_000, 0) };
    const compaction = { type: 'compaction', summary: 'So far', timestamp: at(500), usage: usage(0, 5000) };
    expect(causesOf(session, turn(0, 0, 20_000), warm, turn(400, 0, 21_000), compaction)).toEqual([
      undefined,
      undefined,
      'unexplained',
      undefined,
    ]);
  });

  test.each([
    [{ type: 'thinking_level_change', thinkingLevel: 'high' }, 'effort-changed'],
    [{ type: 'context_edit', targetId: 'u0', replacement: { content: 'Gone' } }, 'history-rewritten'],
  ])('%j explains a miss', (change, cause) => {
    const start = { type: 'thinking_level_change', thinkingLevel: 'low' };
    expect(causesOf(session, start, turn(0, 0, 20_000), turn(5, 20_000, 500), change, turn(9, 0, 21_000)).at(-1)).toBe(
      cause,
    );
  });

  test('pauses that outlast the cache get its setting for the lifetime', () => {
    const turns = [0, 1, 2, 3].map((nth) => turn(nth * 900, 0, 20_000 + nth * 20));
    expect(recipeFor(linesOf(session, ...turns)).steps).toMatchObject([
      { detail: expect.stringContaining('PI_CACHE_RETENTION=long') },
    ]);
  });

  test("a fork's copies count in its parent, and each file's own total still agrees", async () => {
    const paid = (seconds) =>
      turn(seconds, 0, 0, {
        model: 'claude-sonnet-4-6',
        responseId: `r${seconds}`,
        usage: { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0, cost: { total: 0.003 } },
      });
    const { byFile, statedTotals } = await reportOf({
      'a.jsonl': linesOf({ ...session, id: 'f', parentSession: '/my_logs/09-00_s.jsonl' }, paid(1), paid(2), paid(3)),
      'b.jsonl': linesOf(session, paid(1), paid(2), paid(9)),
    });
    expect(byFile.map(({ name, requests }) => [name.slice(-7), requests])).toEqual([
      ['b.jsonl', 3],
      ['a.jsonl', 1],
    ]);
    expect(statedTotals.map(({ agrees }) => agrees)).toEqual([true, true]);
  });

  test('system messages patch the sections and the tools', () => {
    const system = (fields) => ({ type: 'message', message: { role: 'system', ...fields } });
    const first = system({ sections: { a: 'One', b: 'Two' }, toolsAdded: [{ name: 'read' }, { name: 'edit' }] });
    const second = system({ sections: { a: 'Three' }, toolsRemoved: [{ name: 'read' }] });
    const { request } = readTranscript(linesOf(session, first, second, turn(0, 0, 2000))).calls[0];
    expect([request.system.map(textOf), request.tools.map(({ data }) => data.name)]).toEqual([
      ['Three', 'Two'],
      ['edit'],
    ]);
  });
});

describe('opencode', () => {
  const tokens = (read, write) => ({ input: 2, output: 5, cache: { read, write } });
  const turn = (id, seconds, counts, more = {}) => [
    { info: { sessionID: 's', role: 'user' }, parts: [{ type: 'text', text: `Step ${seconds}` }] },
    {
      info: {
        sessionID: 's',
        id,
        role: 'assistant',
        modelID: 'claude-sonnet-5',
        time: { created: Date.parse(at(seconds)) },
        tokens: counts,
        ...more,
      },
      parts: [{ type: 'text', text: 'Done' }],
    },
  ];

  test("a fork's copies count once, and a summary's own prompt is no miss", async () => {
    const { requests, wasteUsd } = await reportOf({
      'a.json': JSON.stringify(turn('a', 0, tokens(0, 20_000))),
      'b.json': JSON.stringify([
        ...turn('b', 0, tokens(0, 20_000)),
        ...turn('c', 9, tokens(0, 4000), { summary: true }),
      ]),
    });
    expect([requests, wasteUsd]).toEqual([2, 0]);
  });

  test('the flat messages of the newer server are read', () => {
    const reply = {
      type: 'assistant',
      model: { id: 'claude-sonnet-5', providerID: 'anthropic' },
      content: [],
      tokens: tokens(0, 900),
    };
    const transcript = readTranscript(JSON.stringify({ data: [{ type: 'user', text: 'Hello' }, reply] }));
    expect([aboutOf(transcript).title, transcript.calls[0].reply?.bill?.usage.cacheWrite5m]).toEqual(['Hello', 900]);
  });
});

describe('Gemini CLI', () => {
  const context = (rule) => ({ id: 'c', type: 'user', content: [{ text: `<session_context>${rule}` }] });
  const opening = [{ sessionId: 's', projectHash: 'h' }, context('Be brief.')];
  const turn = (nth, input, cached) => [
    { id: `u${nth}`, type: 'user', content: [{ text: `Step ${nth}` }] },
    { id: `g${nth}`, type: 'gemini', content: 'Done', model: 'gemini-3.5-flash', tokens: { input, cached, output: 1 } },
  ];

  test('an edit of GEMINI.md is the cause of a miss', () => {
    const edit = { $patch: { updates: [context('Be kind.')] } };
    expect(causesOf(opening, turn(1, 20_000, 0), edit, turn(2, 20_100, 9000))).toEqual([undefined, 'system-changed']);
  });

  test("a subagent's copy of GEMINI.md is no title", () => {
    const loaded = { id: 'l', type: 'user', content: [{ text: '\n<loaded_context>Be brief.</loaded_context>' }] };
    expect(aboutOf(readTranscript(linesOf(opening, loaded, turn(1, 2000, 0)))).title).toBe('Step 1');
  });

  test('the turns that a compaction copies are no calls', () => {
    const copies = [
      { id: 'x', type: 'user', content: [{ text: 'So far' }] },
      { id: 'y', type: 'gemini', content: [{ text: 'Noted' }] },
    ];
    const removal = { $patch: { removeIds: ['u1', 'g1'] } };
    expect(causesOf(opening, turn(1, 20_000, 0), copies, removal, turn(2, 12_000, 5000))).toEqual([
      undefined,
      'compaction',
    ]);
  });

  test('the size at which to compact is a share of the window, and is priced with the turns that it keeps', () => {
    const turns = Array.from({ length: 60 }, (_, nth) => {
      const [asked, reply] = turn(nth, 14_000 + nth * 4000, nth && 10_000 + nth * 4000);
      return [{ ...asked, content: [{ text: words(3000, `q${nth}`) }] }, reply];
    });
    const { spec, detail } = recipeFor(linesOf(opening, ...turns), { recallFloor: 0 }).steps.at(-1);
    const [, trigger, keep] = /trigger=(\d+),keep=(\d+)/.exec(spec).map(Number);
    expect(/"compressionThreshold": ([\d.]+)/.exec(detail)[1] * 1_048_576 - trigger).toBeCloseTo(10_000, -4);
    expect((keep * 4000) / trigger).toBeCloseTo(0.3, 1);
  });

  test('a stream is billed by the models that its result names', () => {
    const models = {
      'gemini-3.1-flash-lite': { input_tokens: 500, output_tokens: 1 },
      'gemini-3.8-flash': { input_tokens: 9000, output_tokens: 1 },
    };
    const { calls } = readTranscript(
      linesOf({ type: 'init', session_id: 's', model: 'auto' }, { type: 'result', stats: { models } }),
    );
    expect(calls.map(({ request }) => request.model)).toEqual(['gemini-3.8-flash', 'gemini-3.1-flash-lite']);
  });
});

test('a log that is not read is named, with what to do', async () => {
  const aider = '\n# aider chat started at 2026-12-01\n';
  const { unreadable } = await reportOf({
    '.aider.chat.history.md': aider,
    'opencode.db': 'SQLite format 3\0',
    'old.jsonl.zst': 'packed',
  });
  expect(JSON.stringify(unreadable)).toMatch(/prefix-lens record.*zstd -d.*opencode export/);
  expect(() => readDocument(aider, 'notes.md', true)).toThrow(/Aider/);
});
