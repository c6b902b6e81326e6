import { expect, test } from 'vitest';
import { slotsOf } from '../../../src/core/providers/layout';
import { createLayOut } from '../../../src/core/providers/registry';
import { withRequest } from '../../../src/core/transcript';
import { analysisOf, at, chat, trafficOf } from '../support/requests';

const stepsOn = (models: string[]) =>
  analysisOf(models.map((model, index) => at(index, { ...chat(index + 1), model }))).steps;

test.each(['claude-next-x', 'gpt-9-x', 'gemini-9-x'])('a new %s… in every call lays out nothing again', (name) => {
  const { engine, recorded } = trafficOf(chat(40));
  const layOut = createLayOut(engine);
  const firstSlots = recorded.map((call, index) =>
    slotsOf(layOut(withRequest(call, { model: `${name}${index}` }))).find(({ messageIndex }) => messageIndex === 0),
  );
  expect(new Set(firstSlots.slice(20)).size).toBe(1);
});

test('the fortieth model of a conversation has a cache of its own, as the second does', () => {
  const ending = ['claude-next-a', 'claude-next-b', 'claude-next-b', 'claude-next-a'];
  const outcomesAfter = (models: string[]) =>
    stepsOn([...models, ...ending])
      .slice(-ending.length)
      .map(({ layout, predicted, miss }) => [
        layout.model.id,
        layout.settings[0].value,
        layout.totalTokens,
        predicted!.cacheRead,
        miss?.cause,
      ]);
  const outcomes = outcomesAfter(Array.from({ length: 39 }, (_, index) => `claude-next-x${index}`));
  expect(outcomes).toEqual(outcomesAfter(Array(39).fill('claude-next-x')));
  expect(outcomes.map((outcome) => outcome.at(-1))).toEqual([
    'model-changed',
    'model-changed',
    undefined,
    'model-changed',
  ]);
});
