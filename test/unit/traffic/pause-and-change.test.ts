// Which of a pause and a change pays for a miss that has both.
import { expect, test } from 'vitest';
import { lint } from '../../../src/core/rules/lint';
import { generalRemedyOf } from '../../../src/core/stepper/judge/miss';
import { analysisOf, assistant, at, body, marked, tool, user, words } from '../support/requests';

const clock = (turn: number) => `Time: 2026-12-01T09:0${turn}:00Z\n${words(2000)}`;
const reworded = (turn: number) => `Be ${['brief', 'kind'][turn]}.\n${words(2000)}`;

function twoTurns(pauseSeconds: number, systemAt: (turn: number) => string, tools?) {
  const messages = [user('Hello'), assistant('Hi'), user('Where is it?')];
  const request = (turn) =>
    body({ tools, system: [marked(systemAt(turn))], messages: messages.slice(0, 1 + 2 * turn) });
  const analysis = analysisOf([0, 1].map((turn) => at(turn * pauseSeconds, request(turn))));
  const miss = analysis.steps[1]!.miss!;
  const thousands = miss.causes.map(({ cause, missedTokens }) => `${cause} ${Math.round(missedTokens / 1000)}`);
  return { miss, thousands, rules: lint(analysis).map(({ rule }) => rule) };
}

test.each([
  [400, clock, 'volatile-value'],
  [9000, clock, 'volatile-value'],
  [400, reworded, 'system-changed'],
])('after %s s, a change that loses everything pays, and no longer lifetime is advised', (seconds, system, cause) => {
  const { miss, thousands, rules } = twoTurns(seconds, system);
  expect(thousands).toEqual([`${cause} 2`, 'ttl-expired 0']);
  expect(rules).toContain(cause);
  expect(rules).not.toContain('ttl-expired');
  expect(generalRemedyOf('ttl-expired', [miss])).toMatch(/will not help/);
});

test('the pause pays for what was cached before the change', () => {
  const { thousands, rules } = twoTurns(400, clock, [marked(tool('search', words(4000)))]);
  expect(thousands).toEqual([expect.stringMatching(/^ttl-expired [45]$/), 'volatile-value 2']);
  expect(rules).toEqual(expect.arrayContaining(['ttl-expired', 'volatile-value']));
});

test('a single change is free after a pause that no lifetime outlasts', () => {
  const { miss, thousands } = twoTurns(9000, reworded);
  expect(thousands).toEqual(['ttl-expired 2', 'system-changed 0']);
  expect(generalRemedyOf('ttl-expired', [miss])).not.toMatch(/one-hour/);
});

/** The waste of four chats of one turn, whose last system block ends as `endOf` says. */
function wasteOfChats(pauseSeconds: number, endOf: (chat: number) => string, tail = false) {
  const request = (chat: number) =>
    body({
      system: [marked(words(3000)), marked(`${words(300)}${endOf(chat)}`)],
      messages: [tail ? user(marked(`Question ${chat}`)) : user(`Question ${chat}`)],
    });
  const { steps } = analysisOf([0, 1, 2, 3].map((chat) => at(chat * pauseSeconds, request(chat))));
  return steps.map(({ waste }) => Math.round(waste.tokens / 100) * 100);
}

test.each([
  ['the same prompt', () => '', false],
  ['the same prompt and a marked question', () => '', true],
  ['an id of their own', (chat: number) => `\nOwner ${chat}`, false],
])('new conversations with %s waste what expired, unless no lifetime would have kept it', (_, endOf, tail) => {
  expect(wasteOfChats(1200, endOf, tail)).toEqual([0, 3300, 3300, 3300]);
  expect(wasteOfChats(4000, endOf, tail)).toEqual([0, 0, 0, 0]);
});

test("after a pause, another tenant's conversation wastes only the rules that it shares", () => {
  const request = (tenant: string) =>
    body({ system: [marked(words(3000)), marked(`${tenant} `.repeat(500))], messages: [user(`Hello ${tenant}`)] });
  const missAfter = (seconds: number) =>
    analysisOf([at(0, request('north')), at(seconds, request('south'))]).steps[1]!.miss;
  expect(missAfter(60)).toBeUndefined();
  expect(missAfter(1200)?.causes.map(({ cause }) => cause)).toEqual(['ttl-expired']);
  expect(missAfter(1200)!.missedTokens / 3000).toBeCloseTo(1, 1);
});
