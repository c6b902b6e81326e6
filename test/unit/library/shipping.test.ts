import { expect, test } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { specOfSteps } from '../../../src/core/recipes/recipe-file';
import { parsePolicy } from '../../../src/core/policies/spec';
import { recipeOfSpec } from '../../../src/service/ship/recipe-of-spec';
import { shippingOf } from '../../../src/service/ship/shipping';
import { chat, trafficOf } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { conversation, logOf, recipeOf, withClock } from './support';

test('each way says which steps it leaves out', () => {
  const { steps } = recipeOf('stable-tools', 'token-window');
  const ways = shippingOf(
    { steps: [...steps, { title: 'Send ahead', spec: 'send-ahead', appliedBy: 'user' }] },
    "it's.json",
  );
  expect(Object.fromEntries(ways.map(({ id, note }) => [id, note?.match(/leaves out (.*")/)?.[1]]))).toEqual({
    sdk: '"Send ahead"',
    fetch: '"Send ahead"',
    record: '"Send ahead"',
  });
  expect(ways[0].code).toContain("recipeMiddleware('it\\'s.json')");
});

test.each([
  ['as-recorded', { mode: 'automatic' }],
  ['token-window:budget=3000,trimTo=1500', { mode: 'system-and-last', ttl: '1h' }],
  ['sliding-window:turns=3', { mode: 'as-written', ttl: '1h' }],
])('%s with %j ships at the cost that it was previewed at', (spec, caching) => {
  const traffic = trafficOf(chat(12));
  const shipped = replay(traffic, parsePolicy(specOfSteps(recipeOfSpec(spec, caching).steps)));
  expect(shipped.costUsd).toBe(replay(traffic, parsePolicy(spec), { caching }).costUsd);
});

test('ship opens on the code, names its sections from a log, and says how to install the rest', async () => {
  const box = sandbox({ 'log.jsonl': logOf(conversation(6, withClock)), 'old.json': recipeOf('breakpoints') });
  await box.run('recommend log.jsonl --lossless --save recipe.json');
  expect((await box.run('ship recipe.json')).stdout).toMatch(
    /^TypeScript[^]*section1By[^]*--for python[^]*recipeMiddleware\('recipe.json'\)[^]*By hand[^]*npm pack/,
  );
  expect((await box.run('ship recipe.json --for python --log log.jsonl')).stdout).toContain('sections["current_time"]');
  expect(await box.run('ship old.json --for python')).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('record --recipe'),
  });
});
