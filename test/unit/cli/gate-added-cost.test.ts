// What the gate says that a regression adds, against the difference between the bills of two runs.
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import { clock, customer, prose, run, tenantFirst, tenantLast } from '../support/test-run';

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

/** With the usage that the simulator gives it, and long replies. */
async function billed(log: string) {
  const [{ requests }] = (await sandbox({ 'run.jsonl': log }).json('analyze run.jsonl')).files;
  return recordsOf(log).map((record, at) => {
    const { input, cacheRead, cacheWrite5m } = requests[at].predicted;
    const usage = {
      input_tokens: input,
      cache_read_input_tokens: cacheRead,
      cache_creation_input_tokens: cacheWrite5m,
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
