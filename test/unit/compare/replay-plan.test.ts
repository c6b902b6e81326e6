import { describe, expect, test } from 'vitest';
import { planText } from '../../../src/core/recipes/planner/plan';
import { project } from '../../../src/core/replay/compare/projection';
import { planByReplay } from '../../../src/core/recipes/planner/replay-plan';
import { policyName } from '../../../src/core/policies/name';
import { Catalogue } from '../../../src/core/providers/catalogue';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { planBySizes } from '../../../src/core/recipes/planner/sized-plan';
import { ProbeBench } from '../../../src/core/replay/recall/recall';
import { at, chat, exact, toolLoop, trafficOf, user } from '../support/requests';

const costOf = (traffic, spec: string) => replay(traffic, parsePolicy(spec)).costUsd!;

describe('a plan on a log', () => {
  const models = [new Catalogue().resolve('claude-sonnet-5')] as const;

  test.each([0.12, 0.15, 5])('stays within $%d when its spec is replayed', (budgetUsd) => {
    const traffic = trafficOf(
      JSON.parse(JSON.stringify(chat(40), (key, value) => (key === 'cache_control' ? undefined : value))),
    );
    const { plan } = finish(planByReplay([{ traffic }], { budgetUsd }, models));
    expect(costOf(traffic, plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
    expect(plan.p90CostUsd).toBeLessThanOrEqual(budgetUsd);
    expect(plan.needsNoWindow).toBe(budgetUsd === 5);
  });

  test('lengthens a short conversation, and says so', () => {
    const traffic = trafficOf(chat(10));
    const { plan, projectedTurns } = finish(planByReplay([{ traffic }], { budgetUsd: 0.3, p90Turns: 70 }, models));
    expect(costOf(project(traffic, projectedTurns!), plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
    expect(planText(plan).join()).toContain('lengthened');
  });

  test('heeds a typical length that is given alone', () => {
    const samples = [{ traffic: trafficOf(chat(10)) }];
    const { traffic, plan } = finish(planByReplay(samples, { budgetUsd: 0.3, medianTurns: 70 }, models));
    expect([traffic.medianTurns, traffic.p90Turns, plan.needsNoWindow]).toEqual([70, 70, false]);
    expect(() => finish(planByReplay(samples, { budgetUsd: 1, medianTurns: 9, p90Turns: 5 }, models))).toThrow(
      /longer/,
    );
  });

  test('lengthens each conversation of a log, not only the longest', () => {
    const conversation = (turns: number, turnWords: number, start: number) =>
      Array.from({ length: turns }, (_, turn) => at(start + turn, chat(turn + 1, { turnWords })));
    const costOn = (records) =>
      finish(planByReplay([{ traffic: trafficOf(records) }], { budgetUsd: 9, p90Turns: 12 }, models)).plan.p90CostUsd!;
    const [light, heavy] = [conversation(6, 100, 0), conversation(3, 2000, 1000)];
    expect(costOn([...light, ...heavy])).toBeGreaterThan(3 * costOn(light));
  });

  function planProbed(turns: number, saidInTurn: number, p90Turns?: number) {
    const request = chat(turns);
    const index = 2 * (saidInTurn - 1);
    request.messages[index] = user(`${request.messages[index].content[0].text} Never email the auditors`);
    const traffic = trafficOf(request);
    const probe = { question: 'Whom not to email?', evidence: 'Never email the auditors', answer: 'auditors' };
    const bench = new ProbeBench(traffic, [probe]);
    return finish(planByReplay([{ traffic, bench }], { budgetUsd: 0.15, p90Turns }, models)).plan;
  }

  test('keeps the opening turns that a probe needs', () => {
    const { spec, lostProbes, p90CostUsd } = planProbed(40, 3);
    expect([spec, lostProbes]).toEqual([expect.stringContaining('pin=3'), []]);
    expect(p90CostUsd).toBeLessThanOrEqual(0.15);
  });

  test.each([
    [40, undefined],
    [12, 40],
  ])('says which probe it loses, on %d logged turns', (turns, p90Turns) => {
    const plan = planProbed(turns, 11, p90Turns);
    expect(plan.lostProbes).toEqual(['Whom not to email?']);
    expect(planText(plan).join()).toContain('loses 1 probe');
  });
});

test.each([
  ['a chat', chat],
  ['a tool loop', toolLoop],
])('a window on the projection of %s reads no earlier lap from the cache', (_, build) => {
  const spec = 'sliding-window:turns=8,step=4';
  expect(costOf(project(trafficOf(build(5)), 60), spec) / costOf(trafficOf(build(60)), spec)).toBeCloseTo(1, 1);
});

describe('a plan from sizes', () => {
  const [sonnet, haiku] = ['claude-sonnet-5', 'claude-haiku-4-5'].map((id) => new Catalogue().resolve(id));
  const sizes = { budgetUsd: 0.6, overheadTokens: 2000, tokensPerTurn: 600, medianTurns: 20, p90Turns: 100 };
  const planOf = (changes, ...others) => finish(planBySizes({ ...sizes, ...changes }, [sonnet, ...others], exact()));

  test('costs about what its policy does on a real conversation', () => {
    const { spec, p90CostUsd } = planOf({});
    expect(p90CostUsd).toBeLessThanOrEqual(0.6);
    expect(Math.abs(costOf(trafficOf(chat(100)), spec!) / p90CostUsd! - 1)).toBeLessThan(0.05);
  });

  test('checks every routed model against its own minimum', () => {
    expect(planOf({}, haiku).minimums.map(({ verdict }) => verdict)).toEqual(['caches', 'history-only']);
  });

  test('may need no window, or fit none', () => {
    expect([10, 0.01].map((budgetUsd) => planOf({ budgetUsd }).spec)).toEqual([
      'unbounded+breakpoints:system=5m,last=5m',
      null,
    ]);
  });
});

test('a spec has a name in plain words', () => {
  const specs = ['as-recorded', 'as-recorded+cap-tool-results:max=500+lifetime', 'mine', 'no such'];
  expect(specs.map((spec) => policyName(spec, { mine: 'unbounded' }))).toEqual([
    'As recorded',
    'Cap tool results at 500 tokens; one-hour lifetime',
    'mine',
    'no such',
  ]);
});
