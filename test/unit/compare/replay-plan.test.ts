import { describe, expect, test } from 'vitest';
import { planText } from '../../../src/core/recipes/planner/plan';
import { project } from '../../../src/core/replay/compare/projection';
import { planByReplay } from '../../../src/core/recipes/planner/replay-plan';
import { policyName } from '../../../src/core/policies/name';
import { Catalogue } from '../../../src/core/providers/catalogue';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { chat, trafficOf } from '../support/requests';

const costOf = (traffic, spec: string) => replay(traffic, parsePolicy(spec)).costUsd!;

describe('a plan on a log', () => {
  const models = [new Catalogue().resolve('claude-sonnet-5')] as const;

  test.each([0.12, 0.15, 5])('stays within $%d when its spec is replayed', (budgetUsd) => {
    const traffic = trafficOf(
      JSON.parse(JSON.stringify(chat(40), (key, value) => (key === 'cache_control' ? undefined : value))),
    );
    const { plan } = finish(planByReplay([traffic], { budgetUsd }, models));
    expect(costOf(traffic, plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
    expect(plan.p90CostUsd).toBeLessThanOrEqual(budgetUsd);
    expect(plan.needsNoWindow).toBe(budgetUsd === 5);
  });

  test('lengthens a short conversation, and says so', () => {
    const traffic = trafficOf(chat(10));
    const { plan, projectedTurns } = finish(planByReplay([traffic], { budgetUsd: 0.3, p90Turns: 70 }, models));
    expect(costOf(project(traffic, projectedTurns!), plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
    expect(planText(plan).join()).toContain('lengthened');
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
