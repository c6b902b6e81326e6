import { expect, test } from 'vitest';
import { EXPLICIT, part, responses, says } from '../support/openai';
import { at, logText } from '../support/requests';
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
  WORDS,
} from '../support/test-run';
import {
  MIXED,
  busyTenants,
  classifier,
  crossed,
  inline,
  largeTenant,
  long,
  manyLeases,
  manyTenants,
  markedATurnLate,
  onTwoModels,
  oneBlock,
  oneLine,
  oneUnmarked,
  otherTenants,
  reworded,
  second,
  shops,
  shortChats,
  sizedTenants,
  small,
  tenantsOf,
  timeLast,
  tools,
  twoPrompts,
} from './gate-runs';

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
  ['the longer of two prompts that share their tenants', crossed(MIXED, 200), crossed(MIXED), ['system-grew']],
  ['those where each tenant meets one prompt', crossed([0, 1, 0, 1, 0, 1, 2, 1]), crossed(MIXED), []],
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

test('a model with the same input price and dearer reads fails for that, and not for markers that it does not take', async () => {
  const runOn = (model: string) =>
    logText(
      Array.from({ length: 24 }, (_, nth) => {
        const head = says('developer', part(prose('rules', 200), true), part(prose(`tenant ${nth % 2}`, 60), true));
        return at(nth, responses([head, says('user', prose(`question ${nth}`, 1))], { ...EXPLICIT, model }));
      }),
    );
  const box = sandbox({ 'now.jsonl': runOn('gpt-4.1'), 'before.jsonl': runOn('gpt-6.1-sol') });
  const { stdout } = await box.run('check now.jsonl --baseline before.jsonl --json');
  expect(JSON.parse(stdout).reasons.map(({ cause }) => cause)).toEqual(['other-model']);
});
