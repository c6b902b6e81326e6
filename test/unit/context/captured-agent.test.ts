import { CLAUDE_CODE } from '../../../src/core/readers/logs/claude-code/client';
import { expect, test } from 'vitest';
import { remedyOf } from '../../../src/core/stepper/judge/miss';
import { analysisOf, assistant, at, body, logText, marked, text, user, words } from '../support/requests';
import { reportOf } from '../support/traffic';
import { billed } from '../support/worked-examples';

const [OPENING, SUMMARISE] = ['You are Claude Code.', 'Your task is to create a detailed summary of it all.'];

/** Two requests. The second has another system prompt, so it reads nothing. */
function capture(opening: string, question: string) {
  const system = (rest: string) => [text(opening), marked(rest)];
  const first = words(3000);
  return [
    at(0, body({ system: system(words(50, 'a')), messages: [user(marked(first))] }), billed(0, 3100)),
    at(
      5,
      body({ system: system(words(50, 'b')), messages: [user(first), assistant('Ok'), user(marked(question))] }),
      billed(0, 3120),
    ),
  ];
}

test('a miss in captured Claude Code traffic gets a remedy that its user can apply', async () => {
  const log = capture(OPENING, 'Go on');
  const miss = analysisOf(log).steps[1].miss!;
  const { waste } = await reportOf({ 'a.jsonl': logText(log) });
  for (const remedy of [remedyOf(miss.cause, miss, CLAUDE_CODE), waste[0].remedy])
    expect(remedy).toMatch(/^Change the agent's/);
});

test("Claude Code's call for a summary is no waste, though an application's is", async () => {
  const wasteUsdOf = async (opening) => (await reportOf({ 'a.jsonl': logText(capture(opening, SUMMARISE)) })).wasteUsd;
  expect(await wasteUsdOf(OPENING)).toBe(0);
  expect(await wasteUsdOf('You are a helper.')).toBeGreaterThan(0);
});
