import { expect, test } from 'vitest';
import { planFromPaths } from '../../../src/service/plan';
import { reportOn } from '../../../src/service/report';
import { assistant, at, body, logText, user, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

const PROMPTS = { Support: 1500, Classifier: 100, Translator: 400 };

function exchange(name: keyof typeof PROMPTS, id: number, turns: number) {
  const system = `# ${name}\nYou follow these rules: ${words(PROMPTS[name], name)}.\n\nCurrent time: 09:${10 + (id % 50)}`;
  return Array.from({ length: turns }, (_, turn) => {
    const earlier = Array.from({ length: turn }, () => [user(`${name} ${id}`), assistant(words(50))]);
    const usage = { input_tokens: PROMPTS[name] + 25 + 60 * turn, output_tokens: 50 };
    return [
      body({ system, messages: [...earlier.flat(), user(`${name} ${id}`)] }),
      { id: `${name}${id}-${turn}`, usage },
    ];
  });
}

// The classifier has the most conversations, and the translator starts after the opening sample.
const calls = Array.from({ length: 40 }, (_, id) => [
  ...exchange('Support', id, 3),
  ...exchange('Classifier', id, 2),
  ...exchange('Classifier', id + 100, 2),
  ...(id >= 35 ? exchange('Translator', id, 1) : []),
]).flat();
const logPath = () =>
  sandbox({ 'log.jsonl': logText(calls.map(([request, reply], index) => at(index, request, reply))) }).path(
    'log.jsonl',
  );

test('each template has its own row, and the typical figures are those of the dearest', async () => {
  const { byTemplate, typicalTemplate, overheadTokens, knownCostUsd, wasteUsd } = await reportOn(workspaceOf(), [
    logPath(),
  ]);
  expect(byTemplate.map((row) => [row.name, row.requests, Math.floor(row.overheadTokens! / 100)])).toEqual([
    ['Support', 120, 15],
    ['Classifier', 160, 1],
    ['Translator', 5, 4],
  ]);
  expect([typicalTemplate, overheadTokens]).toEqual(['Support', byTemplate[0].overheadTokens]);
  expect(byTemplate.reduce((sum, row) => sum + row.knownCostUsd, 0)).toBeCloseTo(knownCostUsd, 9);
  expect(byTemplate.reduce((sum, row) => sum + row.wasteUsd, 0)).toBeCloseTo(wasteUsd, 9);
});

test('a plan is for one template, and says which', { timeout: 60_000 }, async () => {
  expect(await planFromPaths(workspaceOf(), { paths: [logPath()], budgetUsd: 1, given: {} })).toMatchObject({
    traffic: { medianTurns: 3 },
    plan: { notes: expect.arrayContaining([expect.stringContaining('“Support”, and leaves out 165 requests')]) },
  });
});
