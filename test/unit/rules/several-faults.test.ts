import { describe, expect, test } from 'vitest';
import { lintText, rulesOf } from '../support/lint';
import { assistant, body, logText, marked, marker, user, words } from '../support/requests';

const rules = words(2000, 'Rule');

describe('writes that are never read', () => {
  const lookup = (topic: string) =>
    body({ system: [marked(`Be brief. ${words(2000, topic)}`)], messages: [user(topic)] });
  const lookups = ['alpha', 'beta', 'gamma'].map(lookup);
  const chat = (system, ...messages) => body({ cache_control: marker(), system, messages });
  const found = (requests) => lintText(logText(requests)).filter(({ rule }) => rule === 'written-never-read');

  test.each([
    [
      'a follow-up of another shape',
      [body({ system: [marked('Be brief.')], messages: [user('gamma'), assistant(marked('Yes')), user(rules)] })],
    ],
    ['a chat that caches well', [chat(rules, user('Hi')), chat(rules, user('Hi'), assistant('Hello'), user('Go'))]],
  ])('are found beside %s', (_, others) => {
    expect(found([...lookups, ...others])).toMatchObject([
      { pointer: '/system/0', message: expect.stringMatching(/^3 requests wrote/) },
    ]);
  });

  test('are not claimed where a request of another shape reads one', () => {
    expect(found([...lookups, chat(lookups[0].system, user('alpha'), assistant('Yes'), user('Why?'))])).toEqual([]);
  });
});

describe('a changed system prompt', () => {
  const sent = (minute: number, ...messages) =>
    body({ cache_control: marker(), system: [marked(`${rules}\nCurrent time: 2026-01-05T09:0${minute}`)], messages });
  const question = words(200, 'ask');
  const first = sent(0, user(`${question} <note>On a phone.</note>`));
  const foundWith = (opening: string) =>
    rulesOf(lintText(logText([first, sent(1, user(opening), assistant('Yes'), user('Why?'))]))).sort();

  test('does not hide a rewritten message', () =>
    expect(foundWith(question)).toEqual(['history-rewritten', 'volatile-value']));

  test("does not make another conversation's messages a rewrite", () =>
    expect(foundWith(words(200, 'other'))).toEqual(['volatile-value']));
});
