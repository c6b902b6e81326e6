import { expect, test } from 'vitest';
import { timeLeftText, warmUntilMs } from '../../../src/core/stepper/countdown';
import { SessionLog, usage } from '../support/claude-code';
import { analysisOf, at, body, chat, marked, START_MS, user, words } from '../support/requests';

const haiku = (fields) => body({ model: 'claude-haiku-4-5', system: 'Name it.', messages: [user('Hi')], ...fields });
const opening = [at(0, chat(1)), at(10, chat(2))];
const secondsOf = (input) => {
  const expiresAtMs = warmUntilMs(analysisOf(input).steps);
  return expiresAtMs && (expiresAtMs - START_MS) / 1000;
};

test.each([
  ['the newest call', opening, 310],
  ['a side call', [...opening, at(20, haiku({}))], 310],
  ['a side call after the very first call', [at(0, chat(1)), at(20, haiku({}))], 300],
  ['a side call with a cache of its own', [...opening, at(20, haiku({ system: [marked(words(5000, 'x'))] }))], 310],
  ['a side call that quotes the conversation', [...opening, at(20, haiku({ messages: chat(3).messages }))], 310],
  ['a change of model', [...opening, at(20, chat(3, { model: 'claude-opus-5-5' }))], 320],
  ['a compaction', [...opening, at(20, { ...chat(1), messages: [user(marked('Summary'))] })], 320],
  [
    'a compaction whose own call has another system prompt',
    [
      ...opening,
      at(15, chat(3, { system: 'Summarise.' })),
      at(20, { ...chat(1), messages: [user(marked('Summary'))] }),
    ],
    320,
  ],
  [
    'a shorter conversation of another user',
    [
      ...opening,
      at(20, chat(3)),
      ...[1, 2].map((turns) => at(400 + turns, chat(turns, { systemWords: 3000, turnWords: 80 }))),
    ],
    702,
  ],
  ['no times', [chat(1), chat(2)], null],
  ['no cache', [at(0, haiku({}))], null],
])('the countdown after %s', (_, log, seconds) => {
  expect(secondsOf(log)).toBe(seconds);
});

test("a subagent leaves the countdown of Claude Code's main conversation", () => {
  const log = new SessionLog().user('Go').reply('m0', 'Ok', usage(0, 30_000));
  const before = secondsOf(log.text);
  const aside = { isSidechain: true, agentId: 'a' };
  log.user('Look', { ...aside, parentUuid: null }).reply('s0', 'Ok', usage(0, 0), aside, { model: 'claude-haiku-4-5' });
  expect([before, secondsOf(log.text)]).toEqual([3601, 3601]);
});

test.each([
  [261_500, '4:21 left'],
  [0, 'cache expired'],
  [-3_600_001, undefined],
  [null, undefined],
])('%s ms from now is shown as %s', (expiresAtMs, text) => {
  expect(timeLeftText(expiresAtMs, 0)).toBe(text);
});
