import { describe, expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { analyze } from '../../../src/core/stepper/analyze';
import { injectionsIn } from '../../../src/core/transcript';
import { SessionLog, usage } from '../support/claude-code';
import { lintText, rulesOf } from '../support/lint';
import { logWithRequests } from '../support/logged-requests';
import { assistant, at, body, exact, logText, marked, START_MS, text, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { lines } from '../support/two-calls';
import { billed } from '../support/worked-examples';

const transcriptOf = (log: string) => readDocument(log, 'log.jsonl', false);
const stepsOf = (log: string) => analyze(transcriptOf(log), exact()).steps;

describe('a session', () => {
  const compacted = () =>
    new SessionLog()
      .user('Fix the cart')
      .reply('m0', 'Done', usage(0, 30_000))
      .add({ type: 'system', subtype: 'compact_boundary' })
      .user('Summary', { isCompactSummary: true })
      .reply('m1', 'Ok', usage(20_000, 500));
  const own = { isSidechain: true, agentId: 'model-calls' };
  const modelCall = (fields) => ({
    ...own,
    type: 'attachment',
    attachment: { type: 'model_call', source: 'compact', ...fields },
  });
  const calls = new SessionLog()
    .add(modelCall({ sent: { model: 'claude-opus-4-7' } }))
    .user('Sum it up', own)
    .add(modelCall({ came: { requestId: 'req_1', stop_reason: 'end_turn', usage: usage(30_000, 16) } }));

  test.each(['.', 's.jsonl'])('counts the call that compacts, which is logged apart: report %s', async (path) => {
    const box = sandbox({ 's.jsonl': compacted().text, 's/subagents/model-calls/calls.jsonl.record': calls.text });
    expect(await box.json(`report ${path}`)).toMatchObject({
      requests: 3,
      usage: { cacheRead: 50_000 },
      unbilledCompactions: 0,
    });
  });

  test('has no compaction in a period that holds none', async () => {
    const { json } = sandbox({ 's.jsonl': compacted().text });
    expect((await json('report s.jsonl --until 2026-12-01')).unbilledCompactions).toBe(1);
    expect((await json('report s.jsonl --since 2026-12-02')).unbilledCompactions).toBe(0);
  });

  test.each([
    ['long pause', 'ttl-expired'],
    ['new model', 'model-changed'],
    ['lost entry', 'unexplained'],
  ])("blames a fork's first miss on the %s, and not on what its copied turns lack", (event, cause) => {
    const whole = logWithRequests([[], [], ['restart', event]], '5m').split('\n');
    const fork = whole.filter((line) => !/"id":"r[01]"/.test(line)).join('\n');
    expect(stepsOf(fork).map(({ call }) => call.known)).toEqual(['messages', 'messages', 'body']);
    expect(stepsOf(fork)[2].miss!.causes.map((share) => share.cause)).toEqual([cause]);
  });

  test('is held against its own total, unless calls follow that', async () => {
    const log = compacted();
    log.lines.push({ type: 'cost-state', sessionId: 's', totalCostUSD: 9 });
    const box = sandbox({
      'ended.jsonl': log.text,
      'live.jsonl': log.user('More').reply('m2', 'Ok', usage(20_500, 9)).text,
    });
    expect(await box.json('report ended.jsonl')).toMatchObject({
      unbilledCompactions: 1,
      statedTotals: [{ agrees: false, figures: [{ name: 'costUsd', stated: 9 }] }],
    });
    expect((await box.json('report live.jsonl')).statedTotals).toEqual([]);
  });

  test('keeps its calls when a fork copies them, even if the fork ends first', async () => {
    const start = () =>
      new SessionLog().user('Fix the cart').reply('m0', 'Done', usage(0, 30_000), { requestRef: 'r0' });
    const [parent, fork] = [start(), start().user('Try it another way').reply('f1', 'Ok', usage(30_000, 10))];
    parent.lines.unshift({ type: 'api-request', id: 'r0' });
    parent.seconds += 60;
    parent.user('Go on').reply('m1', 'Ok', usage(30_000, 10));
    const { byFile } = await sandbox({ 'parent.jsonl': parent.text, 'fork.jsonl': fork.text }).json('report .');
    expect(Object.fromEntries(byFile.map(({ name, requests }) => [name, requests]))).toEqual({
      'parent.jsonl': 2,
      'fork.jsonl': 1,
    });
  });
});

describe('a miss that only the lines explain', () => {
  const missOf = (before, after, written = 20_500) =>
    stepsOf(
      new SessionLog()
        .user('Hi')
        .reply('m0', 'Yes', usage(0, 30_000), before)
        .user('Go on')
        .reply('m1', 'Ok', usage(10_000, written), after).text,
    )[1].miss;

  test('names a change of effort', () =>
    expect(missOf({ effort: 'low' }, { effort: 'high' })?.cause).toBe('effort-changed'));
  test('names a change of version', () =>
    expect(missOf({ version: '2.1.9' }, { version: '2.1.7' })?.lead).toEqual({
      kind: 'client-changed',
      before: '2.1.9',
      after: '2.1.7',
    }));
  test('names a prompt that shrank', () =>
    expect(missOf({}, {}, 15_000)?.lead).toEqual({ kind: 'prompt-shrank', tokens: 5000 }));
  test('names nothing where nothing changed', () => {
    const same = { effort: 'low', version: '2.1.9' };
    expect([missOf(same, same)?.cause, missOf(same, same)?.lead]).toEqual(['unexplained', undefined]);
  });
});

test('a loop of compactions names what refills the context', () => {
  const log = new SessionLog().user('Start');
  for (const n of [0, 1, 2]) {
    log
      .reply(`a${n}`, 'Reading', usage(n === 0 ? 0 : 20_000, n === 0 ? 20_000 : 100))
      .user(`Go on ${n}`)
      .add({
        type: 'attachment',
        attachment: { type: 'nested_memory', path: 'rules/a.md', content: { content: words(5000) } },
      })
      .reply(`b${n}`, 'Done', usage(20_000, 5300))
      .add({ type: 'system', subtype: 'compact_boundary' })
      .user(`Summary ${n}`, { isCompactSummary: true });
  }
  const findings = lintText(log.reply('end', 'Ok', usage(20_000, 100)).text, { name: 'log.jsonl' });
  expect(findings.find(({ rule }) => rule === 'compaction-loop')?.message).toMatch(
    /3 times.*Instruction files \(5,0\d\d tokens\)/,
  );
});

test("a resumed run's stream states its own part of the session", () => {
  const figures = (inputTokens: number) => ({ model: { inputTokens, outputTokens: 10, costUSD: inputTokens / 1000 } });
  const result = { type: 'result', session_id: 's', num_turns: 1, usage: usage(0, 97), modelUsage: figures(9000) };
  const stream = lines([{ ...result, total_cost_usd: 9, model_usage_since_last_result: figures(100) }]);
  expect(transcriptOf(stream).statedTotal).toMatchObject({ promptTokens: 100, costUsd: 0.1 });
});

test('telemetry gives the lifetimes and causes of each turn, and keeps side calls apart', () => {
  const event = (second: number, fields: object) => ({
    timeUnixNano: `${START_MS + second * 1000}000000`,
    attributes: Object.entries({
      'event.name': 'api_request',
      'session.id': 's',
      query_source: 'repl_main_thread',
      model: 'claude-opus-4-7',
      input_tokens: 2,
      output_tokens: 5,
      cache_read_tokens: 0,
      cache_creation_tokens: 9000,
      cache_creation_1h_tokens: 9000,
      ...fields,
    }).map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
    })),
  });
  const logRecords = [
    event(0, {}),
    event(1, { query_source: 'side_question' }),
    event(2, { cache_miss_cause: 'effort_changed,tools_changed' }),
    event(3, {}),
  ];
  const steps = stepsOf(lines([{ resourceLogs: [{ scopeLogs: [{ logRecords }] }] }]));
  expect(steps[0].recorded).toMatchObject({ cacheWrite1h: 9000, cacheWrite5m: 0 });
  expect(steps.map(({ miss }) => miss?.causes.map(({ cause }) => cause))).toEqual([
    undefined,
    undefined,
    ['effort-changed', 'tools-changed'],
    ['unexplained'],
  ]);
  expect(steps[3].miss?.lead).toBeUndefined();
});

test('the list of skills is told from the text around it', () => {
  const list = 'The following skills are available:\n\n- tidy: Tidies.\n\n- ship: Ships.';
  const message = `# Environment\nLinux\n\n${list}\n\nIt is Monday.`;
  expect(
    injectionsIn(message).map(({ kind, startIndex, endIndex }) => [kind, message.slice(startIndex, endIndex)]),
  ).toEqual([['skill', list]]);
});

describe('a capture', () => {
  const CLAUDE = 'You are a Claude agent, built on the SDK.';
  const capture = (opening: string, before: string, after: string) =>
    logText(
      [before, after].map((first, n) =>
        at(
          n * 5,
          body({
            system: [marked(opening), text(words(3000, 's'))],
            messages: [
              user(first),
              assistant('Ok'),
              ...(n > 0 ? [user('Next'), assistant('Done')] : []),
              user(marked(n > 0 ? 'Last' : 'Next')),
            ],
          }),
          billed(0, 5000),
        ),
      ),
    );

  test.each([
    [CLAUDE, 'Claude Code'],
    ['You are Codex, an agent.', 'Codex'],
    ['You are Gemini CLI.', 'Gemini CLI'],
    ['You are OpenCode.', 'opencode'],
    ['Answer questions on Codex. You are Codex support.', undefined],
  ])('that opens "%s" is from %s', (opening, name) =>
    expect(transcriptOf(capture(opening, 'a', 'a')).calls[0].client?.name).toBe(name),
  );

  test("gets no developer's advice", () => {
    const rulesFor = (opening) => rulesOf(lintText(capture(opening, 'a', 'b'), { name: 'log.jsonl' }));
    expect(rulesFor('Help.')).toContain('below-minimum');
    expect(rulesFor(CLAUDE)).not.toContain('below-minimum');
  });

  test('shows a compaction by its summary, and an edit of an instruction file by its place', () => {
    const missOf = (before, after) => stepsOf(capture(CLAUDE, before, after))[1].miss;
    expect(missOf(words(2000), 'This session is being continued from a summary.')?.cause).toBe('compaction');
    const file = (rule) =>
      `<system-reminder>\nContents of CLAUDE.md (project):\n${rule} ${words(2000)}\n</system-reminder>`;
    expect(missOf(file('Be brief.'), file('Be kind.'))?.lead).toEqual({ kind: 'instructions-edited' });
  });
});

test('the first whole body after turns without one reads what they cached, unless that has expired', () => {
  const opening = words(3000);
  const readAfter = (seconds: number) => {
    const log = transcriptOf(new SessionLog().user(opening).reply('m0', 'Ok', usage(0, 9000, 10, '5m')).text);
    const messages = [user(opening), assistant('Ok'), user(marked('Go on'))];
    const [whole] = transcriptOf(logText([at(seconds, body({ model: 'claude-opus-4-7', messages }))])).calls;
    const [first] = log.calls;
    const calls = [first, { ...whole, client: first.client, thread: first.thread, continues: 'm0' }];
    return analyze({ ...log, calls }, exact()).steps[1].predicted?.cacheRead;
  };
  expect(readAfter(10)).toBeGreaterThanOrEqual(3000);
  expect(readAfter(900)).toBe(0);
});
