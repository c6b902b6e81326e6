import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exportOf } from '../../../src/service/preview/compare';
import { reportOf } from '../support/traffic';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { OpenFile } from '../../../src/service/editor/open-file';
import { openPreview } from '../../../src/service/preview/open';
import { queriesOf } from '../../../src/service/preview/queries';
import { idleSession, SessionLog } from '../support/claude-code';
import { FORMATS } from '../support/formats';
import { CONTEXT, emptyHost, previewOf } from '../support/preview';
import { logText, at, body, chat, marked, tool, user, words } from '../support/requests';

const ask = (input, method: string, params: unknown) => queriesOf(previewOf(input))[method](params, CONTEXT);
const under = (spec: string, more = {}) => ({ ...AS_RECORDED, spec, ...more });

async function outline(input, scenario, more = {}) {
  const { rows } = await ask(input, 'rows', { scenario, unfolded: [], from: 0, count: 500, ...more });
  return rows.map((row) =>
    [row.label ?? row.text ?? `breakpoint ${row.number}`, row.state, row.note].filter(Boolean).join(' · '),
  );
}

test('a trimmed request shows its pinned turn, what was dropped, its spans and its breakpoints', async () => {
  expect(await outline(chat(10), under('sliding-window:turns=2'))).toEqual([
    'system · read',
    'breakpoint 1 · read',
    'user · read · pinned',
    'assistant · written · pinned',
    '14 messages dropped · dropped',
    'user · written',
    'assistant · written',
    'user · written',
    'breakpoint 2 · written',
    'API · uncached',
  ]);
});

test('a long run is folded, opens on request, and the rows add up to the request either way', async () => {
  const listing = { scenario: AS_RECORDED, isOutline: true, unfolded: [], from: 0, count: 500 };
  const [{ rows }, { tokens }] = [await ask(chat(20), 'rows', listing), await ask(chat(20), 'request', listing)];
  const opened = (await ask(chat(20), 'rows', { ...listing, unfolded: [rows.find(({ kind }) => kind === 'fold').id] }))
    .rows;
  const sumOf = (listed) =>
    listed.reduce((sum, row) => sum + (row.kind === 'breakpoint' || row.isOpen ? 0 : row.tokens), 0);
  expect([sumOf(rows), sumOf(opened), opened.length - rows.length]).toEqual([tokens, tokens, 33]);
});

test('a trim says what it rewrites and when it pays', async () => {
  const { warnings } = await ask(chat(30), 'request', {
    scenario: under('sliding-window:turns=5,step=20'),
    index: 25,
    unfolded: [],
  });
  // The 2,400 tokens that it keeps at $2.30 more a million, against 12,000 fewer read at $0.20.
  expect(warnings).toEqual([
    expect.stringMatching(
      /^This trim rewrites 2,4\d\d cached tokens \(\+\$0.0056\). It pays for itself after 3 requests/,
    ),
  ]);
});

test('a trim or another model that leaves a breakpoint under the minimum is flagged', async () => {
  const small = chat(20, { systemWords: 300, turnWords: 200, system: words(300) });
  const warningsOf = async (scenario) => (await ask(small, 'request', { scenario, unfolded: [] })).warnings.join();
  expect(await warningsOf(AS_RECORDED)).toBe('');
  expect(await warningsOf(under('sliding-window:turns=1'))).toMatch(/is \d+ tokens under the minimum of 1,024/);
  expect((await ask(chat(3), 'overview', under('as-recorded', { model: 'claude-haiku-4-5' }))).warnings).toEqual([
    { text: '3 requests with a breakpoint under the minimum.', index: 0 },
  ]);
});

test('as recorded the chart is the bill; under a policy both ends of the headline are simulated', async () => {
  const { text } = idleSession();
  expect(await ask(text, 'overview', AS_RECORDED)).toMatchObject({
    provenance: 'recorded',
    read: [0, 30_000, 18_000, 31_000],
    missIndexes: [2],
  });
  const { costUsd, baselineUsd, provenance } = await ask(text, 'overview', under('unbounded'));
  expect([costUsd, provenance]).toEqual([baselineUsd, 'estimated']);
});

test("an unknown vendor's log shows its usage, and takes a policy only on a known model", async () => {
  const text = FORMATS.codex.text.replaceAll('gpt-5.4', 'llama-4');
  expect(await ask(text, 'overview', AS_RECORDED)).toMatchObject({
    isSimulated: false,
    costUsd: null,
    read: [3435, 3435],
  });
  await expect(ask(text, 'overview', under('unbounded'))).rejects.toThrow('Choose another model');
  expect((await ask(text, 'overview', under('unbounded', { model: 'claude-sonnet-5' }))).costUsd).toBeGreaterThan(0);
});

test('a miss shows its first differing block, word by word', async () => {
  const log = ['Plan: basic.', 'Plan: basin.'].map((line) =>
    body({ system: [marked(`${words(2000)} ${line}`)], messages: [user('Hi')] }),
  );
  expect((await ask(log, 'misses', null)).groups).toMatchObject([{ cause: 'system-changed', misses: [{ index: 1 }] }]);
  const { place, diff, range } = await ask(log, 'miss', { index: 1, cause: 'system-changed' });
  expect([place, range.start.line, diff.slice(1)]).toEqual([
    'system[0]',
    2,
    [
      { kind: 'removed', text: 'basic' },
      { kind: 'added', text: 'basin' },
      { kind: 'same', text: '.' },
    ],
  ]);
});

test('a comparison stops when it is cancelled', async () => {
  const controller = new AbortController();
  const context = { signal: controller.signal, onProgress: () => controller.abort(new Error('Cancelled.')) };
  // The real host tells of progress only after some time, which so small a job may not take.
  const host = Object.assign(emptyHost(), { isDueToYield: () => true });
  await expect(
    queriesOf(previewOf(chat(5), undefined, host)).compare({ scenario: AS_RECORDED, extraSpecs: [] }, context),
  ).rejects.toThrow('Cancelled');
});

test('a change of tools is shown name by name', async () => {
  const log = [['grep', 'read', 'write'], ['read']].map((names) =>
    body({
      tools: names.map((name) => ({ name, input_schema: {} })),
      system: [marked(words(2000))],
      messages: [user('Hi')],
    }),
  );
  expect((await ask(log, 'miss', { index: 1, cause: 'tools-changed' })).diff).toEqual([
    { kind: 'removed', text: 'grep ' },
    { kind: 'same', text: 'read ' },
    { kind: 'removed', text: 'write ' },
  ]);
});

test('Misses books each cause its share of a miss, and uncached repeats, as the report does', async () => {
  const reply = (id: string, input: number, written: number) => ({
    id,
    type: 'message',
    content: [],
    usage: { input_tokens: input, cache_creation_input_tokens: written, cache_read_input_tokens: 0, output_tokens: 1 },
  });
  const marking = (names: string[], plan: string) =>
    body({
      tools: names.map((name) => marked(tool(name, words(1500, name)))),
      system: [marked(`${words(2000)} ${plan}`)],
      messages: [user('Hi')],
    });
  const unmarked = (question: string) => body({ system: words(5000, 'rule'), messages: [user(question)] });
  const log = [
    at(0, marking(['a', 'b'], 'basic'), reply('m0', 10, 5400)),
    at(10, marking(['b', 'a'], 'gold'), reply('m1', 10, 5400)),
    at(9000, unmarked('One'), reply('m2', 5010, 0)),
    at(9010, unmarked('Two'), reply('m3', 5010, 0)),
    at(9020, unmarked('Three'), reply('m4', 5010, 0)),
  ];
  const report = await reportOf({ 'log.jsonl': logText(log) });
  const { groups, waste } = await ask(log, 'misses', null);
  const figuresOf = (rows) => rows.map(({ cause, costUsd }) => [cause, costUsd.toFixed(6)]);
  expect(groups.map(({ cause }) => cause).sort()).toEqual(['not-cached', 'system-changed', 'tool-order-changed']);
  expect(figuresOf(groups)).toEqual(figuresOf(report.waste));
  expect(waste.costUsd).toBeCloseTo(report.wasteUsd, 9);
});

test('a pause that no lifetime outlasts is not answered with a longer lifetime', async () => {
  const { groups } = await ask([at(0, chat(1)), at(600, chat(2)), at(9000, chat(3))], 'misses', null);
  expect(groups[0].remedies.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^The pause was longer than any cache lasts/),
    expect.stringMatching(/^The one-hour lifetime would have outlasted/),
  ]);
});

test('an export carries both ends of a range of facts kept', async () => {
  const preview = previewOf(readFileSync('media/samples/support-chat.json', 'utf8'));
  const csv = await exportOf(preview, { scenario: AS_RECORDED, extraSpecs: [] }, 'csv', CONTEXT);
  const [titles, ...rows] = csv
    .split('\r\n')
    .map((line) => line.replace(/^".*"/, (spec) => spec.split(':')[0]).split(','));
  const summarised = rows.find(([spec]) => spec === '"summarize-middle');
  expect(
    ['evidence kept', 'evidence kept if summaries hold it'].map((title) => summarised[titles.indexOf(title)]),
  ).toEqual(['0', '1']);
});

test('the newest request is followed past a compaction', async () => {
  const compacted = { ...chat(1), messages: [user(marked('A summary of all that went before.'))] };
  expect((await ask([chat(1), chat(2), chat(3), compacted], 'request', { scenario: AS_RECORDED })).index).toBe(3);
});

async function opened(name: string, text: string) {
  const file = new OpenFile(emptyHost());
  file.text.set(text);
  const context = { name, isPrompt: name.endsWith('.prompt.md'), isSaved: false, config: {}, folder: undefined };
  return { outcome: await openPreview(file, context, CONTEXT), preview: file.preview };
}

test('a short prompt gets no warning about the breakpoint that we assumed', async () => {
  const queries = queriesOf((await opened('short.prompt.md', 'Answer briefly.\n\n{{question}}\n')).preview);
  const warnings = [
    await queries.overview(AS_RECORDED, CONTEXT),
    await queries.request({ scenario: AS_RECORDED }, CONTEXT),
  ];
  expect(warnings.flatMap((view) => view.warnings)).toEqual([]);
});

test.each([1, 2])('a conversation of %d lines with no reply yet can be opened', async (lines) => {
  const log = new SessionLog();
  for (let line = 0; line < lines; line++) log.user('Fix the cart');
  expect((await opened('preview.jsonl', log.text)).outcome.problem).toBeUndefined();
});

test('a single body says that it is shown as the last of a series', async () => {
  const { preview } = await opened('chat.json', JSON.stringify(chat(8)));
  expect((await queriesOf(preview).overview(AS_RECORDED, CONTEXT)).notes).toContain(
    'This file is one request, shown here as the last of the 8 that led to it.',
  );
});

test('a scenario whose request the API would reject says so', async () => {
  const adaptive = chat(2, { systemWords: 5000, thinking: { type: 'adaptive' } });
  const { warnings } = await ask(adaptive, 'overview', under('as-recorded', { model: 'claude-haiku-4-5' }));
  expect(warnings).toEqual([{ text: expect.stringMatching(/adaptive/i) }]);
});
