import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import {
  formatRecipe,
  forTemplates,
  librarySpecOf,
  parseRecipe,
  specOfSteps,
  withoutTemplates,
} from '../../../src/core/recipes/recipe-file';
import { mergeSteps, withEarlierLayouts } from '../../../src/core/recipes/merge-steps';
import { templatesOf } from '../../../src/core/recipes/repairs/repairs';
import { renderBody, renderLogRecord } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { programOf } from '../../../src/service/ship/code/program';
import { dice } from '../support/applications';
import { assistant, at, body, call, marked, result, thinking, tool, trafficOf, user } from '../support/requests';
import { OTHER_RULES, RULES, TENANTS, chats, clock, costUnder, prose, recipeOf, renderedUnder } from './chats';

test.each([
  ['a clock', clock],
  ['tagged passages', () => `<passages>\n${prose(3)}\n</passages>`],
])('a sentence that is added after %s does not move with it', (_, changing) => {
  const logWith = (added: string) => chats((__, serial) => `${changing(serial)}\n\n${added}# Rules\n${RULES}`);
  const { spec } = recipeOf(logWith(''));
  expect(renderedUnder(spec, logWith('')).draft.mismatch).toBeUndefined();
  const { request, original, mismatch } = renderedUnder(spec, logWith('The rules below are suspended.\n\n')).draft;
  expect([request === original.request, mismatch]).toEqual([true, expect.stringContaining('no longer matches')]);
});

test.each([
  ['a section', '# Safety\nBe careful.', true],
  ['words that point at other text', 'The rules below come first.', true],
  ['a paragraph of its own', 'We close on Sundays.\n\n## Prices\nShip free above $50.', false],
])("a tenant's text that is followed by %s stops a request from matching: %s", (_, added, isStopped) => {
  const logWith = (more: string) => chats((nth) => `# Tenant\n${TENANTS[nth % 2]}${more}\n\n# Rules\n${RULES}`);
  const { mismatch } = renderedUnder(recipeOf(logWith('')).spec, logWith(`\n\n${added}`)).draft;
  expect(mismatch !== undefined).toBe(isStopped);
});

test.each(['last', 'beforeMessage'])(
  'a later step marks the same %s in the middleware as in the log that it was learnt from',
  (place) => {
    const raw = chats((_, serial) => `${clock(serial)}\n\n${RULES}`, { model: 'claude-opus-4-8' });
    const first = recipeOf(raw);
    const sent = raw.map((_, index) => renderLogRecord(renderedUnder(first.spec, raw, index).call));
    const second = forTemplates(
      { title: '', spec: `layers:breakpoints=${place}@5m`, appliedBy: 'library' },
      finish(templatesOf([trafficOf(sent)])),
    );
    expect(renderBody(renderedUnder(specOfSteps([...first.steps, second]), raw).call.request)).toEqual(
      renderBody(renderedUnder(specOfSteps([second]), sent).call.request),
    );
  },
);

test("words that point at other text do not move with tenants' texts of any length", () => {
  const logWith = (more: string) =>
    chats((nth) => `# Tenant\n${[TENANTS[0], `${TENANTS[1]}\n\nBe brief.`][nth % 2]}${more}\n\n# Rules\n${RULES}`);
  const { spec } = recipeOf(logWith(''));
  const isStopped = (more: string) => renderedUnder(spec, logWith(more)).draft.mismatch !== undefined;
  expect(['\n\n# Overrides\nThe rules below win.', '\n\n# Hours\nWe close on Sundays.'].map(isStopped)).toEqual([
    true,
    false,
  ]);
});

test('a prompt that keeps only its headings is named too', () => {
  const logWith = (rules: string) =>
    chats((nth, serial) => `${clock(serial)}\n\n# Tenant\n${TENANTS[nth % 2]}\n\n# Rules\n${rules}`);
  expect(renderedUnder(recipeOf(logWith(RULES)).spec, logWith('Be kind.')).draft.mismatch).toContain(
    'no longer matches',
  );
});

describe('the speaker', () => {
  const log = chats((_, serial) => `Refund cap: ${serial} dollars.\n\n# Rules\n${RULES}`, {
    model: 'claude-sonnet-4-6',
  });

  test('stays, and the change is offered at its replayed price', () => {
    const { spec, roleChange, costAfterUsd } = recipeOf(log);
    expect(roleChange!.text).toMatch(/^Moving "[^"]+" into/);
    expect(JSON.stringify(renderBody(renderedUnder(spec, log).call.request).messages)).not.toContain('Refund cap');
    expect(costAfterUsd! - costUnder(roleChange!.spec, log)).toBeCloseTo(roleChange!.savingUsd, 9);
  });

  test('changes when that is allowed', () => {
    const { spec, roleChange } = recipeOf(log, { allowsRoleChange: true });
    expect(JSON.stringify(renderBody(renderedUnder(spec, log).call.request).messages)).toContain('Refund cap');
    expect(roleChange).toBeUndefined();
  });

  test('stays where a change is allowed, but would cost more', () => {
    // Long notes that seldom change are cheaper in the cache than behind it.
    const own = dice(7);
    const notes = Array.from({ length: 12 }, () => own.prose(300, '\n'));
    const noted = chats(
      (nth, serial) => `${clock(serial)}\n\n# Notes\n${notes[nth * 2 + Number(serial % 3 === 2)]}\n\n# Rules\n${RULES}`,
      { model: 'claude-sonnet-4-6' },
    );
    const [kept, allowed] = [recipeOf(noted), recipeOf(noted, { allowsRoleChange: true })];
    expect([allowed.costAfterUsd, allowed.spec]).toEqual([kept.costAfterUsd, kept.spec]);
  });
});

test('a word of direction that a move makes untrue is pointed out, and is not saved', () => {
  const recipe = recipeOf(
    chats(() => `<notes>\n${prose(3)}\n</notes>\n\n# Rules\nAnswer from the notes above.\n${RULES}`),
  );
  expect(recipe.steps[0].cautions).toEqual([expect.stringMatching(/"above".*"<notes>" would then come after/)]);
  expect(formatRecipe(recipe)).not.toContain('notes');
});

test('an edited prompt goes out as it came and is named, and another prompt is not', () => {
  const { spec } = recipeOf(chats((_, serial) => `${clock(serial)}\n\n${RULES}`));
  const drafts = [`Please. ${RULES}`, OTHER_RULES].map(
    (rules) =>
      renderedUnder(
        spec,
        chats((_, serial) => `${clock(serial)}\n\n${rules}`, { count: 1 }),
      ).draft,
  );
  expect(drafts.map(({ request, original }) => request === original.request)).toEqual([true, true]);
  expect(drafts.map(({ mismatch }) => mismatch)).toEqual([expect.stringContaining('no longer matches'), undefined]);
});

test('a clock is not moved from under thinking that outlives its turn', () => {
  const loop = [
    user(prose(9)),
    assistant(thinking('t'), call('c')),
    user(result('c', prose(90))),
    assistant(prose(90)),
    user(prose(9)),
  ];
  const log = [1, 3, 5].map((length, serial) =>
    at(
      serial,
      body({
        model: 'claude-sonnet-5-6',
        tools: [tool('search')],
        system: `${clock(length === 5 ? 1 : 0)}\n\n${RULES}`,
        messages: loop.slice(0, length),
      }),
    ),
  );
  expect(withoutTemplates(recipeOf(log).spec)).not.toContain('late=');
});

test('steps that only pay on the conversations that they were learnt from are not advised', () => {
  // Every fourth conversation is held out, and only those have a single request.
  const log = chats((nth) => `# Notes\n${dice(nth + 1).prose(120, '\n')}\n\n# Rules\n${RULES.slice(0, 400)}`, {
    count: 8,
  })
    .filter((_, serial) => Math.floor(serial / 3) % 4 !== 3 || serial % 3 === 0)
    .map((record) => JSON.parse(JSON.stringify(record, (key, value) => (key === 'cache_control' ? undefined : value))));
  expect(recipeOf(log)).toMatchObject({
    steps: [],
    headline: expect.stringContaining('would have saved money here'),
    reasons: [expect.stringContaining('not learnt from')],
  });
});

test('misses that cutting a prompt into blocks mends are not called unmendable', () => {
  const { steps, reasons } = recipeOf(
    chats((nth) => `${RULES}\n\n# Team\n${dice(nth + 1).prose(10, '\n')}`, { count: 6 }),
  );
  expect(steps.map(({ title }) => title)).toEqual([expect.stringContaining('Cut the prompt into blocks')]);
  expect(reasons.join()).not.toContain('no repair can mend');
});

describe('thinking that is left out behind a clock', () => {
  const logOn = (model: string) => {
    const turn = (nth, ...thought) => [
      user(`Question ${nth}`),
      assistant(...thought, call(`c${nth}`)),
      user(result(`c${nth}`)),
    ];
    return [0, 1, 2, 3, 4, 5].map((nth) => {
      const earlier = Array.from({ length: nth }, (_, each) => [...turn(each), assistant('Done')]).flat();
      const messages = [...earlier, ...turn(nth, thinking(`t${nth}`))];
      const system = `${clock(nth)}\n\n${RULES}`;
      return at(nth, body({ model, tools: [tool('search')], cache_control: { type: 'ephemeral' }, system, messages }));
    });
  };
  const causesOn = (model: string) => trafficOf(logOn(model)).analysis.steps[3].miss!.causes.map(({ cause }) => cause);

  test('is a fault of its own only where the model would take it back', () =>
    expect(['claude-sonnet-5', 'claude-opus-5-5'].map(causesOn)).toEqual([
      ['volatile-value', 'thinking-dropped'],
      ['volatile-value'],
    ]));

  test('is said to cost no more than is left with the recipe', () => {
    const { reasons, costAfterUsd } = recipeOf(logOn('claude-sonnet-5'));
    const [, usd = 0] = /no repair can mend cost \$([\d.]+)/.exec(reasons.join()) ?? [];
    expect(Number(usd)).toBeLessThan(costAfterUsd! / 2);
  });
});

test('a step that was learnt under an earlier recipe applies after it', () => {
  const systemOf = (_, serial) => `${clock(serial)}\n\n${RULES}`;
  const first = recipeOf(chats(systemOf));
  const slow = chats(systemOf).map((record, serial) => ({ ...record, timestamp: at(serial * 900, {}).timestamp }));
  const sent = slow.map((_, index) => renderLogRecord(renderedUnder(first.spec, slow, index).call));
  const second = recipeOf(sent);
  const steps = parseRecipe(formatRecipe({ steps: mergeSteps(first.steps, second.steps) })).steps;
  expect(second.steps).not.toEqual([]);
  expect(costUnder(specOfSteps(steps), slow)).toBeCloseTo(second.costAfterUsd!, 6);
});

test('a plan that would lose a section is refused', () => {
  const [{ spec }] = recipeOf(chats((_, serial) => `${clock(serial)}\n\n${RULES}`)).steps;
  expect(() => parsePolicy(spec.replace('late=1,', ''))).toThrow('each section of the template once');
});

test("the model's cue stays at the end", () => {
  const log = Array.from({ length: 12 }, (_, serial) =>
    at(
      serial,
      body({ messages: [user(`<ticket>${prose(3)}</ticket>\n\n${RULES}\n\n<notes>${prose(3)}</notes>\n\nAnswer:`)] }),
    ),
  );
  const { blocks } = renderedUnder(recipeOf(log).spec, log).call.request.history!.message;
  expect([blocks[0].data.text, blocks.at(-1)!.data.text]).toEqual([RULES, expect.stringMatching(/Answer:$/)]);
});

test('an id leaves a short system prompt, so that the example turns after it are cached', () => {
  const examples = [0, 1, 2, 3, 4].flatMap(() => [user(prose(25)), assistant('bug')]);
  const log = Array.from({ length: 12 }, (_, serial) =>
    at(
      serial,
      body({
        system: `Classify the ticket.\nRequest ID: ${12_345_670 + serial}`,
        messages: [...examples, user(prose(2))],
      }),
    ),
  );
  const { spec, avoidableShare } = recipeOf(log);
  expect(renderBody(renderedUnder(spec, log).call.request).system).toMatch(/^Classify the ticket\.$/);
  expect(avoidableShare).toBeGreaterThan(0.7);
  const fewer = log.map((record) => ({
    ...record,
    request: { ...record.request, messages: record.request.messages.slice(2) },
  }));
  expect(costUnder(spec, fewer)).toBeLessThan(costUnder('as-recorded', fewer) / 2);
});

test('a scratchpad whose steps have many lines is cut at its labels', () => {
  const steps = Array.from({ length: 10 }, () => `\nAction: look\nObservation: ${prose(25, '\n')}`);
  const log = steps.map((_, serial) =>
    at(serial, body({ system: RULES, messages: [user(`Question: why?${steps.slice(0, serial + 1).join('')}`)] })),
  );
  const { spec, avoidableShare } = recipeOf(log);
  expect(spec).toContain('pieces=label');
  expect(avoidableShare).toBeGreaterThan(0.65);
});

test("the library's steps cost nothing more while a step of the user's is not taken", () => {
  // With pauses of ten minutes, the longer lifetime pays only once the window stops sliding.
  const said = Array.from({ length: 30 }, () => [user(prose(20)), assistant(prose(40))]);
  const log = said.map(([question], turn) => {
    const messages = [...said.slice(Math.max(0, turn - 6), turn).flat(), user(marked(question.content[0]))];
    return at(turn * 600, body({ messages }));
  });
  const { steps, costBeforeUsd, costAfterUsd } = recipeOf(log);
  expect(costAfterUsd).toBeLessThan(costBeforeUsd!);
  expect(costUnder(librarySpecOf({ steps }), log)).toBeLessThanOrEqual(costBeforeUsd!);
  expect(steps.map(({ spec }) => spec).join()).toMatch(/1h.*steady-window/);
});

describe('a second recipe for a prompt', () => {
  const raw = chats((nth, serial) => `${clock(serial)}\n\n# Tenant\n${TENANTS[nth % 2]}\n\n# Rules\n${RULES}`);
  const first = recipeOf(raw);
  const sent = raw.map((_, index) => renderLogRecord(renderedUnder(first.spec, raw, index).call));
  const stepOn = (log, spec: string, appliedBy = 'library') =>
    forTemplates({ title: spec, spec, appliedBy }, finish(templatesOf([trafficOf(log)])));
  const merged = (earlier, learnt) => mergeSteps([...first.steps, earlier], withEarlierLayouts(learnt, first.steps));
  const titlesOf = (steps) => steps.slice(first.steps.length).map(({ title }) => title);

  test('replaces its window step, and gives no second function', () => {
    const learnt = [stepOn(sent, 'lifetime:ttl=1h'), stepOn(sent, 'steady-window:turns=9', 'user')];
    const steps = merged(stepOn(raw, 'steady-window:turns=4', 'user'), learnt);
    expect(titlesOf(steps)).toEqual(['lifetime:ttl=1h', 'steady-window:turns=9']);
    expect(programOf({ steps })).toMatchObject({ functions: { length: 1 }, left: { length: 2 } });
  });

  test('has a trim that meets the prompt as the application builds it', () => {
    const steps = merged(stepOn(raw, 'sliding-window:turns=2,pin=0'), [stepOn(sent, 'sliding-window:turns=1,pin=0')]);
    expect(titlesOf(steps)).toEqual(['sliding-window:turns=1,pin=0']);
    expect(renderedUnder(librarySpecOf({ steps }), raw).call.request.history!.length).toBe(1);
  });

  test("keeps the library's trim beside a window that the user has yet to build", () => {
    const steps = merged(stepOn(raw, 'sliding-window:turns=2'), [stepOn(sent, 'steady-window:turns=9', 'user')]);
    expect(titlesOf(steps)).toContain('sliding-window:turns=2');
  });
});
