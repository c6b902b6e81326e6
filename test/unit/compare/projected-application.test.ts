// A projection goes on as the application would, so it must cost what a longer conversation of that application does.
import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { project, projectAll } from '../../../src/core/replay/compare/projection';
import { replay } from '../../../src/core/replay/replay';
import { assistant, at, body, marked, systemMessage, trafficOf, user, words } from '../support/requests';

function chatOf(turns: number, { clock = '', window = Infinity }) {
  return Array.from({ length: turns }, (_, turn) => {
    const time = `Current time: 2026-12-01T09:${10 + turn}:00Z`;
    const earlier = Array.from({ length: turn }, (__, each) => [
      user(words(100, `q${each}`)),
      assistant(words(200, `a${each}`)),
    ]);
    const messages = [...earlier.slice(-window).flat(), user(marked(words(100, `q${turn}`)))];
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
