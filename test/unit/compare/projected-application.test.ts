// A projection goes on as the application would, so it must cost what a longer conversation of that application does.
import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { project, projectAll } from '../../../src/core/replay/compare/projection';
import { deriveProbes } from '../../../src/core/replay/recall/derive';
import { finish } from '../../../src/core/work';
import { replay } from '../../../src/core/replay/replay';
import { assistant, at, body, marked, systemMessage, trafficOf, user, words } from '../support/requests';

const orderOf = (turn: number) => `PO-77${10 + turn}-B`;
const questionOf = (turn: number) => `${words(100, 'ask')} ${orderOf(turn)}`;

function chatOf(turns: number, { clock = '', window = Infinity }) {
  return Array.from({ length: turns }, (_, turn) => {
    const time = `Current time: 2026-12-01T09:${10 + turn}:00Z`;
    const earlier = Array.from({ length: turn }, (__, each) => [
      user(questionOf(each)),
      assistant(`${words(200, `a${each}`)} ${each >= 3 ? orderOf(each - 3) : 'none'}`),
    ]);
    const messages = [...earlier.slice(-window).flat(), user(marked(questionOf(turn)))];
    return at(
      turn * 10,
      body({
        model: 'claude-opus-4-8',
        system: [marked(`${clock === 'first' ? time : ''}\n${words(2000)}`)],
        messages: clock === 'last' ? [...messages, systemMessage(time)] : messages,
      }),
    );
  });
}

test.each([
  { clock: 'first' },
  { clock: 'last' },
  { window: 4 },
  { clock: 'first', window: 4 },
  { clock: 'last', window: 4 },
])('a chat with %o costs as much projected as sent', (application) => {
  const [short, long] = [10, 40].map((turns) => trafficOf(chatOf(turns, application)));
  for (const projected of [project(short, 40), projectAll(short, 40, [short.main], [...short.main])])
    for (const spec of ['as-recorded', 'unbounded']) {
      const [forecast, real] = [projected, long].map((traffic) => replay(traffic, parsePolicy(spec)).costUsd!);
      expect(forecast / real).toBeCloseTo(1, 2);
    }
});

test('the same facts are needed wherever the clock stands, and a projection adds none', () => {
  const [first, last] = ['first', 'last'].map((clock) => trafficOf(chatOf(10, { clock })));
  const needs = [first, last, project(last, 40)].map((traffic) =>
    finish(deriveProbes(traffic)).map(({ question }) => question),
  );
  expect(needs[0]).toHaveLength(6);
  expect(needs).toEqual([needs[0], needs[0], needs[0]]);
});
