// Inputs on which two views once disagreed, or all were wrong. Sonnet 5 costs $2 a million tokens uncached, $2.50 to
// write for five minutes, $4 to write for an hour, $0.20 to read and $10 for output.
import { describe, expect, test } from 'vitest';
import { replay } from '../../../src/core/experiments/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { totalUsd } from '../../../src/core/traffic/bill';
import { remedyOf } from '../../../src/core/traffic/miss';
import { shapeText } from '../../../src/core/traffic/report/sentences';
import { contextWindowOf } from '../../../src/core/traffic/step';
import { totalsOf } from '../../../src/core/traffic/totals';
import { Lineage } from '../../../src/core/transcript';
import { hoverAt } from '../../../src/service/editor/hover';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { lintText, rulesOf } from '../support/lint';
import {
  analysisOf,
  assistant,
  at,
  body,
  chat,
  exact,
  logText,
  marked,
  marker,
  recordingOf,
  text,
  tool,
  transcriptOf,
  user,
  words,
} from '../support/requests';
import { sandbox } from '../support/sandbox';
import { reportOf } from '../support/traffic';

const usd = (millionths: number) => expect.closeTo(millionths / 1e6, 9);
const missesIn = (input) => analysisOf(input).steps.map(({ miss }) => miss);
const causesIn = (input) => missesIn(input).map((miss) => miss?.cause);
const endsOf = (request) => analysisOf(request).steps[0].layout.breakpoints.map(({ slot }) => slot.endTokens);
const replayOf = (input, spec = 'as-recorded') => replay(recordingOf(input), parsePolicy(spec));
const hello = (fields = {}) => body({ messages: [user('Hi')], ...fields });
const billed = (read: number, written: number, ttl = '5m') => ({ usage: usage(read, written, 0, ttl) });
const REJECTED = { type: 'error', error: { type: 'invalid_request_error', message: 'No.' } };

async function expectCost(records, millionths: number) {
  expect(totalUsd(totalsOf(analysisOf(records).steps).cost)).toEqual(usd(millionths));
  expect((await reportOf({ 'a.jsonl': logText(records) })).costUsd).toEqual(usd(millionths));
}

describe('the parent of a call', () => {
  test('after a rewind is the call that it goes back to', async () => {
    const log = new SessionLog().user('One').reply('m0', 'Ok', usage(0, 26_000));
    const { last } = log;
    log.user('Two').reply('m1', 'Ok', usage(26_000, 9000)).last = last;
    log.user('Two again').reply('m2', 'Ok', usage(26_000, 4000));
    expect(causesIn(log.text)).toEqual([undefined, undefined, undefined]);
    expect(await reportOf({ 'a.jsonl': log.text })).toMatchObject({ requests: 3, waste: [] });
  });

  test('is never a rejected request, which warms nothing', async () => {
    const records = [at(0, chat(1), billed(0, 2300)), at(900, chat(2), REJECTED), at(905, chat(2), billed(0, 2900))];
    expect(missesIn(records)[2]).toMatchObject({ cause: 'ttl-expired', parentIndex: 0, missedTokens: 2300 });
    expect(analysisOf(records).steps[2].predicted!.cacheRead).toBe(0);
    expect((await reportOf({ 'a.jsonl': logText(records) })).wasteUsd).toEqual(usd(2300 * 2.3));
  });

  test('is not a side call, which breaks nothing', () => {
    const records = [chat(1), chat(2, { system: [marked(words(2000, 'other'))] }), chat(3)];
    expect(causesIn(records)).toEqual([undefined, 'side-call', undefined]);
    expect(analysisOf(records).steps[2].comparedIndex).toBe(0);
    expect(replayOf(records).steps.filter(({ miss }) => miss?.isFromPolicy)).toEqual([]);
  });

  test('is not a call of another conversation that said the same last', () => {
    const said = (...texts: string[]) =>
      hello({ messages: texts.map((value, nth) => (nth % 2 ? assistant : user)(value)) });
    const records = [said('Mine'), said('Theirs'), said('Theirs', 'More?', 'Yes'), said('Mine', 'More?', 'Yes')];
    expect(analysisOf(records).steps.map(({ link }) => link?.parentIndex)).toEqual([undefined, undefined, 1, 0]);
  });

  test('after a compaction is the latest call, where the log names none', () => {
    const [before, after] = transcriptOf([chat(3), hello()]).calls;
    const lineage = new Lineage();
    lineage.link(before, 0);
    expect(lineage.link({ ...after, followsCompaction: true }, 1)).toEqual({ parentIndex: 0, inheritedLength: 0 });
  });

  test('may be in the file that a resumed conversation goes on from', async () => {
    const { lines } = idleSession();
    const textOf = (some) => some.map((line) => `${JSON.stringify(line)}\n`).join('');
    const report = await reportOf({ 'old.jsonl': textOf(lines.slice(0, 5)), 'new.jsonl': textOf(lines.slice(5)) });
    // Opus 4.7 writes for an hour at $10 and reads at $0.50.
    expect(report.waste).toEqual([
      { cause: 'ttl-expired', misses: 1, missedTokens: 12_500, costUsd: usd(12_500 * 9.5) },
    ]);
  });
});

describe('a miss', () => {
  const afterPause = (seconds: number, ttl: string, second = usage(0, 30_500, 10, ttl)) => {
    const log = new SessionLog().user('One').reply('m0', 'Ok', usage(0, 30_000, 10, ttl));
    log.seconds += seconds - 2;
    return log.user('Two').reply('m1', 'Ok', second).text;
  };

  test.each([
    ['1h', 1200, 'unexplained'],
    ['1h', 3601, 'ttl-expired'],
    ['5m', 300, 'unexplained'],
    ['5m', 301, 'ttl-expired'],
  ])('of a %s entry after %i seconds is %s', async (ttl, seconds, cause) => {
    const log = afterPause(seconds, ttl);
    expect(missesIn(log)[1]).toMatchObject({ cause, missedTokens: 30_000 });
    expect((await reportOf({ 'a.jsonl': log })).waste).toMatchObject([{ cause, missedTokens: 30_000 }]);
  });

  test('after a call that only read is judged by the lifetime that was written before', () => {
    const log = new SessionLog()
      .user('One')
      .reply('m0', 'Ok', usage(0, 30_000))
      .user('Two')
      .reply('m1', 'Ok', usage(30_000, 0));
    log.seconds += 1200;
    expect(missesIn(log.user('Three').reply('m2', 'Ok', usage(0, 31_000, 10, '5m')).text)[2]).toMatchObject({
      cause: 'unexplained',
      ttl: '1h',
    });
  });

  test.each([
    [28_000, undefined],
    [27_999, 2001],
  ])('of a log without bodies starts past the noise: reading %i of 30,000 misses %s', (read, tokens) =>
    expect(missesIn(afterPause(10, '1h', usage(read, 5000)))[1]?.missedTokens).toBe(tokens),
  );

  test('of a shorter request is only what it still holds', () =>
    expect(missesIn(afterPause(10, '1h', usage(5000, 4000)))[1]?.missedTokens).toBe(4000));

  test('is not made of our own counting error, where a new conversation reads the system prompt', () => {
    const opening = (question: string) => chat(1, { messages: [user(marked(words(600, question)))] });
    expect(causesIn([at(0, opening('a'), billed(0, 2200)), at(5, opening('b'), billed(1700, 500))])).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('after two and a half hours does not advise the one-hour lifetime', () => {
    const log = afterPause(9000, '1h');
    const miss = missesIn(log)[1]!;
    expect(remedyOf(miss.cause, miss)).toMatch(/^No lifetime lasts that long/);
    expect(
      lintText(log, { name: 'a.jsonl' })
        .map(({ message }) => message)
        .join(),
    ).toContain('No lifetime lasts that long');
  });

  test('is priced at the one-hour writes first, since they come first in a prompt', () => {
    const written = {
      ...usage(0, 9000),
      cache_creation: { ephemeral_1h_input_tokens: 2000, ephemeral_5m_input_tokens: 7000 },
    };
    expect(missesIn([at(0, chat(1), billed(0, 3000)), at(900, chat(2), { usage: written })])[1]?.costUsd).toEqual(
      usd(2000 * 3.8 + 1000 * 2.3),
    );
  });

  test('is priced at the tier of the whole prompt', () => {
    const model = 'claude-haiku-5-5';
    const records = [at(0, chat(1, { model }), billed(0, 50_000)), at(900, chat(2, { model }), billed(0, 150_000))];
    expect(missesIn(records)[1]?.costUsd).toEqual(usd(50_000 * (0.625 - 0.05)));
  });

  const careless = (turns: number, tools, minute: number) =>
    chat(turns, { tools, system: [marked(`Now: 2026-12-01T09:0${minute}:00Z ${words(2000)}`)] });
  const [read, write] = [tool('read', words(1500, 'r')), tool('write', words(1500, 'w'))];

  test('with two causes gives each what repairing it would win back', () => {
    const first = careless(1, [read, marked(write)], 1);
    const [toolsEnd, , end] = endsOf(first);
    expect(missesIn([first, careless(2, [write, marked(read)], 2)])[1]).toMatchObject({
      missedTokens: end,
      costUsd: usd(end * 2.3),
      causes: [
        { cause: 'tool-order-changed', missedTokens: toolsEnd, costUsd: usd(toolsEnd * 2.3) },
        { cause: 'volatile-value', missedTokens: end - toolsEnd, costUsd: usd((end - toolsEnd) * 2.3) },
      ],
    });
  });

  test('is not charged to a cause whose repair alone saves nothing, and both causes are pointed at', () => {
    const records = [careless(1, [read, write], 1), careless(2, [write, read], 2)];
    expect(missesIn(records)[1]?.causes.map(({ missedTokens }) => missedTokens)).toEqual([0, endsOf(records[0])[1]]);
    const findings = lintText(logText(records), { name: 'a.jsonl' });
    expect(findings.find(({ rule }) => rule === 'tool-order-changed')!.costUsd ?? 0).toBe(0);
    expect(findings.map(({ pointer }) => pointer)).toEqual(
      expect.arrayContaining([expect.stringMatching(/^\/tools/), expect.stringMatching(/^\/system\/0/)]),
    );
  });

  test('at a compaction is no waste, and the report says that the summary call is left out', async () => {
    const log = new SessionLog().user('One').reply('m0', 'Ok', usage(0, 160_000));
    log
      .add({ type: 'system', subtype: 'compact_boundary', parentUuid: null })
      .user('Summary')
      .reply('m1', 'Ok', usage(15_000, 6000));
    const report = await reportOf({ 'a.jsonl': log.text });
    expect(report).toMatchObject({
      wasteUsd: 0,
      unbilledCompactions: 1,
      waste: [{ cause: 'compaction', missedTokens: 6000 }],
    });
    expect(shapeText(report).join()).toContain('Left out: the call that wrote the summary for 1 compaction');
  });
});

describe('the bill', () => {
  const million = (fields = {}) => ({ usage: { input_tokens: 1_000_000, output_tokens: 0, ...fields } });
  const dated = (timestamp: string, model: string, response) => ({ timestamp, request: hello({ model }), response });

  test.each([
    ['a request for inference in the US adds a tenth', at(0, hello({ inference_geo: 'us' }), million()), 2.2],
    ['a batch costs half', at(0, hello(), million({ service_tier: 'batch' })), 1],
    [
      'a batch in the US has both factors',
      at(0, hello({ inference_geo: 'us' }), million({ service_tier: 'batch' })),
      1.1,
    ],
    ['fast mode has its own price', at(0, hello({ model: 'claude-opus-5' }), million({ speed: 'fast' })), 10],
    ['a web search costs a cent', at(0, hello(), million({ server_tool_use: { web_search_requests: 3 } })), 2.03],
    ['a call has the price of its day', dated('2026-03-01T00:00:00Z', 'claude-sonnet-4-6', million()), 6],
    ['an earlier price ends', dated('2026-04-01T00:00:00Z', 'claude-sonnet-4-6', million()), 3],
  ])('%s', (_, record, dollars) => expectCost([record], dollars * 1e6));

  test('takes the lifetime from the markers where usage has no split', () => {
    const request = hello({ system: [marked(words(3000), '1h')] });
    return expectCost(
      [at(0, request, { usage: { input_tokens: 10, cache_creation_input_tokens: 3000 } })],
      3000 * 4 + 20,
    );
  });

  test('without a split, writes for an hour only what lies between the read and the last one-hour marker', () => {
    const request = body({
      tools: [marked(tool('a', words(2000)), '1h')],
      system: [marked(words(3000), '1h')],
      messages: [user(marked(words(500)))],
    });
    const [read, long, end] = endsOf(request);
    const unsplit = { input_tokens: 0, cache_read_input_tokens: read, cache_creation_input_tokens: end - read };
    return expectCost([at(0, request, { usage: unsplit })], read * 0.2 + (long - read) * 4 + (end - long) * 2.5);
  });

  test('charges a web search once, however many parts the call had', () => {
    const part = { type: 'message', input_tokens: 1000, output_tokens: 0 };
    const searched = { input_tokens: 2000, iterations: [part, part], server_tool_use: { web_search_requests: 1 } };
    return expectCost([at(0, hello(), { usage: searched })], 2000 * 2 + 10_000);
  });

  test('counts an unmarked repeat as waste only while an entry would have lived', () => {
    const request = hello({ system: words(3000) });
    const repeatAfter = (seconds: number) => analysisOf([at(0, request), at(seconds, request)]).steps[1].uncachedRepeat;
    expect(repeatAfter(300)?.tokens).toBeGreaterThan(3000);
    expect(repeatAfter(301)).toBeUndefined();
  });

  test('has the same waste and cause in a log that blank lines take past 50 MB', async () => {
    const records = ['Old', 'New'].map((word, seconds) =>
      at(seconds, hello({ system: [marked(words(3000, word))] }), billed(0, 3000)),
    );
    const wasteIn = async (log: string) => (await reportOf({ 'a.jsonl': log })).waste;
    const plain = await wasteIn(logText(records));
    expect(plain).toMatchObject([{ cause: 'system-changed', costUsd: usd(3000 * 2.3) }]);
    expect(await wasteIn(logText(records).replace('\n', `\n${' '.repeat(9999)}`.repeat(5300) + '\n'))).toEqual(plain);
  });

  test('books an advisor to its own model', async () => {
    const iterations = [
      { type: 'message', input_tokens: 4500, output_tokens: 300 },
      { type: 'advisor_message', model: 'claude-opus-5', input_tokens: 3000, output_tokens: 1000 },
    ];
    const records = [at(0, hello(), { usage: { input_tokens: 4500, output_tokens: 300, iterations } })];
    expect(analysisOf(records).steps[0].cost!.input).toEqual(usd(24_000));
    expect((await reportOf({ 'a.jsonl': logText(records) })).byModel).toMatchObject([
      { name: 'claude-opus-5', costUsd: usd(40_000) },
      { name: 'claude-sonnet-5', costUsd: usd(12_000) },
    ]);
  });

  test("prices another vendor's model from the configuration, and judges no miss on it", () => {
    const engine = exact({
      models: {
        'gpt-5.4': { price: { input: 2.5, output: 15, cacheWrite5m: 2.5, cacheWrite1h: 2.5, cacheRead: 0.25 } },
      },
    });
    const records = [1, 2].map((turns) =>
      at(turns * 900, chat(turns, { model: 'gpt-5.4' }), { usage: { input_tokens: 4000, output_tokens: 100 } }),
    );
    const { steps } = analysisOf(records, {}, engine);
    expect(steps.map(({ cost, miss, uncachedRepeat }) => [totalUsd(cost), miss, uncachedRepeat])).toEqual(
      records.map(() => [usd(11_500), undefined, undefined]),
    );
  });

  test('under a scenario is of the simulated prompt and the recorded output', () => {
    const [step] = analysisOf([at(0, chat(1), { usage: usage(9000, 0, 700) })], { model: 'claude-opus-5' }).steps;
    expect(step.usage).toEqual({ ...step.predicted, output: 700 });
    expect(step.cost!.output).toEqual(usd(700 * 25));
  });

  test('counts as waste what caching an unmarked repeat would have saved', async () => {
    const records = [1, 2, 3].map((turns) =>
      at(
        turns,
        JSON.parse(JSON.stringify(chat(turns)).replaceAll(',"cache_control":{"type":"ephemeral"}', '')),
        million({ input_tokens: 1700 + 600 * turns }),
      ),
    );
    // 2,300 and then 2,900 tokens would have been read, and each of the 2,900 written once.
    expect((await reportOf({ 'a.jsonl': logText(records) })).wasteUsd).toEqual(usd(5200 * 1.8 - 2900 * 0.5));
  });

  test.each([
    [
      'a tool has a property named parentUuid',
      { tools: [{ name: 'mkdir', input_schema: { properties: { parentUuid: {} } } }] },
    ],
    ['the first line is over a megabyte', { system: 'x'.repeat(1_100_000) }],
  ])('is whole where %s', (_, fields) =>
    expectCost(
      [0, 1].map((seconds) => at(seconds, hello(fields), million())),
      4e6,
    ),
  );

  test.each([
    ['while the entry lives', 10, true],
    ['but not once it has lapsed', 900, false],
  ])('lets a warm summary read the conversation %s', (_, gapSeconds, isRead) => {
    const records = [1, 2, 3, 4, 5, 6].map((turns) => at(turns * gapSeconds, chat(turns)));
    const { calls, steps } = replayOf(records, 'summarize-middle:trigger=2500,keep=1,size=100,cache=warm');
    const before = steps[calls[0].requestIndex - 1].usage;
    expect(calls[0].usage.cacheRead).toBe(isRead ? before.cacheRead + before.cacheWrite5m : 0);
  });

  test('in a hover writes each part of a prefix for its own lifetime, as the analysis does', () => {
    const request = chat(1, { system: [marked(words(2000), '1h')] });
    const source = JSON.stringify(request, null, 2);
    const [[long, end], analysis] = [endsOf(request), analysisOf(source)];
    const millionths = long * 4 + (end - long) * 2.5;
    expect(analysis.steps[0].cost!.write).toEqual(usd(millionths));
    const hover = hoverAt({ checked: { analysis } } as never, source.lastIndexOf('ephemeral'));
    expect(JSON.stringify(hover!.sections)).toContain(`Write $${(millionths / 1e6).toFixed(4)} `);
  });
});

test('after a rejected request, analyze gives the number that render goes by', async () => {
  const asking = (question: string) => body({ messages: [user(question)] });
  const records = [at(0, asking('First')), at(1, asking('Refused'), REJECTED), at(2, asking('Third'))];
  const { run, json } = sandbox({ 'a.jsonl': logText(records), 'plain.jsonl': logText(records.toSpliced(1, 1)) });
  const { requests } = (await json('analyze a.jsonl')).files[0];
  expect(requests.map(({ replayIndex }) => replayIndex)).toEqual([0, null, 1]);
  expect((await run('analyze a.jsonl')).stdout).toMatch(/^# +replay #.*\n0 +0 .*\n1 +- .*\n2 +1 /m);
  expect((await run('render a.jsonl --request 1')).stdout).toContain('Third');
  expect((await run('analyze plain.jsonl')).stdout).not.toContain('replay #');
});

describe('an edit', () => {
  const findingsAfter = (old, edited) =>
    lintText(JSON.stringify(edited), { baseline: JSON.stringify(old) }).filter(
      ({ rule }) => rule === 'edit-loses-cache',
    );
  const request = chat(1, { turnWords: 3000 });
  const [systemEnd, end] = endsOf(request);

  test.each([
    ['deletes the last marker', { messages: [user(text(words(1500, 'q0')))] }, end - systemEnd, 1.8],
    ['changes to a model with a higher minimum', { model: 'claude-haiku-4-5' }, end, 0.9],
  ])('that %s costs on every request', (_, change, tokens, price) => {
    const [{ message, costUsd, severity }] = findingsAfter(request, { ...request, ...change });
    expect(message).toMatch(/tokens are no longer cached, \$[\d.]+ more on every request/);
    expect([severity, costUsd]).toEqual(['warning', usd(tokens * price)]);
  });

  test('that inserts a request into a log edits no other', () => {
    const records = [1, 2, 3].map((turns) => at(turns, chat(turns)));
    const findings = lintText(logText(records.toSpliced(1, 0, at(1.5, chat(1, { systemWords: 1500 })))), {
      name: 'a.jsonl',
      baseline: logText(records),
    });
    expect(rulesOf(findings)).not.toContain('edit-loses-cache');
  });
});

describe('a limit', () => {
  test.each([
    ['claude-sonnet-4-5', {}, 200_000],
    ['claude-sonnet-4-5[1m]', {}, 1_000_000],
    ['claude-sonnet-4-5', { betas: ['context-1m-2025-08-07'] }, 1_000_000],
  ])('the context window of %s with %o is %i', (model, fields, tokens) =>
    expect(contextWindowOf(analysisOf(hello({ model, ...fields })).steps[0])).toBe(tokens),
  );

  test('a prefix of exactly the minimum is cached, and one token less is not', () => {
    const sized = (count: number) => hello({ system: [marked(words(count))] });
    const framing = endsOf(sized(1000))[0] - 1000;
    expect([1023, 1024].map((tokens) => analysisOf(sized(tokens - framing)).steps[0].predicted!.cacheWrite5m)).toEqual([
      0, 1024,
    ]);
  });

  test('a top-level lifetime must agree with the marker that it lands on', () => {
    const rulesWith = (ttl) => rulesOf(lintText(JSON.stringify(chat(1, { cache_control: marker(ttl) }))));
    expect(rulesWith('1h')).toContain('ttl-order');
    expect(rulesWith('5m')).not.toContain('ttl-order');
  });
});
