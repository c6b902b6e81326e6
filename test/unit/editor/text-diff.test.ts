import { expect, test } from 'vitest';
import { textDiff } from '../../../src/service/preview/text-diff';
import { words } from '../support/requests';

const textsOf = (diff, kind: string) => diff.filter((part) => part.kind === kind).map(({ text }) => text);

test('a change far behind a clock is shown too', () => {
  const [before, after] = [
    ['09:00', 'laundry'],
    ['09:05', 'parking'],
  ].map(([time, topic]) => `Time: ${time}\n${words(300)}\nAbout ${topic} today\n${words(300)}`);
  const diff = textDiff(before, after);
  expect([textsOf(diff, 'removed'), textsOf(diff, 'added')]).toEqual([
    ['09:00', 'laundry'],
    ['09:05', 'parking'],
  ]);
  expect(diff.map(({ text }) => text).join('').length).toBeLessThan(350);
});

test('what is cut from a long change is not drawn as unchanged', () => {
  const [before, after] = ['old', 'new'].map((word) => `${word} ${words(300)} ${word}`);
  expect(textsOf(textDiff(before, after), 'same')).toEqual([]);
});
