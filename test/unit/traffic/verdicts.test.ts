// Inputs on which two views once disagreed, or all were wrong. The prices are in support/worked-examples.ts.
import { describe, expect, test } from 'vitest';
import { remedyOf } from '../../../src/core/stepper/judge/miss';
import { shapeText } from '../../../src/core/report/sentences';
import { contextWindowOf } from '../../../src/core/stepper/step';
import { Lineage } from '../../../src/core/transcript';
import { marksOf } from '../../../src/service/editor/marks';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { lintText, rulesOf } from '../support/lint';
import {
  analysisOf,
  assistant,
  at,
  body,
  chat,
  logText,
  marked,
  marker,
  text,
  tool,
  transcriptOf,
  user,
  words,
} from '../support/requests';
import { sandbox } from '../support/sandbox';
import { reportOf } from '../support/traffic';
import { billed, endsOf, hello, replayOf, usd } from '../support/worked-examples';

const missesIn = (input) => analysisOf(input).steps.map(({ miss }) => miss);
const causesIn = (input) => missesIn(input).map((miss) => miss?.cause);
const REJECTED = { type: 'error', error: { type: 'invalid_request_error', message: 'No.' } };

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
    expect(report.waste).toMatchObject([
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
    expect(remedyOf(miss.cause, miss)).toMatch(/^The pause was longer than any cache lasts/);
    expect(
      lintText(log, { name: 'a.jsonl' })
        .map(({ message }) => message)
        .join(),
    ).toContain('The pause was longer than any cache lasts');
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
    const large = { model: 'claude-haiku-5-5', system: [marked(words(50_000))] };
    const records = [at(0, chat(1, large), billed(0, 50_000)), at(900, chat(2, large), billed(0, 150_000))];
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

test('a request keeps its number after a rejected one, and a probe file of version 1 still means the same call', async () => {
  const asking = (question: string) => body({ messages: [user(question)] });
  const records = [at(0, asking('First')), at(1, asking('Refused'), REJECTED), at(2, asking('Third'))];
  const { run, json, write } = sandbox({ 'a.jsonl': logText(records) });
  expect((await run('render a.jsonl --request 2')).stdout).toContain('Third');
  expect((await json('context a.jsonl --request 2')).request).toBe(2);
  const titles = marksOf(analysisOf(records)).lenses.map(({ title }) => title.split(' · ')[0]);
  expect(titles).toEqual(['Request 0', 'Request 1', 'Request 2']);
  for (const [version, request] of [
    [1, 1],
    [2, 2],
  ]) {
    write({
      'a.probes.json': { version, probes: [{ question: 'Which?', evidence: 'Third', answer: 'Third', request }] },
    });
    const [{ probes }] = (await json('recall a.jsonl --policy unbounded')).files;
    expect(probes).toMatchObject([{ probe: { request: 2 }, state: 'kept' }]);
  }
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
    ['changes to a model with a higher minimum', { model: 'claude-haiku-4-5' }, end, 0.8],
  ])('that %s costs on every request', (_, change, tokens, price) => {
    const [{ message, costUsd, severity }] = findingsAfter(request, { ...request, ...change });
    expect(message).toMatch(/tokens are no longer cached, \$[\d.]+ more on every request/);
    expect([severity, costUsd]).toEqual(['warning', expect.closeTo((tokens * price) / 1e6, 5)]);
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
