import { expect, test } from 'vitest';
import { totalUsd } from '../../../src/core/stepper/bill';
import { totalsOf } from '../../../src/core/stepper/totals';
import { reportOn } from '../../../src/service/report';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { FORMATS } from '../support/formats';
import { analysisOf, at, body, chat, logText, user } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

const reportOf = (files, ...names: string[]) => {
  const { path } = sandbox(files);
  return reportOn(workspaceOf(), (names.length > 0 ? names : ['.']).map(path));
};
const { text } = idleSession();
const figures = ({ requests, usage: total, costUsd, waste }) => ({ requests, total, costUsd, waste });

test('a Claude Code log adds up as it does when it is analysed whole', async () => {
  const { usage: total, cost } = totalsOf(analysisOf(text).steps);
  expect(figures(await reportOf({ 'a.jsonl': text }))).toEqual({
    requests: 4,
    total,
    costUsd: expect.closeTo(totalUsd(cost)!, 9),
    waste: [
      {
        cause: 'ttl-expired',
        misses: 1,
        missedTokens: 12_500,
        costUsd: expect.closeTo(0.11875, 9),
        remedy: expect.stringContaining('Compact'),
      },
    ],
  });
});

test.each([
  ['a BOM, CRLF and blank lines', `\uFEFF${text.replaceAll('\n', '\r\n\r\n')}`],
  ['a cut-off last line', `${text}{"type":"assistant","message":{"usage":{"input_tokens":9`],
  ['glued lines', text.replace(/\n(?=.*"m2")/, '')],
  ['spaces after the colons', text.replaceAll('":', '": ')],
  ['a pretty-printed list', JSON.stringify(idleSession().lines, null, 2)],
  ['a line longer than the buffer', text.replace('Sure', 'é'.repeat(5_000_000))],
  ['usage quoted in a tool result', idleSession().user(JSON.stringify(idleSession().lines[2])).text],
])('%s change nothing', async (_, saved) => {
  expect(figures(await reportOf({ 'a.jsonl': saved }))).toEqual(figures(await reportOf({ 'a.jsonl': text })));
});

test('a reply counts once across files, with its largest output', async () => {
  const resumed = idleSession()
    .reply('m3', 'again', usage(31_000, 100, 500))
    .user('New')
    .reply('m4', 'Ok', usage(31_100, 50));
  const report = await reportOf({ 'a.jsonl': text, 'b.jsonl': resumed.text });
  expect([report.requests, report.usage.output]).toEqual([5, 540]);
});

test('a named session brings its subagents', async () => {
  const agent = new SessionLog()
    .user('Task', { isSidechain: true, agentId: 'x' })
    .reply('s0', 'Ok', usage(0, 9), { isSidechain: true, agentId: 'x' });
  expect(
    (await reportOf({ 'a.jsonl': text, 'a/subagents/agent-x.jsonl': agent.text }, 'a.jsonl')).byConversation.map(
      ({ name }) => name,
    ),
  ).toEqual(['main', 'agent x']);
});

test('an unreadable file is listed, an unpriced one is not counted as free, and the rest is reported', async () => {
  const report = await reportOf({
    'a.jsonl': text,
    'b.jsonl': FORMATS.codex.text.replaceAll('gpt-5.4', 'gpt-5.3-unlisted'),
    'c.json': '{"messages": [{"role": "user", "content": "Hi"}',
    'd.json': chat(2),
    'e.json': {},
  });
  expect(report).toMatchObject({
    requests: 6,
    costUsd: null,
    unbilledRequests: 1,
    unreadable: [{ message: expect.stringContaining('Not valid JSON') }],
  });
  expect(report.byModel.map(({ name, costUsd }) => [name, costUsd])).toEqual([
    ['claude-opus-4-7', report.knownCostUsd],
    ['gpt-5.3-unlisted', null],
  ]);
  expect(report.byDay.map(({ name }) => name)).toEqual(['2026-12-01']);
});

test('the shape of the traffic: turns, exchanges, overhead and growth', async () => {
  const session = (name: string, turns: number, sizeAt: (turn: number) => number) => {
    const log = new SessionLog();
    for (let turn = 0; turn < turns; turn++) log.user('Go').reply(`${name}${turn}`, 'Ok', usage(0, sizeAt(turn) - 3));
    return log.text;
  };
  const growing = (turn: number) => 1000 + 600 * turn;
  const report = await reportOf({
    'a.jsonl': session('a', 20, growing),
    'b.jsonl': session('b', 100, growing),
    'c.jsonl': session('c', 200, growing),
  });
  expect(report).toMatchObject({
    turns: { median: 100, p90: 200 },
    tokensPerExchange: { median: 600 },
    overheadTokens: 1000,
    growthExponent: expect.closeTo(2, 1),
  });
  expect((await reportOf({ 'a.jsonl': session('a', 50, () => 5000) })).growthExponent).toBeCloseTo(1, 9);
});

test('a request log too large to analyse is streamed', async () => {
  const request = body({ messages: [user(`${'x'.repeat(110)} `.repeat(9000))] });
  const log = logText(
    Array.from({ length: 52 }, (_, index) =>
      at(index, request, { id: `r${index}`, usage: usage(index === 30 ? 0 : 9000, index === 30 ? 9000 : 0) }),
    ),
  );
  expect(await reportOf({ 'a.jsonl': log })).toMatchObject({
    requests: 52,
    usage: { cacheRead: 51 * 9000 },
    waste: [{ cause: 'unexplained', missedTokens: 9000 }],
  });
});

test('one-off calls are billed, but are not the typical conversation', async () => {
  const requests = [chat(1), chat(2), ...['a', 'b', 'c'].map((title) => body({ messages: [user(title)] }))];
  const log = logText(requests.map((request) => ({ request, response: { usage: { input_tokens: 9 } } })));
  const report = await sandbox({ 'a.jsonl': log }).json('report a.jsonl');
  expect([report.requests, report.turns.median]).toEqual([5, 2]);
});
