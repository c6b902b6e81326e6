// What the gate says that a regression adds, against the difference between the bills of two runs.
import { expect, test } from 'vitest';
import { assertCached } from '../../../src/library';
import { sandbox } from '../support/sandbox';
import { clock, customer, prose, run, text, tenantFirst, tenantLast } from '../support/test-run';

const TURNS = 3;
/** The minute of each turn of each test. Some pause while another keeps the rules warm, and some while none does. */
const MINUTES = [0, 1, 12, 2, 10, 11, 30, 31, 45, 32, 33, 44, 60, 61, 62, 80, 81, 82];
const app = { tests: Array.from({ length: MINUTES.length / TURNS }, () => TURNS), rules: 400, ttl: '5m' };

const recordsOf = (log: string) =>
  log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const logOf = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

function withPauses(log: string) {
  const timed = recordsOf(log).map((record, at) => ({
    ...record,
    timestamp: new Date(Date.UTC(2026, 9, 1, 9, MINUTES[at])).toISOString(),
  }));
  return logOf(timed.sort((a, b) => a.timestamp.localeCompare(b.timestamp)));
}

/** The gate's figure, as a multiple of what the bill rose by. */
async function saidOverAdded(now: string, before: string) {
  const box = sandbox({ 'now.jsonl': now, 'before.jsonl': before });
  const { reasons, costUsd, baseline } = await box.json('check now.jsonl --baseline before.jsonl');
  const [, said] = /adds about \$([\d.]+) to this run/.exec(reasons.map(({ text }) => text).join()) ?? [];
  return Number(said) / (costUsd - baseline.costUsd);
}

test.each([
  ['a clock', { edit: clock }, {}],
  ["a customer's name before the rules", { edit: customer }, {}],
  ["a tenant's text before the rules", { blocks: tenantFirst(6) }, { blocks: tenantLast(6) }],
  ['longer rules', { rules: 600 }, {}],
])('in a run with pauses, %s adds what the bill rises by', async (_, now, before) => {
  const ratio = await saidOverAdded(withPauses(run({ ...app, ...now })), withPauses(run({ ...app, ...before })));
  expect(ratio).toBeCloseTo(1, 1);
});

test('a sliding window adds what it writes again, less what it no longer sends', async () => {
  const chat = { tests: [9, 9], rules: 100 };
  expect(await saidOverAdded(run({ ...chat, window: 4 }), run(chat))).toBeCloseTo(1, 1);
});

test.each([2, 5])('a breakpoint that one turn in %i lacks is one fault, with the price of the bill', async (every) => {
  const chat = run({ tests: [9, 9], rules: 100 });
  const records = recordsOf(chat);
  for (const { request } of records)
    if (request.messages.length % (2 * every) === 3) delete request.messages.at(-1).content[0].cache_control;
  const box = sandbox({ 'now.jsonl': logOf(records), 'before.jsonl': chat });
  const { reasons } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(reasons.map(({ cause }) => cause)).toEqual(['history-not-cached']);
  expect(await saidOverAdded(logOf(records), chat)).toBeCloseTo(1, 1);
  const [{ findings }] = (await box.json('lint now.jsonl')).files;
  expect(findings.find(({ rule }) => rule === 'breakpoint-removed').pointer).toBe('/messages/2/content/0');
});

test('the price of a lost breakpoint holds where the bill counts fewer tokens than we do', async () => {
  const chat = run({ tests: [9, 9] });
  const records = recordsOf(chat);
  for (const { request } of records)
    if (request.messages.length % 10 === 3) delete request.messages.at(-1).content[0].cache_control;
  const logs = await Promise.all([logOf(records), chat].map(billed));
  for (const { response } of logs.flat())
    response.usage.cache_read_input_tokens = Math.floor(response.usage.cache_read_input_tokens * 0.95);
  expect(await saidOverAdded(logOf(logs[0]), logOf(logs[1]))).toBeCloseTo(1, 0.7);
});

test('in short chats, the gate and lint price an unmarked history with the unmarked text before it', async () => {
  const chat = (historyTtl: string) => {
    const records = recordsOf(run({ tests: [3, 3, 3, 3], historyTtl }));
    for (const [call, { request }] of records.entries())
      request.system.push(text(prose(`user ${Math.floor(call / 3)}`, 15)));
    return logOf(records);
  };
  expect(await saidOverAdded(chat(''), chat('5m'))).toBeCloseTo(1, 1);
  const box = sandbox({ 'now.jsonl': chat(''), 'before.jsonl': chat('5m') });
  const { costUsd, baseline, causes } = await box.json('check now.jsonl --baseline before.jsonl');
  const [{ findings }] = (await box.json('lint now.jsonl')).files;
  const finding = findings.find(({ rule }) => rule === 'history-never-cached');
  expect([causes[0].requests, finding.count, finding.severity]).toEqual([8, 8, 'info']);
  expect(finding.costUsd).toBeCloseTo(costUsd - baseline.costUsd, 5);
  expect(() => assertCached(box.path('now.jsonl'))).not.toThrow();
});

test('under a sliding window, a breakpoint on the history is priced for what it really saves', async () => {
  const chat = (historyTtl: string) => run({ tests: [14, 14], window: 3, historyTtl });
  const box = sandbox({ 'now.jsonl': chat(''), 'before.jsonl': chat('5m') });
  const { costUsd, baseline, reasons } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(costUsd).toBeLessThan(baseline.costUsd);
  expect(reasons.map(({ text }) => text)).toEqual(['The history is no longer cached.']);
  const [{ findings }] = (await box.json('lint now.jsonl')).files;
  expect(findings.find(({ rule }) => rule === 'history-never-cached').message).toContain('saves nothing yet');
});

test('clearing old replies adds what it writes again, less what it no longer sends', async () => {
  const chat = run({ tests: [12, 12], rules: 100 }).replace(
    /"role":"assistant","content":\[\{"type":"text","text":"/g,
    (start) => `${start}${prose('result', 30)} `,
  );
  const records = recordsOf(chat);
  for (const { request } of records)
    for (const message of request.messages.slice(0, -4))
      if (message.role === 'assistant') message.content = [text('[cleared]')];
  expect(await saidOverAdded(logOf(records), chat)).toBeCloseTo(1, 0.7);
});

/** Chats of two tenants, about one document. `ttl` is that of all but the history. */
function chats({ ttl = '1h', historyTtl = '5m', tenant = (_call: number, _test: number) => '' } = {}) {
  const records = recordsOf(run({ ...app, ttl, historyTtl })).map((record, call) => {
    const at = Math.floor(call / TURNS);
    record.request.system.push(text(prose(`tenant ${at % 2}`, 60) + tenant(call, at), ttl));
    record.request.messages[0].content.unshift(text(prose('document', 60), ttl));
    return record;
  });
  return withPauses(logOf(records));
}
const sessionId = (_call: number, at: number) => `\nSession: ${at}`;

test.each([
  ['a session id', sessionId],
  ['a clock', (call: number) => `\n${clock('', call)}`],
])("%s in a tenant's text adds what the one-hour entries would have kept through a pause", async (_, tenant) => {
  expect(await saidOverAdded(chats({ tenant }), chats())).toBeCloseTo(1, 1);
});

test('no pause is blamed for text that was cached for an hour', async () => {
  const [{ requests }] = (await sandbox({ 'run.jsonl': chats({ tenant: sessionId }) }).json('analyze run.jsonl')).files;
  const opening = requests[MINUTES.toSorted((a, b) => a - b).indexOf(30)];
  expect(opening.miss.causes.map(({ cause }) => cause)).toEqual(['system-changed']);
});

test('a change comes before a pause where the bill counts fewer tokens than we do', async () => {
  const records = await billed(chats({ tenant: (call) => `\n${clock('', call)}` }));
  for (const { response } of records)
    response.usage.cache_read_input_tokens = Math.floor(response.usage.cache_read_input_tokens * 0.98);
  const [{ requests }] = (await sandbox({ 'run.jsonl': logOf(records) }).json('analyze run.jsonl')).files;
  const resumed = requests[MINUTES.toSorted((a, b) => a - b).indexOf(45)];
  expect(resumed.miss.causes.map(({ cause }) => cause)).toEqual(['volatile-value', 'ttl-expired']);
});

test('an uncached history adds nothing for a document that is still read', async () => {
  const unpaused = (historyTtl: string) =>
    logOf(recordsOf(chats({ historyTtl })).map((record) => ({ ...record, timestamp: undefined })));
  const [now, shortLived, longLived] = [unpaused(''), unpaused('5m'), unpaused('1h')];
  expect(await saidOverAdded(now, shortLived)).toBeCloseTo(1, 1);
  // These chats are too short to earn back one-hour writes.
  const box = sandbox({ 'now.jsonl': now, 'before.jsonl': longLived });
  const { reasons, costUsd, baseline } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(costUsd).toBeLessThan(baseline.costUsd);
  expect(reasons.map(({ text }) => text)).toEqual(['The history is no longer cached.']);
});

test("a long-lived document does not make the baseline's history long-lived", async () => {
  const box = sandbox({ 'now.jsonl': chats({ ttl: '5m' }), 'before.jsonl': chats() });
  const { reasons } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(reasons.map(({ text }) => text)).toEqual([
    expect.stringContaining('and the opening messages are now cached for'),
  ]);
});

test.each([
  ['5m', true],
  ['1h', false],
])("with a tenant's text cached for %s, the figure says whether it may be low", async (ttl, mayBeLow) => {
  const box = sandbox({
    'now.jsonl': chats({ ttl, tenant: (call) => clock('', call) }),
    'before.jsonl': chats({ ttl }),
  });
  const { reasons } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(reasons.map(({ text }) => text.endsWith('and perhaps more.'))).toEqual([mayBeLow]);
});

/** With the usage that the simulator gives it, and long replies. */
async function billed(log: string) {
  const [{ requests }] = (await sandbox({ 'run.jsonl': log }).json('analyze run.jsonl')).files;
  return recordsOf(log).map((record, at) => {
    const { input, cacheRead, cacheWrite5m, cacheWrite1h } = requests[at].predicted;
    const usage = {
      input_tokens: input,
      cache_read_input_tokens: cacheRead,
      cache_creation_input_tokens: cacheWrite5m + cacheWrite1h,
      output_tokens: 500,
    };
    return { ...record, response: { id: `msg_${at}`, usage } };
  });
}

test.each([
  [2, 1],
  [4, 2],
])('%s copies of each request, after %s, add their replies too', async (copies, earlierCopies) => {
  const [now, before] = [await billed(run({ ...app, copies })), await billed(run({ ...app, copies: earlierCopies }))];
  expect(await saidOverAdded(logOf(now), logOf(before))).toBeCloseTo(1, 1);
});

test("the baseline's pauses hide no miss in a run without any", async () => {
  const blocks = (isNamed: boolean) => (system: string, at: number) => [
    system,
    prose('shop', 60) + (isNamed ? `\nOwner ${at}` : ''),
  ];
  const box = sandbox({
    'now.jsonl': run({ ...app, blocks: blocks(true) }),
    'before.jsonl': withPauses(run({ ...app, blocks: blocks(false) })),
  });
  const { reasons } = await box.json('check now.jsonl --baseline before.jsonl');
  expect(reasons.map(({ cause }) => cause)).toEqual(['system-changed']);
});

test('a note counts all the requests of a long log, and says where it is about the baseline', async () => {
  const records = await billed(run({ ...app, tests: [10, 10, 10, 10] }));
  const timedOut = records.map((record, at) => (at % 10 === 5 ? { ...record, response: undefined } : record));
  const box = sandbox({ 'timeouts.jsonl': logOf(timedOut), 'whole.jsonl': logOf(records) });
  const [{ requests }] = (await box.json('analyze timeouts.jsonl')).files;
  const tokens = [5, 15, 25, 35].reduce((sum, at) => {
    const { input, cacheRead, cacheWrite5m } = requests[at].predicted;
    return sum + input + cacheRead + cacheWrite5m;
  }, 0);
  const note = `No usage is recorded for 4 of 40 requests. The totals include ${tokens.toLocaleString('en-US')} prompt tokens`;
  for (const command of ['check timeouts.jsonl --max-cost 9', 'context timeouts.jsonl'])
    expect((await box.json(command)).notes).toContainEqual(expect.stringContaining(note));
  const { notes } = await box.json('check whole.jsonl --baseline timeouts.jsonl');
  expect(notes).toContainEqual(expect.stringContaining(`In the baseline: ${note}`));
});
