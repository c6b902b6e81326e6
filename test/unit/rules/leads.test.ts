import { describe, expect, test } from 'vitest';
import { SessionLog, idleSession, usage } from '../support/claude-code';
import { lintText, loud } from '../support/lint';
import { analysisOf, assistant, at, body, call, logText, marked, result, user, words } from '../support/requests';

const leadsOf = (input) => analysisOf(input).steps.flatMap(({ miss }) => (miss ? [miss.lead?.kind ?? miss.cause] : []));
const system = [marked(words(3000))];
const wrote = (fields = {}) => ({ usage: usage(0, 3004, 10, '5m'), ...fields });
const asked = (question) => body({ system, messages: [user(question)] });
const continued = body({ system, messages: [user('One'), assistant('Yes'), user('Two')] });

describe('an unexplained miss', () => {
  test.each([
    [
      'another provider',
      [at(0, asked('One'), wrote({ provider: 'A' })), at(60, continued, wrote({ provider: 'B' }))],
      ['provider-changed'],
    ],
    [
      'the same provider',
      [at(0, asked('One'), wrote({ provider: 'A' })), at(60, continued, wrote({ provider: 'A' }))],
      ['unexplained'],
    ],
    [
      'another provider after an expiry',
      [at(0, asked('One'), wrote({ provider: 'A' })), at(900, continued, wrote({ provider: 'B' }))],
      ['ttl-expired'],
    ],
    [
      'workers that start together',
      ['One', 'Two', 'Three'].map((question, nth) => at(nth / 10, asked(question), wrote())),
      ['in-flight', 'in-flight'],
    ],
    [
      'workers that also mark their question',
      ['One', 'Two'].map((question, nth) => at(nth / 10, asked(marked(question)), wrote())),
      ['in-flight'],
    ],
    ['the same request twice at once', [at(0, asked('One'), wrote()), at(0.1, asked('One'), wrote())], ['in-flight']],
    [
      'a worker that read the entry',
      [at(0, asked('One'), wrote()), at(1, asked('Two'), { usage: usage(3004, 0) })],
      [],
    ],
    ['a quick turn that holds the reply', [at(0, asked('One'), wrote()), at(1, continued, wrote())], ['unexplained']],
  ])('%s', (_, log, leads) => expect(leadsOf(log)).toEqual(leads));

  const opened = () => new SessionLog().user('Go').reply('m0', 'Yes', usage(20_000, 9000)).user('On');
  const searched = () =>
    opened()
      .reply('m1', call('t', {}, 'ToolSearch'), usage(29_000, 100))
      .user([result('t')]);
  test.each([
    ['a tool search', searched(), 9000, 'tool-loaded'],
    ['a tool search two calls ago', searched().reply('m2', 'So', usage(29_100, 100)).user('On'), 9000, 'unexplained'],
    [
      'a change of the tool list',
      opened().add({ type: 'attachment', attachment: { type: 'deferred_tools_delta' } }),
      9000,
      'tool-list-changed',
    ],
    ['the floor that it began on', opened(), 20_000, 'same-floor'],
  ])('in an agent, after %s', (_, log, read, lead) => {
    expect(leadsOf(log.reply('last', 'Done', usage(read, 30_000 - read)).text)).toEqual([lead]);
  });
});

describe('a rewritten history', () => {
  const report = words(2000, 'report');
  const status = (nth: number) => `<status>\nOpen files: ${['none', 'cart.ts'][nth]}\n</status>`;
  const pair = (before, after, newest = []) => [
    body({ system, messages: [user(...before), assistant('Read'), user(marked(report))] }),
    body({
      system,
      messages: [user(...after), assistant('Read'), user(report), assistant('Yes'), user(...newest, marked('On'))],
    }),
  ];
  const moving = (first) => [
    body({ system, messages: [user(...first, marked(words(9)))] }),
    body({ system, messages: [user(report, words(9)), assistant('Yes'), user(status(1), marked('On'))] }),
  ];
  test.each([
    ['a counter in an old message', pair(['Steps left: 9'], ['Steps left: 8']), 'per-request-block'],
    ['a block that moves to the newest message', moving([status(0), report]), 'per-request-block'],
    ['an old message that was shortened', pair(['Check all of this'], ['Check']), 'history-rewritten'],
  ])('%s', (_, log, lead) => expect(leadsOf(log)).toEqual([lead]));
});

test('a marker that moves into the system prompt costs the whole history', () => {
  const [first, second] = analysisOf([
    body({ system, messages: [user(marked(words(2000)))] }),
    body({ system: [...system, marked('Be brief.')], messages: [user(words(2000)), assistant('Yes'), user('On')] }),
  ]).steps;
  expect(second.miss).toMatchObject({
    lead: { kind: 'messages-unmarked' },
    missedTokens: first.usage.cacheWrite5m - second.usage.cacheRead,
  });
});

test('a repeated finding describes its dearest request, and stays at its first', () => {
  const turns = [user(words(1000)), assistant('Yes'), user(words(9000)), assistant('Yes'), user('On')];
  const log = [1, 3, 5].map((length, nth) =>
    at(
      nth * 600,
      body({ cache_control: { type: 'ephemeral' }, messages: [user(words(1000, 'rule')), ...turns.slice(0, length)] }),
    ),
  );
  const [finding] = loud(lintText(logText(log)));
  expect(finding).toMatchObject({
    rule: 'ttl-expired',
    request: 1,
    range: { start: { line: 2 } },
    dearest: { request: 2, range: { start: { line: 3 } } },
  });
  expect(finding.message).toMatch(/^Dearest in request 2: .* 11,0\d\d tokens .* first here in request 1\.$/);
});

test('the user of an agent is not told to set a lifetime', () => {
  const [{ message }] = loud(lintText(idleSession().text));
  expect(message).toContain('Compact the conversation before a long pause');
});

test('whoever has recorded whole requests is not told to record them', () => {
  const [{ message }] = loud(lintText(logText([at(0, asked('One'), wrote()), at(60, continued, wrote())])));
  expect(message).toContain('look for a gateway');
  expect(message).not.toContain('Record whole requests');
});

test.each([
  ['a minute apart', 60, '', 'warning', 'adding the breakpoints saves'],
  ['half an hour apart', 1800, '', 'info', 'only the one-hour lifetime'],
  ['three hours apart', 10_800, '', 'info', 'longer than any lifetime'],
  ['opening with a clock', 60, 'Current time: 09:0', 'info', 'Move that value'],
])('unmarked requests %s', (_, seconds, clock, severity, said) => {
  const log = [0, 1].map((nth) =>
    at(nth * seconds, body({ system: `${clock && clock + nth} ${words(3000)}`, messages: [user(`Question ${nth}`)] })),
  );
  expect(lintText(logText(log)).find(({ rule }) => rule === 'no-breakpoint')).toMatchObject({
    severity,
    message: expect.stringContaining(said),
  });
});
