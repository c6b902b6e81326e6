import { expect, test } from 'vitest';
import { recommend } from '../../../src/core/recipes/recommend';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { conversation, LONG } from '../support/openai';
import { trafficOf } from '../support/requests';

test.each([
  ['gpt-4o', [expect.stringContaining('best case')]],
  ['gpt-6.1-sol', []],
])('a replay on %s says whether it is a best case', (model, notes) => {
  const traffic = trafficOf(conversation(3, () => LONG, { model }));
  expect(replay(traffic, parsePolicy('as-recorded')).notes).toEqual(notes);
});

test.each([
  ['gpt-4o', false],
  ['gpt-6.1-sol', true],
])('a recipe for %s speaks of breakpoints only if the model has them', (model, hasBreakpoints) => {
  const traffic = trafficOf(conversation(5, (turn) => `Current time: 2026-12-01 09:0${turn}\n${LONG}`, { model }));
  const { steps, reasons } = finish(recommend([{ traffic }], { recallFloor: 0.9 }, {})).recipe;
  const { detail } = steps.find(({ moves }) => moves)!;
  expect(detail.includes('breakpoint')).toBe(hasBreakpoints);
  expect(detail.includes('prompt_cache_breakpoint')).toBe(hasBreakpoints);
  expect(reasons.join(' ').includes('best case')).toBe(!hasBreakpoints);
});
