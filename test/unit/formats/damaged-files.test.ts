// Files that we write and people commit, after a bad edit or merge.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SettingsError } from '../../../src/core/readers/versioned-file';
import { formatRecipe, parseRecipe, specOfSteps } from '../../../src/core/recipes/recipe-file';
import { recommend } from '../../../src/core/recipes/recommend';
import { parsePolicy } from '../../../src/core/policies/spec';
import { providerOf } from '../../../src/core/providers/registry';
import { createRenderer } from '../../../src/core/replay/render';
import { finish } from '../../../src/core/work';
import { checkTraffic } from '../../../src/service/check/check';
import { application, dayOf } from '../support/applications';
import { damaged } from '../support/damage';
import { SEEDED } from '../support/generate';
import { logText, trafficOf } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

const [app] = fc.sample(application, { seed: SEEDED.seed, numRuns: 1 });
const recordsOn = (day: number) => dayOf(app, day).map(({ timestamp, request }) => ({ timestamp, request }));
const textOf = (content) => (typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join(' '));
const lettersOf = ({ system, messages }) =>
  [system, ...messages.map(({ content }) => content)].map(textOf).join('').replace(/\s/g, '').length;

test('a damaged recipe with templates is refused, or still sends every word', () => {
  const { recipe } = finish(
    recommend([{ traffic: trafficOf(recordsOn(1)) }], { isLossless: true }, { skipsTrims: true }),
  );
  const file = formatRecipe({ ...recipe, steps: recipe.steps.map((step) => ({ ...step, detail: undefined })) });
  expect(file).toContain('"fingerprint"');
  const records = recordsOn(2).slice(0, 4);
  const traffic = trafficOf(records);
  const property = fc.property(damaged(file, ['.', '|', '0', '9', 'B']), (text) => {
    let spec;
    try {
      spec = specOfSteps(parseRecipe(text).steps);
    } catch (error) {
      if (error instanceof SettingsError) return;
      throw error;
    }
    const render = createRenderer(traffic, parsePolicy(spec));
    for (const [index, { request }] of records.entries()) {
      const { call, layout } = render(index);
      expect(lettersOf(providerOf(layout.model).render(call.request))).toBe(lettersOf(request));
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns * 5 });
});

test('a damaged baseline is refused by name, or gives a verdict with real figures', async () => {
  const box = sandbox({ 'run.jsonl': logText(recordsOn(1).slice(0, 8)) });
  const [baseline, question] = [box.path('saved.json'), { paths: [box.path('run.jsonl')], scenario: {}, tolerance: 0 }];
  await checkTraffic(workspaceOf(), { ...question, saveBaseline: baseline });
  const property = fc.asyncProperty(damaged(box.read('saved.json')), async (text) => {
    box.write({ 'saved.json': text });
    const outcome = await checkTraffic(workspaceOf(), { ...question, baseline }).catch((error) => error);
    if (outcome instanceof Error) expect(outcome.message).toContain('saved.json');
    else
      expect(JSON.stringify([outcome.checks, outcome.reasons, outcome.notes])).not.toMatch(/NaN|Infinity|∞|undefined/);
  });
  await fc.assert(property, SEEDED);
});
