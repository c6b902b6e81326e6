import { describe, expect, test } from 'vitest';
import { scorePolicy } from '../../../src/core/replay/compare/compare';
import { recommend } from '../../../src/core/recipes/recommend';
import { ProbeBench } from '../../../src/core/replay/recall/recall';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { formatRecipe, parseRecipe, specOfSteps, withoutTemplates } from '../../../src/core/recipes/recipe-file';
import { parsePolicy } from '../../../src/core/policies/spec';
import { renderLogRecord } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { SessionLog, usage } from '../support/claude-code';
import { assistant, at, body, chat, logText, marked, trafficOf, text, tool, user, words } from '../support/requests';
import { recipeFor } from '../support/recipes';
import { messageWith, sandbox } from '../support/sandbox';

const RULES = Array.from({ length: 150 }, (_, index) => `Rule ${index} says ${words(10, 'this')}.`).join('\n');
const BEFORE_LAST = 'layers:breakpoints=system@5m|beforeMessage@5m';
const LETTERS = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
const NAMES = ['Ada Byron', 'Tom Lind', 'Mei Chen'];
const costOf = (traffic, spec: string, options?) => replay(traffic, parsePolicy(spec), options).costUsd!;
const wordsOf = (request) => JSON.stringify(request).replaceAll('\\n', ' ').match(/\w+/g)!;

/** Three users, six turns each. `fields` makes one request from its user, its number and its messages. */
function traffic(fields, { gapSeconds = 10, turns = 6 } = {}) {
  return Array.from({ length: turns * NAMES.length }, (_, serial) => {
    const [name, turn] = [NAMES[serial % NAMES.length], Math.floor(serial / NAMES.length)];
    const say = (index: number) => words(150, `${name[0]}q${index}`);
    const earlier = Array.from({ length: turn }, (_, index) => [
      user(say(index)),
      assistant(words(150, `${name[0]}a${index}`)),
    ]);
    const messages = [...earlier.flat(), user(marked(say(turn)))];
    return at(serial * gapSeconds, body({ system: [marked(RULES)], messages, ...fields({ name, serial, messages }) }));
  });
}

const unmarked = (log) =>
  JSON.parse(JSON.stringify(log, (key, value) => (key === 'cache_control' ? undefined : value)));
const clock = (serial: number) => `Current time: 2026-12-01T09:${10 + serial}:00Z`;
const schema = (keys: string[]) => ({ type: 'object', properties: Object.fromEntries(keys.map((key) => [key, {}])) });
const inTurn = (items, serial: number) => [
  ...items.slice(serial % items.length),
  ...items.slice(0, serial % items.length),
];

describe.each([
  [
    'shuffled tools',
    traffic(({ serial }) => ({
      tools: inTurn(
        LETTERS.map((name) => tool(name)),
        serial,
      ),
    })),
    ['stable-tools:keys=as-written'],
  ],
  [
    'shuffled keys',
    traffic(({ serial }) => ({ tools: [{ ...tool('a'), input_schema: schema(inTurn(LETTERS, serial)) }] })),
    ['stable-tools'],
  ],
  [
    'a clock and a name',
    traffic(({ name, serial }) => ({ system: [marked(`${clock(serial)}\nYou are talking to ${name}.\n${RULES}`)] })),
    ['layers:order=3|2,late=1,breakpoints=1@5m|last@5m'],
  ],
  [
    'a clock in the middle of a paragraph',
    traffic(({ serial }) => ({ system: [marked(`Be brief. It is now ${serial} past nine. Be kind.\n${RULES}`)] })),
    ['layers:order=2|1,breakpoints=1@5m'],
  ],
  [
    'a clock in a tool',
    traffic(({ serial }) => ({ tools: [tool('a', `Books a room. ${clock(serial)}`)] })),
    [expect.stringMatching(/^move-tool-stamps:stamps=\w+$/)],
  ],
  [
    'a system prompt that is little but a clock',
    traffic(({ serial }) => ({ system: `${clock(serial)}\nBe brief.` }), { turns: 10 }),
    ['layers:order=2,late=1,breakpoints=last@5m'],
  ],
  [
    'a profile without a label',
    traffic(({ name }) => ({ system: [marked(`Be brief.\n<profile>\n${name} buys lamps.\n</profile>\n${RULES}`)] })),
    ['layers:order=1.3|2,breakpoints=1@5m|last@5m'],
  ],
  [
    'a clock that is added to the newest message only',
    traffic(({ serial, messages }) => ({
      messages: messages.with(-1, user(marked(`${messages.at(-1).content[0].text}\n${clock(serial)}`))),
    })),
    [BEFORE_LAST],
  ],
  [
    'a bare clock before the words of the newest message',
    traffic(({ serial, messages }) => ({
      messages: messages.with(-1, user(marked(`[2026-12-01 09:${10 + serial}] ${messages.at(-1).content[0].text}`))),
    })),
    [BEFORE_LAST],
  ],
  ...(
    [
      ['after a tag', (asked) => [`<doc>${RULES}</doc> ${asked}\n\n${asked}`], '1|2'],
      ['after a label', (asked) => [`${RULES}\nTask: ${asked}. So ${asked}`], '1|2'],
      ['after a blank line', (asked) => [`${RULES}\n\n${asked}`], '1|2'],
      ['before it', (asked) => [`${asked}\n\n${RULES}`], '2|1'],
      ['in a block before it', (asked) => [asked, RULES], '2|1'],
    ] as const
  ).map(([where, blocksOf, order]) => [
    `a document with its question ${where}`,
    traffic(({ serial }) => ({ system: undefined, messages: [user(...blocksOf(words(300, `q${serial}`)))] })),
    [`layers:order=${order},breakpoints=1@5m`],
  ]),
  ...[
    ['[req-ID] ', '[req-'],
    ['Request id ID\n', 'Request id'],
  ].map(([opening, label]) => [
    `an id after "${label}" in the newest message`,
    traffic(({ serial, messages }) => ({
      messages: messages.with(
        -1,
        user(marked(opening.replace('ID', `${LETTERS[serial % 6]}${serial}09ac3e`) + messages.at(-1).content[0].text)),
      ),
    })),
    [BEFORE_LAST],
  ]),
  [
    'tools that differ from step to step',
    traffic(({ serial }) => ({ tools: [tool('a'), tool(LETTERS[1 + (Math.floor(serial / 3) % 5)])] })),
    ['one-tool-list'],
  ],
  [
    'a block that grows',
    traffic(({ name, serial }) => ({
      system: [
        text(RULES),
        marked(
          [
            '# Work so far',
            ...Array.from({ length: Math.floor(serial / 3) + 1 }, (_, step) => words(400, `${name[0]}s${step}`)),
          ].join('\n\n'),
        ),
      ],
    })),
    ['layers:order=1|2,grows=2,breakpoints=1@5m|2@5m'],
  ],
  ['no breakpoints', unmarked(traffic(() => ({}))), ['layers:breakpoints=system@5m|last@5m']],
  ['long pauses', traffic(() => ({}), { gapSeconds: 400 }), ['lifetime:ttl=1h']],
  ['pauses that no cache outlasts', traffic(() => ({}), { gapSeconds: 9000 }), ['lifetime:ttl=off']],
  [
    'one document with many questions',
    traffic(({ serial }) => ({ system: undefined, messages: [user(RULES, marked(words(300, `q${serial}`)))] })),
    ['layers:breakpoints=beforeBlock@5m'],
  ],
  [
    'conversations that are far apart',
    [0, 1, 2, 3, 4, 5].flatMap((nth) =>
      [1, 2, 3].map((turns) =>
        at(nth * 1200 + turns, JSON.parse(JSON.stringify(chat(turns)).replaceAll('q0', `first${nth}`))),
      ),
    ),
    ['layers:breakpoints=system@1h|last@5m'],
  ],
  [
    'a window that slides',
    traffic(({ messages }) => ({ messages: messages.slice(-9) }), { turns: 12 }),
    [expect.stringMatching(/^steady-window:turns=5,pin=0/)],
  ],
])('%s', (_, log, specs) => {
  test('is repaired, at the cost that is promised and with every word kept', () => {
    const recipe = recipeFor(log, { isLossless: true }, { skipsTrims: true });
    expect(recipe.steps.map(({ spec }) => withoutTemplates(spec))).toEqual(specs);
    const traffic = trafficOf(log);
    const render = createRenderer(traffic, parsePolicy(specOfSteps(parseRecipe(formatRecipe(recipe)).steps)));
    const sent = log.map((_, index) => renderLogRecord(render(index).call));
    expect(costOf(trafficOf(sent), 'as-recorded')).toBeCloseTo(recipe.costAfterUsd!, 9);
    expect(recipe.steps.reduce((sum, { savingUsd }) => sum + savingUsd, 0)).toBeCloseTo(
      recipe.costBeforeUsd! - recipe.costAfterUsd!,
      9,
    );
    sent.forEach(({ request }, index) => {
      const kept = new Set(wordsOf(request));
      expect(wordsOf(unmarked(log[index].request)).filter((word) => !kept.has(word))).toEqual([]);
    });
  });
});

test.each([
  ['a bare date', (date, name) => `${date.toUTCString()}\n${name} is the customer.`],
  ['a short day and month', (date) => `Today is ${date.toDateString()} at ${date.getTime()}.`],
  ['a day before a colon', (date) => `It is ${date.toUTCString().slice(0, 3)} and the time: ${date.getTime()}`],
  [
    'a date that the log never saw change',
    (date, name) => `Be brief.\nOn ${date.toDateString()}.\n${name} buys lamps.`,
  ],
  ['the only user of the log', (date, _, owner) => `You are working for ${owner} at ${date.getTime()}.`],
])('a recipe that was learnt with %s saves as much on another day', (_, openingOf) => {
  const logOn = (day: string, owner: string) =>
    traffic(({ name, serial }) => ({
      system: [marked(`${openingOf(new Date(Date.parse(day) + serial * 1000), name, owner)}\n${RULES}`)],
    }));
  const recipe = recipeFor(logOn('2026-12-20T12:00Z', 'Ada'), { isLossless: true }, { skipsTrims: true });
  expect(recipe.verdict).toBe('change');
  const laterUsd = costOf(trafficOf(logOn('2027-02-03T15:00Z', 'Tom')), recipe.spec);
  expect(laterUsd / recipe.costAfterUsd!).toBeCloseTo(1, 2);
});

test('healthy traffic is left alone, though a name follows its breakpoint', () => {
  const log = traffic(({ name }) => ({ system: [marked(RULES), text(`You are talking to ${name}.`)] }));
  expect(recipeFor(log)).toMatchObject({ verdict: 'change-nothing', steps: [] });
});

test('a trim that would save next to nothing is not offered', () => {
  const traffic = trafficOf(chat(16, { turnWords: 40 }));
  const { recipe, baseline, candidates } = finish(recommend([{ traffic }], { recallFloor: 0.9 }));
  expect(candidates[0].score.costUsd).toBeLessThan(baseline.score.costUsd! * 0.98);
  expect(recipe).toMatchObject({ verdict: 'change-nothing', further: [], reasons: [] });
});

test('neither one request nor a log without times is reason to cache less', () => {
  expect(recipeFor(chat(1))).toMatchObject({ steps: [], reasons: [expect.stringContaining('single request')] });
  const hourly = JSON.parse(JSON.stringify(chat(6)).replaceAll('"ephemeral"', '"ephemeral","ttl":"1h"'));
  expect(recipeFor(hourly, { isLossless: true }).steps).toEqual([]);
});

test('a setting that changes is named, and is no reason to stop caching the messages', () => {
  const log = [1, 2, 3].map((turns) =>
    at(turns, chat(turns, { thinking: { type: turns === 2 ? 'disabled' : 'adaptive' } })),
  );
  expect(recipeFor(log, { isLossless: true })).toMatchObject({
    steps: [],
    reasons: [expect.stringContaining('thinking setting changed')],
  });
});

test('moved text is shown before and after, and the saved file holds none of it', () => {
  const log = traffic(({ name }) => ({ system: [marked(`Customer: ${name}\n${RULES}`)] }));
  const recipe = recipeFor(log);
  const [move] = recipe.steps[0].moves!;
  expect(move.before).toMatch(/^Customer: Ada Byron\nRule 0/);
  expect(move.after).toMatch(/^Rule 0.*\nCustomer: Ada Byron$/);
  expect(logText(log).slice(move.range!.start.offset, move.range!.end.offset)).toBe('Customer: Ada Byron');
  expect(formatRecipe(recipe)).not.toContain('Ada');
});

test('a client that rewrites its history keeps its own trimming in a lossless recipe', () => {
  const log = traffic(({ serial, messages }) => ({
    messages: messages.length > 5 ? [user(`So far ${words(20, `s${serial}`)}`), ...messages.slice(-4)] : messages,
  }));
  expect(recipeFor(log, { isLossless: true }).spec).toMatch(/^as-recorded/);
});

test('calls that started together on a cold cache are told to send one ahead', () => {
  const request = (nth: number) => body({ system: [marked(words(5000))], messages: [user(`q${nth}`)] });
  const tokens = trafficOf(request(0)).analysis.steps[0].predicted!.cacheWrite5m;
  const log = [0, 1, 2, 3].map((nth) =>
    at(nth / 10, request(nth), {
      ...messageWith('Yes.'),
      id: `m${nth}`,
      model: 'claude-sonnet-5',
      usage: usage(0, tokens, 5, '5m'),
    }),
  );
  expect(recipeFor(log).steps).toMatchObject([{ spec: 'send-ahead', appliedBy: 'user' }]);
});

describe('trims', () => {
  const long = chat(60);
  const probe = (evidence: string) => ({
    question: `About ${evidence}`,
    evidence: `${evidence} ${evidence}`,
    answer: '',
  });
  const recent = Array.from({ length: 20 }, () => ({ ...probe('q59'), isDerived: true }));

  test("one of the user's own probes is not outvoted by derived ones", () => {
    const recipe = recipeFor(long, {}, { probes: [probe('q10'), ...recent] });
    expect(recipe.steps).toEqual([]);
    expect(recipe.reasons.join()).toContain('would lose your probe "About q10"');
    expect(recipe.further).toMatchObject([{ lostOwnProbes: 1, ownProbes: 1, lostFacts: 0, facts: 20 }]);
  });

  test('a window keeps the opening turns that a probe needs', () => {
    const { verdict, steps } = recipeFor(long, { contextLimitTokens: 9000 }, { probes: [probe('q2')] });
    expect(verdict).toBe('change');
    expect(steps.at(-1)!.title).toContain('keeping the first 3 turns');
  });

  test('a warm summary that keeps one turn pays for the reply that it must send', () => {
    const traffic = trafficOf(chat(16, { turnWords: 800 }));
    const uncachedOf = (keep: number) =>
      replay(traffic, parsePolicy(`summarize-middle:trigger=3k,cache=warm,keep=${keep}`)).calls[0].usage.input;
    expect(uncachedOf(1) - uncachedOf(2)).toBeGreaterThanOrEqual(400);
  });

  test('with no floor, the answer says which is lost', () => {
    const { steps, reasons } = recipeFor(long, { recallFloor: 0 }, { probes: [probe('q2')] });
    expect(steps.at(-1)!.dropsContent).toBe(true);
    expect(reasons).toContain('This recipe loses your probe "About q2".');
  });

  test('a named policy is tried', () => {
    const named = { tiny: 'sliding-window:turns=1,pin=0' };
    const { steps } = recipeFor(long, { recallFloor: 0, contextLimitTokens: 2400 }, { named });
    expect(steps.at(-1)!.title).toBe('Apply your policy "tiny"');
  });

  test('when nothing qualifies, the answer says what would help', () => {
    expect(recipeFor(long, { contextLimitTokens: 9000 }).reasons.join(' ')).toMatch(
      /over the limit of 9,000.*no probes/,
    );
    expect(recipeFor(long, { contextLimitTokens: 100 }).reasons.join(' ')).toMatch(/Raise the limit/);
  });

  test.each([
    ['compact', 'claude-sonnet-4-5'],
    ['clear-thinking', undefined],
    ['cap-tool-results', undefined],
  ])('%s shows no saving where it can do nothing', (spec, model) => {
    const trimmed = trafficOf(traffic(({ messages }) => ({ messages: messages.slice(-9) }), { turns: 12 }));
    expect(costOf(trimmed, 'unbounded', { model })).toBeLessThan(costOf(trimmed, 'as-recorded', { model }));
    expect(costOf(trimmed, spec, { model })).toBe(costOf(trimmed, 'as-recorded', { model }));
  });

  test("evidence in the client's summary counts only for a policy that would have written it", () => {
    const log = new SessionLog().user('Hello').reply('m0', 'Hi', usage(0, 3000)).user('The code is ZX-48151');
    for (const nth of [1, 2, 3]) log.reply(`m${nth}`, 'Yes', usage(2900 + nth * 100, 100)).user(`Next ${nth}`);
    log.reply('m4', 'Yes', usage(3300, 100));
    log.add({ type: 'system', subtype: 'compact_boundary', parentUuid: null, logicalParentUuid: log.last });
    log
      .user('Summary: the code is ZX-48151', { isCompactSummary: true })
      .reply('m5', 'It is ZX-48151', usage(2900, 100));
    const traffic = trafficOf(log.text);
    const bench = new ProbeBench(traffic, [{ question: 'Code?', evidence: 'ZX-48151', answer: '', request: 5 }]);
    const keptUnder = (spec: string) => scorePolicy(traffic, parsePolicy(spec), { bench }).score.recall!.kept;
    const specs = ['as-recorded', 'unbounded', 'sliding-window:turns=2', 'as-recorded+sliding-window:turns=2'];
    expect(specs.map(keptUnder)).toEqual([1, 1, 0, 0]);
  });
});

test('on the command line, a saved recipe costs what was promised', async () => {
  const files = sandbox({
    'log.jsonl': logText(unmarked(traffic(({ serial }) => ({ system: `${clock(serial)}\n${RULES}` })))),
  });
  const { recipe } = await files.json('recommend log.jsonl --lossless --save recipe.json');
  expect(recipe.costAfterUsd).toBeLessThan(recipe.costBeforeUsd / 2);
  expect((await files.json('compare log.jsonl --recipe recipe.json')).policies[0].costUsd).toBe(recipe.costAfterUsd);
  const { system, messages } = JSON.parse((await files.run('render log.jsonl --recipe recipe.json')).stdout);
  expect([system[0].text, messages.at(-1).content.at(-1)]).toEqual([RULES, text(clock(17))]);
  expect(recipe.steps[0].savingUsd).toBeCloseTo(recipe.savingUsd, 9);
  expect((await files.run('ship log.jsonl')).stderr).toContain('not a recipe');
  const saved = files.read('recipe.json');
  files.write({ 'shipped.jsonl': (await files.run('render log.jsonl --all --recipe recipe.json')).stdout });
  await files.run('recommend shipped.jsonl --lossless --save recipe.json');
  expect(files.read('recipe.json')).toBe(saved);
  const refused = await files.run('recommend log.jsonl --save no/folder.json');
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('no/folder.json')]);
});
