import { expect, test } from 'vitest';
import { lifetimeSettingsOf } from '../../../src/core/recipes/client';
import { describeClient } from '../../../src/core/readers/describe-client';
import { LogReader } from '../../../src/core/readers/log-reader';
import { WASTE_CAUSES } from '../../../src/core/stepper/judge/miss-cause';
import { body, logText, transcriptOf, user } from '../support/requests';

const captured = (system: string) => body({ system, messages: [user('Go on')] });

test('captured traffic names a client only for the calls that show one', () => {
  const { calls } = transcriptOf([captured('You are Claude Code.'), captured('You answer for a shop.')]);
  expect(calls.map(({ client }) => client?.name)).toEqual(['Claude Code', undefined]);
});

test("a client's call stays the same object as its log grows", () => {
  const reader = new LogReader();
  const line = logText([captured('You are Claude Code.')]);
  reader.append(line);
  const [first] = reader.snapshot().calls;
  reader.append(line);
  expect(reader.snapshot().calls[0]).toBe(first);
});

test('each usual remedy is for a cause that exists', () => {
  expect(Object.keys(WASTE_CAUSES)).toEqual(expect.arrayContaining(Object.keys(describeClient('Any').remedies)));
});

test('a lifetime is proposed only where the client has a setting for it', () => {
  expect(lifetimeSettingsOf(describeClient('Plain')).flat()).toEqual([]);
  expect(lifetimeSettingsOf(describeClient('Tunable', { controls: { '1h': 'set CACHE=long' } })).flat()).toMatchObject([
    { appliedBy: 'user', detail: 'Pauses outlast the five-minute cache, so set CACHE=long.' },
  ]);
});
