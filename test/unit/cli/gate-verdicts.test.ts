import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import {
  clock,
  customer,
  examples,
  leases,
  prose,
  run,
  tenantFirst,
  tenantLast,
  tenants,
  text,
  WORDS,
} from '../support/test-run';

/** One call for each ticket, with the rules in the first message unless `isSystem`. */
function classifier({ ttl = '1h', tickets = 6, isSystem = false } = {}) {
  const rules = text(prose('labels', 200), ttl);
  return Array.from({ length: tickets }, (_, at) => {
    const content = [...(isSystem ? [] : [rules]), text(`\n\n${prose(`ticket ${at}`, 3)}`)];
    const request = {
      model: 'claude-sonnet-5',
      max_tokens: 9,
      ...(isSystem && { system: [rules] }),
      messages: [{ role: 'user', content }],
    };
    return `${JSON.stringify({ request })}\n`;
  }).join('');
}
/** A note after the last breakpoint, which the history does not keep. */
const timeLast = (log: string) =>
  log.replace(/\]\}\]\}\}$/gm, (end, at) => `,${JSON.stringify(text(`Time: ${at}`))}${end}`);
/** Each test has its own customer, so the system prompts vary as much with one tenant as with several. */
const tenantsOf = (count: number, rules = 200) =>
  run({ rules, blocks: (system, at) => [...tenantLast(count)(system, at), `Customer: ${WORDS[at]}`] });
const largeTenant = (rules = 200) => run({ rules, blocks: (system) => [system, prose('large tenant', 160)] });
/** Each tenant's text stands between the rules, in their block. */
const inline = (count: number, size = 40, closing = 20) =>
  run({
    edit: (system, _, at) => `${system}\n\n${prose(`tenant ${at % count}`, size)}\n\n${prose('closing', closing)}`,
  });
const shops = (count: number) => run({ edit: (system, _, at) => `You work for ${WORDS[at % count]} shop.\n${system}` });
const reworded = (log: string) => log.replaceAll(prose('rules', 1), 'Be brief. Be kind.');
const oneLine = (log: string) => log.replaceAll('\\n', ' ');
const manyTenants = (isMarked: boolean) =>
  run({
    tests: Array(120).fill(1),
    historyTtl: '',
    blocks: (system, at) => [system, prose(`tenant ${at % 60}`, 40) + (isMarked ? '' : `\nTicket ${at}`)],
  });
/** Chats of two turns, each about a document that has a breakpoint of its own before the first question. */
const shortChats = (historyTtl: string) =>
  run({ tests: [2, 2, 2, 2], historyTtl }).replace(
    /"messages":\[\{"role":"user","content":\[(?=\{"type":"text","text":"([^"]+))/g,
    (start, question) => `${start}${JSON.stringify(text(prose(question, 60), '5m'))},`,
  );
/** Each test has a tenant with a long text, and a customer of its own. */
const busyTenants = (tests: number, rules: number) =>
  run({
    rules,
    tests: Array(tests).fill(2),
    blocks: (system, at) => [system, prose(`tenant ${at % 2}`, 100), prose(`customer ${at}`, 5)],
  });
/** The tools come in one of two orders, and no conversation opens with an order that none before it had. */
const tools = (isSteady: boolean) => {
  const listed = ['find', 'refund'].map((name) => ({
    name,
    description: prose(name, 20),
    input_schema: { type: 'object' },
  }));
  const lines = run().trim().split('\n');
  return lines
    .map((line, at) => {
      const record = JSON.parse(line);
      record.request.tools = !isSteady && at % 3 === 1 ? listed.toReversed() : listed;
      return `${JSON.stringify(record)}\n`;
    })
    .join('');
};
const otherTenants = (rules: number) =>
  run({ rules, blocks: (system, at) => [system, prose(`tenant ${at % 2}`, 200)] });
const manyLeases = { count: 100, questions: 2, takesTurns: true };
const long = [24, 24, 24, 24];
const sizedTenants = (sizes: number[], rules = 200) =>
  run({ rules, blocks: (system, at) => [system, prose(`tenant ${at % sizes.length}`, sizes[at % sizes.length])] });
/** The rules, a tenant's text and a user's in one block. */
const oneBlock = (own: number[], rules = 200) =>
  run({
    rules,
    tests: Array(8).fill(2),
    edit: (system, _, at) =>
      `# Rules\n${system}\n\n# Shop\n${prose(`tenant ${own[at % own.length]}`, 40)}\n\n# User\n${prose(`user ${at}`, 3)}`,
  });
const markedATurnLate = run({ historyTtl: '' })
  .trim()
  .split('\n')
  .map((line) => {
    const record = JSON.parse(line);
    const block = record.request.messages.at(-3)?.content[0];
    if (block) block.cache_control = { type: 'ephemeral' };
    return `${JSON.stringify(record)}\n`;
  })
  .join('');
const oneUnmarked = [
  ...run({ tests: long }).split('\n').slice(0, 72),
  ...run({ tests: long, historyTtl: '' }).split('\n').slice(72),
].join('\n');
/** Two prompts that open with one policy. The second has `rules` sentences of its own. */
const twoPrompts = (rules: number, tests = 8) =>
  run({
    tests: Array(tests).fill(2),
    edit: (policy, _, at) => `${policy}\n\n${at % 2 ? prose('audit', rules) : prose('support', 150)}`,
  });
const onTwoModels = (borrowed: number) =>
  run() +
  run({ topic: 'audit', rules: 60, model: 'claude-opus-4-7', edit: (own) => `${own}\n${prose('rules', borrowed)}` });
const small = { rules: 100, model: 'claude-haiku-4-5' };
const second = { topic: 'sorting', rules: 90, tests: [1, 1, 1] };

test.each([
  ['a clock', run({ edit: clock }), run(), ['volatile-value']],
  ['a shorter lifetime', run({ ttl: '5m' }), run(), ['lifetime']],
  ['a shorter lifetime for the history', run(), run({ historyTtl: '1h' }), ['lifetime']],
  ['no breakpoint on the history', run({ historyTtl: '' }), run(), ['history-not-cached']],
  ['the same where short chats mark a document', shortChats(''), shortChats('5m'), ['history-not-cached']],
  ['no breakpoint at all', run({ ttl: '', historyTtl: '' }), run(), ['no-breakpoint', 'history-not-cached']],
  ['no breakpoint on rules in the first message', classifier({ ttl: '' }), classifier(), ['no-breakpoint']],
  ['a shorter lifetime for those rules', classifier({ ttl: '5m' }), classifier(), ['lifetime']],
  ['rules that move out of the cache', classifier({ ttl: '' }), classifier({ isSystem: true }), ['no-breakpoint']],
  ['rules that move and stay cached', classifier({ isSystem: true }), classifier(), []],
  ['fewer tickets', classifier({ tickets: 2 }), classifier(), []],
  ['a longer prompt', run({ rules: 230 }), run(), ['system-grew']],
  ['a longer prompt in fewer tests, with tenants', busyTenants(5, 280), busyTenants(6, 200), ['system-grew']],
  ['a longer prompt, where other tenants replace the only one', otherTenants(250), largeTenant(), ['system-grew']],
  [
    'a longer prompt without the largest tenant',
    sizedTenants([40, 80], 250),
    sizedTenants([40, 80, 200]),
    ['system-grew'],
  ],
  [
    'a longer prompt with only the smallest tenant',
    sizedTenants([40], 250),
    sizedTenants([40, 80, 200]),
    ['system-grew'],
  ],
  ['a longer prompt in one block, with added tenants', oneBlock([0, 1, 2, 3], 230), oneBlock([0]), ['system-grew']],
  ['the longer of two prompts that open alike', twoPrompts(200), twoPrompts(150), ['system-grew']],
  ['those two in fewer tests', twoPrompts(150, 5), twoPrompts(150), []],
  ["a prompt that takes over another's rules", onTwoModels(150), onTwoModels(1), ['system-grew']],
  ['those tenants alone', oneBlock([0, 1, 2, 3]), oneBlock([0]), []],
  [
    'longer chats under the same window',
    run({ window: 3, tests: [9, 9, 9] }),
    run({ window: 3, tests: [9, 3, 3, 3, 4, 4, 4] }),
    [],
  ],
  [
    'a narrower window',
    run({ window: 3, tests: [9, 9, 9] }),
    run({ window: 7, tests: [9, 9, 9] }),
    ['history-trimmed'],
  ],
  ['only the smallest tenant', sizedTenants([40]), sizedTenants([40, 80, 200]), []],
  ['a larger tenant in place of the only one', largeTenant(), sizedTenants([40]), []],
  ['no breakpoint on the history of one test', oneUnmarked, run({ tests: long }), ['history-not-cached']],
  ['those tenants with the same prompt', otherTenants(200), largeTenant(), []],
  ['the same tenants in fewer tests', busyTenants(5, 200), busyTenants(6, 200), []],
  ['tools in two orders', tools(false), tools(true), ['tool-order-changed']],
  ['a longer prompt that is sent once', run({ rules: 230, tests: [1] }), run({ tests: [1] }), ['system-grew']],
  ['a longer prompt that is rewritten whole', run({ topic: 'other', rules: 260 }), run(), ['system-grew']],
  ['a dearer model', run({ model: 'claude-opus-4-7' }), run(), ['other-model']],
  ['every call twice', run({ copies: 2 }), run(), ['repeated']],
  ['some rejections', run({ rejectedFrom: 3 }), run(), ['rejected']],
  ['only rejections', run({ rejectedFrom: 0 }), run(), ['rejected']],
  ['a window that slides', run({ window: 2 }), run(), ['history-trimmed']],
  ['a clock in the rarer prompt', run() + run({ ...second, edit: clock }), run() + run(second), ['volatile-value']],
  [
    'a customer before the rules, in long chats',
    run({ edit: customer, tests: long }),
    run({ tests: long }),
    ['system-changed'],
  ],
  [
    'a tenant before the rules, in long chats',
    run({ blocks: tenantFirst(2), tests: long }),
    run({ blocks: tenantLast(2), tests: long }),
    ['system-changed'],
  ],
  [
    'a customer before a tenant that came first already',
    run({ blocks: (system, at) => [`Customer: ${WORDS[at]}`, ...tenantFirst(2)(system, at)] }),
    run({ blocks: tenantFirst(2) }),
    ['not-shared'],
  ],
  ['a breakpoint on the last message alone', run({ ttl: '' }), run({ ttl: '5m' }), ['not-shared']],
  ['the same in a single chat', run({ ttl: '', tests: [4] }), run({ ttl: '5m' }), ['not-shared']],
  ['a cheaper model with a higher minimum', run(small), run({ rules: 100 }), ['below-minimum']],
  ['the same with one breakpoint', run({ ...small, ttl: '' }), run({ rules: 100, ttl: '' }), ['below-minimum']],
  ['a cheaper model that still caches', run({ ...small, rules: 500 }), run({ rules: 500 }), []],
  [
    'a known miss and more chats',
    run({ edit: customer, tests: [2, 2, 2, 2, 2, 2, 2, 2] }),
    run({ edit: customer, tests: [2, 2] }),
    [],
  ],
  [
    'a known miss and shorter chats',
    run({ edit: customer, tests: [1, 1, 1, 1] }),
    run({ edit: customer, tests: long }),
    [],
  ],
  ['a miss that a single chat could not show', run({ edit: customer }), run({ edit: customer, tests: [4] }), []],
  ['a known miss and more tenants', run({ blocks: tenantFirst(4) }), run({ blocks: tenantFirst(2) }), []],
  [
    'a known miss and a new one',
    run({ edit: customer, window: 2 }),
    run({ edit: customer, tests: [4, 1, 1, 1] }),
    ['history-trimmed'],
  ],
  [
    'a clock that left the last message',
    run({ edit: clock, tests: [4] }),
    timeLast(run({ tests: [4] })),
    ['volatile-value'],
  ],
  ['no breakpoint on a document', leases({ ttl: '' }), leases(), ['not-shared']],
  ['the same with one document', leases({ ttl: '', count: 1 }), leases(), ['not-shared']],
  ['a question before its document', leases({ isQuestionFirst: true }), leases(), ['not-shared']],
  [
    'a changing line before a document',
    leases({ edit: (system, call) => `09:00:${10 + call}\n${system}` }),
    leases(),
    ['system-changed'],
  ],
  ['one document', leases({ count: 1 }), leases(), []],
  ['one document that is asked as much', leases({ count: 1 }), leases({ questions: 2, count: 2 }), []],
  ['several documents after one', leases(), leases({ count: 1 }), []],
  ['the same with no breakpoint', leases({ ttl: '' }), leases({ count: 1 }), ['not-shared']],
  ['one longer document', leases({ count: 1, size: 300 }), leases(), []],
  ['longer documents', leases({ size: 300 }), leases(), []],
  ['documents under the minimum', leases({ size: 20 }), leases(), []],
  ['one question for each document', leases({ questions: 1 }), leases(), []],
  ['more examples', examples({ count: 16 }), examples(), ['message-grew']],
  ['no breakpoint on the examples', examples({ ttl: '' }), examples(), ['no-breakpoint']],
  ['the same in a single test', examples({ ttl: '', parcels: 1 }), examples(), ['no-breakpoint']],
  ['a name before the examples', examples({ isNamed: true }), examples(), ['not-shared']],
  ['examples in a changing order', examples({ isRotated: true }), examples(), ['not-shared']],
  ['fewer examples', examples({ count: 6 }), examples(), []],
  ['examples in a single test', examples({ parcels: 1 }), examples(), []],
  ['examples in more tests', examples(), examples({ parcels: 1 }), []],
  ['as many tests of one tenant', tenantsOf(1), tenantsOf(2), []],
  ['one tenant and a longer prompt', tenantsOf(1, 230), tenantsOf(2), ['system-grew']],
  ['a tenant for each test and a longer prompt', tenantsOf(4, 230), tenantsOf(2), ['system-grew']],
  ['one tenant that is larger than any before', largeTenant(), run({ blocks: tenantLast(2) }), []],
  ['that tenant and a longer prompt', largeTenant(300), run({ blocks: tenantLast(2) }), ['system-grew']],
  ['one larger tenant within the rules', inline(1, 160), inline(2), []],
  ['that tenant and more rules after it', inline(1, 160, 120), inline(2), ['system-grew']],
  ['added tenants that show an old miss', run({ blocks: tenantFirst(2) }), run({ blocks: tenantFirst(1) }), []],
  ['the same within the rules', inline(4), inline(1), []],
  ['the same with only their names', shops(4), shops(1), []],
  ['added tenants and an edit', reworded(run({ blocks: tenantFirst(2) })), run({ blocks: tenantFirst(1) }), []],
  ['the same within the edited rules', reworded(inline(4)), inline(1), []],
  ['the same with names before edited rules', reworded(shops(2)), shops(1), []],
  [
    "added tenants and an edit of the first one's text",
    inline(2).replaceAll(prose('tenant 0', 1), 'We open at nine.'),
    inline(1),
    [],
  ],
  [
    'added tenants and a new block',
    run({ blocks: (system, at) => ['Be brief.', ...tenantFirst(2)(system, at)] }),
    run({ blocks: tenantFirst(1) }),
    [],
  ],
  [
    'added tenants, an edit and a customer before them',
    reworded(run({ blocks: (system, at) => [`Customer: ${WORDS[at]}`, ...tenantFirst(2)(system, at)] })),
    run({ blocks: tenantFirst(1) }),
    ['system-changed'],
  ],
  [
    'added tenants that move before edited rules',
    reworded(run({ blocks: tenantFirst(2) })),
    run({ blocks: tenantLast(1) }),
    ['system-changed'],
  ],
  [
    'added tenants that join the block of the rules',
    run({ blocks: (system, at) => [tenantLast(2)(system, at).join('\n')] }),
    run({ blocks: tenantLast(1) }),
    ['system-changed'],
  ],
  ['added tenants and an edit in one line', reworded(oneLine(shops(2))), oneLine(shops(1)), []],
  ['an edit and a customer before the rules', reworded(run({ edit: customer })), run(), ['system-changed']],
  [
    'added tenants that move before the rules',
    run({ blocks: tenantFirst(2) }),
    run({ blocks: tenantLast(1) }),
    ['system-changed'],
  ],
  [
    'added tenants and a shorter lifetime',
    run({ blocks: tenantFirst(2), ttl: '5m' }),
    run({ blocks: tenantFirst(1) }),
    ['lifetime'],
  ],
  [
    'a line before the rules for some customers',
    run({ edit: (system, call, at) => (at % 2 ? customer(system, call, at) : system) }),
    run(),
    ['system-changed'],
  ],
  [
    'no breakpoint on documents that come back late',
    leases({ ...manyLeases, ttl: '' }),
    leases(manyLeases),
    ['not-shared'],
  ],
  ['a ticket in the text of tenants that come back late', manyTenants(false), manyTenants(true), ['not-shared']],
  [
    'a longer first document that is asked much',
    leases({ questions: 30, firstExtra: 150 }),
    leases({ questions: 30 }),
    [],
  ],
  ['fewer tests', run({ tests: [2] }), run(), []],
  ['more tests', run({ tests: [4, 1, 1, 30, 4] }), run(), []],
  ['a test that is the first to reach the window', run({ window: 5, tests: [4, 20] }), run({ window: 5 }), []],
  ['tests of one tenant only', run({ edit: tenants, tests: [4] }), run({ edit: tenants }), []],
  ['a shorter prompt', run({ rules: 150 }), run(), []],
  ['the same faults', run({ edit: clock, copies: 2, tests: [4, 2] }), run({ edit: clock, copies: 2 }), []],
])('a log and a saved baseline give the same verdict on %s', async (_, now, before, causes) => {
  const box = sandbox({ 'now.jsonl': now, 'before.jsonl': before });
  expect(await box.run('check before.jsonl --save-baseline baseline.json')).toMatchObject({ status: 0 });
  for (const baseline of ['before.jsonl', 'baseline.json']) {
    const { status, stdout } = await box.run(`check now.jsonl --baseline ${baseline} --json`);
    expect(JSON.parse(stdout).reasons.map(({ cause }) => cause)).toEqual(causes);
    expect(status).toBe(causes.length > 0 ? 1 : 0);
  }
});

test.each([
  ["the size of a run's only tenant", largeTenant(), run({ blocks: tenantLast(2) })],
  ['what tenants share, where the baseline has only one', shops(4), shops(1)],
  ['what conversations share with those after the first 500', leases({ count: 501, questions: 1, size: 15 }), leases()],
])('a pass says that it did not compare %s', async (note, now, before) => {
  const box = sandbox({ 'now.jsonl': now, 'before.jsonl': before });
  expect(await box.run('check now.jsonl --baseline before.jsonl')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Not compared: ${note}`),
  });
  expect((await box.run('check before.jsonl --baseline before.jsonl')).stdout).not.toContain('Not compared');
});

test.each([
  ['the waste after request 2 of a conversation', run({ window: 2, tests: [9, 9] }), run({ tests: [2, 2] })],
  ['the history, where no conversation of this run', run({ tests: [1, 1] }), run()],
  ['the cost of the newest turn', markedATurnLate, run()],
  ['the size of the fixed text', oneBlock([1, 2, 3, 4], 230), oneBlock([0])],
])('a check that passes says that it has not compared %s', async (text, now, before) => {
  const box = sandbox({ 'now.jsonl': now, 'before.jsonl': before });
  expect(await box.run('check now.jsonl --baseline before.jsonl')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Not compared: ${text}`),
  });
});
