import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { formatRecipe, parseRecipe, specOfSteps, withoutTemplates } from '../../../src/core/recipes/recipe-file';
import { mergeSteps } from '../../../src/core/recipes/merge-steps';
import { recommend } from '../../../src/core/recipes/recommend';
import { templatesOf } from '../../../src/core/recipes/repairs/repairs';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { unitsOf } from '../../../src/core/templates/units';
import { isStamp } from '../../../src/core/templates/values';
import { renderBody, renderLogRecord, textBlock } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { dice } from '../support/applications';
import { assistant, at, body, call, marked, result, thinking, tool, trafficOf, user } from '../support/requests';

const { prose } = dice(5);
const [RULES, OTHER_RULES] = [prose(120, '\n'), prose(120, '\n')];
const TENANTS = [prose(40, '\n'), prose(40, '\n')];
const clock = (serial: number) => `Current time: 2026-12-01T09:${10 + serial}:00Z`;

/** Conversations of three turns. `systemOf` is given the conversation's number and the request's. */
function chats(systemOf, { count = 6, ...fields }: Record<string, unknown> & { count?: number } = {}) {
  return Array.from({ length: count }, (_, nth) => {
    const messages = [];
    return [0, 1, 2].map((turn) => {
      messages.push(user(prose(12)));
      const serial = nth * 3 + turn;
      const record = at(
        serial * 10,
        body({ system: [marked(systemOf(nth, serial))], messages: [...messages], ...fields }),
      );
      messages.push(assistant(prose(12)));
      return record;
    });
  }).flat();
}

const outlinesOf = (log) =>
  finish(templatesOf([trafficOf(log)])).map(({ sections }) =>
    sections.map(({ name, changes }) => `${name.slice(0, 12)} ${changes}`),
  );
const recipeOf = (log, requirements = {}) =>
  finish(recommend([{ traffic: trafficOf(log) }], { isLossless: true, ...requirements }, { skipsTrims: true })).recipe;
const renderedUnder = (spec: string, log, index = log.length - 1) =>
  createRenderer(trafficOf(log), parsePolicy(spec))(index);
const costUnder = (spec: string, log) => replay(trafficOf(log), parsePolicy(spec)).costUsd!;

test.each([
  ['Current time: 2026-12-01T09:10:00.000Z', true],
  ['Today is Monday, 7 December 2026.', true],
  ['It is 9:30 AM PST', true],
  ['<now>2026-12-01 09:10</now>', true],
  ['Trace id: d1622e0a-4de7-4601-a061-b5b6e827ed64', true],
  ['Refunds still allowed today: 450 dollars.', false],
  ['Fraud flag raised at 09:30, so refuse refunds.', false],
  ['Refuse all refunds. Time: 09:30', false],
  ['Request ID: 12345678', true],
  ['Limit: 12345678', false],
  ['Access level: staff', false],
])('%s is a stamp: %s', (text, expected) => expect(isStamp(text)).toBe(expected));

test('tags, fences and JSON are one unit each, however many lines they hold', () => {
  const wholes = [
    '<a x="1">\n<a>\n\nb</a>\n</a>',
    '```py\n# c\n\nd\n```',
    '{\n"e": "}\\"",\n\n"f": []\n}',
    '[G]\n\nh\n[/G]',
  ];
  const lines = ['<open>', '[1] i'];
  expect(unitsOf([textBlock([...wholes, ...lines].join('\r\n'))]).map(({ text }) => text)).toEqual([
    ...wholes,
    ...lines,
  ]);
});

describe('sections', () => {
  test.each([
    [
      'are found under one title',
      (nth, serial) =>
        `# Bot\n\n## Customer\nName: N${'x'.repeat(nth)}\nPlan: ${nth % 2 ? 'a' : 'b'}\n\n## Rules\n${RULES}\n\n${clock(serial)}`,
      ['Bot never', 'Customer by-conversation', 'Rules never', 'Current time by-call'],
    ],
    [
      'take along the sentence that announces them',
      () => `# Rules\n${RULES}\n\nAnswer from the notes below.\n\n${prose(3)}\n\n${prose(3)}`,
      ['Rules never', 'Answer from  by-call'],
    ],
    [
      "part a tenant's text from the tagged passages after it",
      (nth) => `# Shop\n${dice(nth % 2).prose(7)}\n\n<passages>\n${prose(3)}\n</passages>\n\n# Rules\n${RULES}`,
      ['Shop by-group', '<passages> by-call', 'Rules never'],
    ],
    [
      'may be absent',
      (nth) => `# Intro\n${OTHER_RULES}\n\n${nth % 2 ? '# Gold\nBe generous.\n\n' : ''}# Rules\n${RULES}`,
      ['Intro never', 'Gold by-group', 'Rules never'],
    ],
    [
      'are no group for being absent',
      (nth) => `# Rules\n${RULES}${nth % 2 ? `\n\n# Tickets\n${'x'.repeat(nth)}` : ''}`,
      ['Rules never', 'Tickets by-conversation'],
    ],
    [
      'keep a rule that holds a name in its list',
      (nth) => `# Rules\n${RULES}\n- Call the user N${'x'.repeat(nth)}.\n${OTHER_RULES}`,
      ['Rules by-conversation'],
    ],
  ])('%s', (_, systemOf, expected) => expect(outlinesOf(chats(systemOf))).toEqual([expected]));
});

test('two prompts with one preamble are two templates, and two tenants of one prompt are one', () => {
  const preamble = prose(8);
  const log = [
    ...chats((nth) => `${preamble}\n\n# Tenant\n${TENANTS[nth % 2]}\n\n# Rules\n${RULES}`),
    ...chats((_, serial) => `${preamble}\n\n${clock(serial)}\n\n# Grading\n${OTHER_RULES}`, {
      tools: [tool('grade')],
      count: 4,
    }),
  ];
  expect(outlinesOf(log).map((outline) => outline.slice(1))).toEqual([
    ['Tenant by-group', 'Rules never'],
    ['Current time by-call', 'Grading never'],
  ]);
});

test('a tenant that uses two prompts takes its requests out of neither', () => {
  const tenantOf = (nth: number) => `# Tenant\n${TENANTS[Number(nth % 4 === 3)]}`;
  const log = [
    ...chats((nth) => `${tenantOf(nth)}\n\n# Rules\n${RULES}`, { count: 16 }),
    ...chats((nth) => `${tenantOf(nth + 2)}\n\n# Grading\n${OTHER_RULES}`, { count: 4 }),
  ];
  expect(outlinesOf(log)).toEqual([
    ['Tenant by-group', 'Rules never'],
    ['Tenant by-group', 'Grading never'],
  ]);
});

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

test('prompts that share their rules are two if the tools go with the opening line, and else one', () => {
  const bot = (opening: string, tools) => chats(() => `${opening}\n${RULES}`, { count: 2, tools });
  const seller = bot('You sell lamps.', [tool('quote')]);
  expect(outlinesOf([...seller, ...bot('You mend chairs.', [tool('book')])])).toEqual([
    ['You sell lam never'],
    ['You mend cha never'],
  ]);
  expect(outlinesOf([...seller, ...bot('You mend chairs.', [tool('quote')])])).toHaveLength(1);
});

test('tenants are one template although one of them retrieves some passages twice', () => {
  const passages = Array.from({ length: 24 }, () => `<passages>\n${prose(250)}\n</passages>`);
  const systemOf = (nth, serial) =>
    `# Tenant\n${TENANTS[nth >> 2]}\n\n${passages[serial < 12 ? serial % 9 : serial]}\n\n# Rules\n${RULES}`;
  expect(outlinesOf(chats(systemOf, { count: 8 }))).toHaveLength(1);
});
