// Which requests share a template, and where its sections are.
import { describe, expect, test } from 'vitest';
import { unitsOf } from '../../../src/core/templates/units';
import { isStamp } from '../../../src/core/templates/values';
import { textBlock } from '../../../src/core/transcript';
import { dice } from '../support/applications';
import { tool } from '../support/requests';
import { OTHER_RULES, RULES, TENANTS, chats, clock, outlinesOf, prose } from './chats';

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
      "part a user's line from the tagged passages after it, although those recur",
      (nth, serial) =>
        `## Guest\nName: N${'x'.repeat(nth)}\n\n<passages>\n${dice(1 + (serial % 5)).prose(3)}\n</passages>\n\n# Rules\n${RULES}`,
      ['Guest by-conversation', '<passages> by-call', 'Rules never'],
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

test('prompts on two models are two, although they share a section and their tenants', () => {
  const shared = `# Safety\n${prose(8)}`;
  const on = (model: string, rules: string) =>
    chats((nth) => `${shared}\n\n# Tenant\n${TENANTS[nth % 2]}\n\n# Rules\n${rules}`, { model });
  const outline = ['Safety never', 'Tenant by-group', 'Rules never'];
  expect(outlinesOf([...on('claude-sonnet-5', RULES), ...on('claude-opus-4-8', OTHER_RULES)])).toEqual([
    outline,
    outline,
  ]);
});

test('a log from before and after a recipe has a template for each layout', () => {
  const before = chats((nth, serial) => `${clock(serial)}\n\n# Tenant\n${TENANTS[nth % 2]}\n\n# Rules\n${RULES}`);
  const after = chats((nth) => `# Rules\n${RULES}\n\n# Tenant\n${TENANTS[nth % 2]}`, { count: 4 });
  expect(outlinesOf([...before, ...after])).toEqual([
    ['Current time by-call', 'Tenant by-group', 'Rules never'],
    ['Rules never', 'Tenant by-group'],
  ]);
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

test('a few requests are one template, although some of their tenants come only once', () => {
  const tenants = [0, 0, 0, 0, 1, 1, 2, 3];
  const systemOf = (nth) => `# Tenant\n${dice(tenants[nth] + 1).prose(20)}\n\n# Rules\n${RULES}`;
  const firsts = chats(systemOf, { count: tenants.length }).filter((_, serial) => serial % 3 === 0);
  expect(outlinesOf(firsts)).toEqual([['Tenant by-group', 'Rules never']]);
});
