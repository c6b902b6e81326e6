import { expect, test } from 'vitest';
import { at, chat, logText } from '../support/requests';
import { sandbox } from '../support/sandbox';

const named = <Content>(count: number, extension: string, contentOf: (index: number) => Content) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`logs/${index}.${extension}`, contentOf(index)]));

test('a budget covers one conversation, however many files are planned for', async () => {
  const { json } = sandbox(named(3, 'json', (index) => chat(4, { systemWords: 2000 + index })));
  const [one, all] = [await json('plan logs/0.json --budget 5'), await json('plan logs --budget 5')];
  expect(all.p90CostUsd / one.p90CostUsd).toBeCloseTo(1, 1);
});

test('of many logs, a sample is replayed', async () => {
  const logOf = (index: number) =>
    logText(
      [1, 2].map((turns) =>
        at(index * 9000 + turns, chat(turns, { systemWords: 1100 + index, turnWords: 20 + 2 * index })),
      ),
    );
  const { basis, notes } = await sandbox(named(60, 'jsonl', logOf)).json('plan logs --budget 5');
  expect(basis).toBe('replay');
  expect(notes).toContain('A sample of 50 of the 60 files was replayed.');
});

test('a typical length is enough to plan from sizes', async () => {
  const { traffic, basis } = await sandbox().json('plan --budget 1 --overhead 2000 --per-turn 500 --median-turns 12');
  expect([basis, traffic.medianTurns, traffic.p90Turns]).toEqual(['estimate', 12, 12]);
});
