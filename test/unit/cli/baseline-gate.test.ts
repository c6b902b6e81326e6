import { expect, test } from 'vitest';
import { body, logText, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const logOf = (requests: number, wordCount: number) =>
  logText(Array.from({ length: requests }, (_, index) => body({ messages: [user(words(wordCount, `q${index}`))] })));

test.each([
  ['three times as many requests of the same size pass', logOf(6, 200), true],
  ['half as many requests, each half as large again, fail', logOf(1, 300), false],
])('the baseline gate compares the cost of a request: %s', async (_, log, passed) => {
  const project = sandbox({ 'before.jsonl': logOf(2, 200), 'now.jsonl': log });
  const { stdout } = await project.run('check now.jsonl --baseline before.jsonl --json');
  expect(JSON.parse(stdout).checks).toMatchObject([{ name: 'baseline', passed }]);
});
