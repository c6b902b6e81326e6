import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { providerOf } from '../../../src/core/providers/registry';
import { formatRecipe, parseRecipe, specOfSteps } from '../../../src/core/recipes/recipe-file';
import { recommend } from '../../../src/core/recipes/recommend';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { finish } from '../../../src/core/work';
import { application, dayOf, strangerOf } from '../support/applications';
import { SEEDED } from '../support/generate';
import { trafficOf } from '../support/requests';

const logOf = (records) => trafficOf(records.map(({ timestamp, request }) => ({ timestamp, request })));
const squashed = (text: string) => text.replace(/\s+/g, '');
const textOf = (content) => (typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join(''));
const saidBy = ({ system, messages }, ...roles) =>
  squashed(
    [{ role: 'system', content: system }, ...messages]
      .flatMap(({ role, content }) => (roles.includes(role) ? textOf(content) : []))
      .join(''),
  );

function bodiesUnder(spec: string, records) {
  const traffic = logOf(records);
  const render = createRenderer(traffic, parsePolicy(spec));
  return records
    .map((_, index) => render(index))
    .map(({ call, layout }) => providerOf(layout.model).render(call.request));
}

test('on another day, no word is lost, no section split, no speaker changed and no stranger touched', () => {
  const property = fc.property(application, (app) => {
    const { recipe, templates } = finish(
      recommend([{ traffic: logOf(dayOf(app, 1)) }], { isLossless: true }, { skipsTrims: true }),
    );
    expect(templates).toHaveLength(1);
    const file = formatRecipe(recipe);
    expect(file).not.toMatch(/Ada|Tom|Mei|Customer|Passages|Policy|lamp|chair/i);
    const spec = specOfSteps(parseRecipe(file).steps);

    const later = dayOf(app, 2);
    bodiesUnder(spec, later).forEach((body, index) => {
      const { request, sections } = later[index];
      const { clock, ...others } = sections;
      for (const section of Object.values<string>(others)) expect(saidBy(body, 'system')).toContain(squashed(section));
      expect(saidBy(body, 'user').replace(squashed(clock), '')).toBe(saidBy(request, 'user'));
      expect(saidBy(body, 'system', 'user')).toHaveLength(saidBy(request, 'system', 'user').length);
    });
    const [asSent, repaired] = ['as-recorded', spec].map((each) => replay(logOf(later), parsePolicy(each)).costUsd!);
    expect(1 - repaired / asSent).toBeCloseTo(recipe.avoidableShare!, 1);
    expect(bodiesUnder(spec, [strangerOf(app)])).toEqual(bodiesUnder('as-recorded', [strangerOf(app)]));

    const changes = templates[0].sections.map((section) => section.changes);
    expect(changes.slice().sort()).toEqual(expect.arrayContaining(['by-call', 'by-group', 'never']));
  });
  fc.assert(property, { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 5), endOnFailure: true });
});
