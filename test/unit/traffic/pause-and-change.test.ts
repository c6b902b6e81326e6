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
