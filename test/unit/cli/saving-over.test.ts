import { describe, expect, test } from 'vitest';
import { assistant, at, body, logText, tool, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const RULES = Array.from({ length: 150 }, (_, index) => `Rule ${index} says ${words(10, 'this')}.`).join('\n');

/** One conversation, whose system prompt opens with a clock. */
function logOf({ line = (_turn: number) => '', tools = (_turn: number) => ['a', 'b'], gapSeconds = 10 } = {}) {
  const history = Array.from({ length: 12 }, (_, turn) => [
    user(words(150, `q${turn}`)),
    assistant(words(150, `a${turn}`)),
  ]);
  return logText(
    history.map((_, turn) =>
      at(
        turn * gapSeconds,
        body({
          tools: tools(turn).map((name) => tool(name)),
          system: `Current time: 2026-12-01T09:${10 + turn}:00Z\n${line(turn)}${RULES}`,
          messages: history.flat().slice(0, turn * 2 + 1),
        }),
      ),
    ),
  );
}

describe.each(['before', 'after'])('saving over a recipe, from a log recorded %s the middleware', (place) => {
  test.each([
    [
      'shuffled tools',
      { tools: (turn: number) => ['a', 'b', 'c', 'd', 'a', 'b', 'c'].slice(turn % 4, (turn % 4) + 4) },
    ],
    ['a second changing line', { line: (turn: number) => `Request id: ${turn}f3a\n` }],
    ['longer pauses', { gapSeconds: 400 }],
  ])('mends %s and keeps the earlier saving', async (_, change) => {
    const box = sandbox({ 'first.jsonl': logOf(), 'before.jsonl': logOf(change) });
    await box.run('recommend first.jsonl --lossless --save recipe.json');
    box.write({ 'after.jsonl': (await box.run('render before.jsonl --all --recipe recipe.json')).stdout });
    const { recipe } = await box.json(`recommend ${place}.jsonl --lossless --save recipe.json`);
    const { costUsd } = (await box.json('compare before.jsonl --recipe recipe.json')).policies[0];
    expect(recipe.verdict).toBe('change');
    expect(costUsd).toBeCloseTo(recipe.costAfterUsd, 4);
  });
});
