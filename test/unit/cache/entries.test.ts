import { expect, test } from 'vitest';
import { ClaudeCache } from '../../../src/core/providers/anthropic/cache';
import { analysisOf, assistant, body, marked, user, words } from '../support/requests';

const OPENING = words(2000);
const layoutOf = (messages) => analysisOf(body({ messages })).steps[0].layout;
const opening = layoutOf([user(marked(OPENING))]);
const openingTokens = opening.breakpoints[0].slot.endTokens;
const goingOn = (word: string) => layoutOf([user(OPENING), assistant(word), user(marked(word))]);

/** The outcome of the last of these, each sent at its second. */
function lastOf(...sent) {
  const cache = new ClaudeCache();
  return sent.map(([seconds, layout]) => cache.send(layout, seconds * 1000)).at(-1)!;
}

test('an entry lives to the last second of its lifetime, and then counts as expired', () => {
  expect(lastOf([0, opening], [300, opening])).toMatchObject({ foundTokens: openingTokens, expiredTokens: 0 });
  expect(lastOf([0, opening], [301, opening])).toMatchObject({ foundTokens: 0, expiredTokens: openingTokens });
});

test('a hit in the lookback renews an entry that no longer has a marker', () => {
  expect(lastOf([0, opening], [200, goingOn('a')], [400, goingOn('b')]).foundTokens).toBe(openingTokens);
});

test('a call that is logged with an earlier time does not turn the clock back', () => {
  expect(lastOf([500, opening], [0, opening], [700, opening]).foundTokens).toBe(openingTokens);
});

test('an entry from before the first known time lives from that time', () => {
  const cache = new ClaudeCache();
  cache.send(opening, null);
  expect(cache.send(opening, 1_000_000).foundTokens).toBe(openingTokens);
});

test('a read keeps the lifetime that an entry was written with', () => {
  const long = layoutOf([user(marked(OPENING, '1h'))]);
  expect(lastOf([0, long], [10, opening], [2000, opening]).foundTokens).toBe(openingTokens);
});

test('the same text in another role is another prefix', () => {
  const saidBy = (role) => layoutOf([user('Hi'), role(OPENING), user(marked('Go on'))]);
  expect(lastOf([0, saidBy(user)], [1, saidBy(user)]).foundTokens).toBeGreaterThan(2000);
  expect(lastOf([0, saidBy(user)], [1, saidBy(assistant)]).foundTokens).toBe(0);
});
