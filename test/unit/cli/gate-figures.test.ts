import { describe, expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import { clock, customer, leases, prose, run, WORDS } from '../support/test-run';

const largeTenants = (system: string, at: number) => [system, prose(`tenant ${at % 2}`, 900)];
const nameAndPlan = (system: string, call: number, at: number) => `${customer(system, call, at)}\nPlan: ${WORDS[at]}`;
const rules = 400;

/** What the gate says of a run, and what `analyze` makes of that run and of the baseline's. */
async function judged(now: string, before: string, model = 'claude-sonnet-5') {
  const [own, earlier] = [now, before].map((log) => log.replaceAll('claude-sonnet-5', model));
  const box = sandbox({ 'now.jsonl': own, 'before.jsonl': earlier });
  const [{ text }] = (await box.json('check now.jsonl --baseline before.jsonl')).reasons;
  const [{ requests }, baseline] = (await box.json('analyze now.jsonl')).files.concat(
    (await box.json('analyze before.jsonl')).files,
  );
  const figure = (pattern: RegExp) => Number(pattern.exec(text)?.[1].replaceAll(',', ''));
  const lost = (at: number) => baseline.requests[at].predicted.cacheRead - requests[at].predicted.cacheRead;
  const addedUsd = (at: number) => requests[at].costUsd - baseline.requests[at].costUsd;
  return { requests, figure, lost, addedUsd };
}

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
const expectNear = (actual: number, expected: number) => expect(Math.abs(actual / expected - 1)).toBeLessThan(0.05);

describe.each(['claude-sonnet-5', 'claude-opus-4-7', 'claude-haiku-4-5'])('on %s', (model) => {
  test.each([
    ['a clock in longer chats than before', run({ rules, edit: clock, tests: [9, 9] }), run({ rules, tests: [2, 2] })],
    ['a window in longer chats', run({ rules, window: 3, tests: [9, 9] }), run({ rules, tests: [7, 7] })],
    ['no breakpoint', run({ rules, ttl: '', historyTtl: '' }), run({ rules })],
  ])("the total of %s is analyze's", async (_, now, before) => {
    const { requests, figure } = await judged(now, before, model);
    expect(figure(/paid again for ([\d,]+) tokens/)).toBe(
      sum(requests.map(({ miss, uncachedRepeat }) => (miss?.missedTokens ?? 0) + (uncachedRepeat?.tokens ?? 0))),
    );
  });

  test.each([
    ['no breakpoint', { ttl: '', historyTtl: '' }],
    ['a breakpoint on the last message alone', { ttl: '' }],
  ])("with %s, a tenant's text is lost with the rules", async (_, change) => {
    const app = { rules, ttl: '5m', blocks: largeTenants, tests: [2, 2, 2, 2] };
    const { figure, lost, addedUsd } = await judged(run({ ...app, ...change }), run(app), model);
    expectNear(figure(/^([\d,]+) tokens/), lost(6));
    expectNear(figure(/adds \$([\d.]+) to 1,000/) / 1000, addedUsd(6));
  });
});

test('a document is lost with the rules before it', async () => {
  const app = { size: 400, edit: () => prose('leases', 120) };
  const marked = leases(app).replaceAll('"}],"messages"', '","cache_control":{"type":"ephemeral"}}],"messages"');
  const { figure, lost } = await judged(leases({ ...app, ttl: '' }), marked);
  expectNear(figure(/^([\d,]+) tokens/), lost(1));
});

test('rules between two changes are missed whole', async () => {
  const { figure, lost } = await judged(run({ edit: nameAndPlan, tests: [1, 1] }), run({ tests: [1, 1] }));
  expectNear(figure(/paid again for ([\d,]+) tokens/), lost(1));
});

test('text that is no longer shared is priced at the lifetime that it is written for', async () => {
  const app = { tests: [2, 2], historyTtl: '1h' };
  const { figure, addedUsd } = await judged(run({ ...app, ttl: '' }), run(app));
  expectNear(figure(/adds \$([\d.]+) to 1,000/) / 1000, addedUsd(2));
});

test('a history is priced less the writes that it spares', async () => {
  const { requests, figure, addedUsd } = await judged(run({ historyTtl: '' }), run());
  expectNear(figure(/adds about \$([\d.]+) to this run/), sum(requests.map((_, at) => addedUsd(at))));
});
