import { describe, expect, test } from 'vitest';
import { planText } from '../../../src/core/experiments/compare/plan';
import { project } from '../../../src/core/experiments/compare/projection';
import { planByReplay } from '../../../src/core/experiments/compare/replay-plan';
import { policyName } from '../../../src/core/policies/name';
import { Catalogue } from '../../../src/core/providers/catalogue';
import { replay } from '../../../src/core/experiments/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { chat, recordingOf } from '../support/requests';

const costOf = (recording, spec: string) => replay(recording, parsePolicy(spec)).costUsd!;

describe('a plan on a log', () => {
  const models = [new Catalogue().resolve('claude-sonnet-5')] as const;

  test.each([0.12, 0.15, 5])('stays within $%d when its spec is replayed', (budgetUsd) => {
    const recording = recordingOf(
      JSON.parse(JSON.stringify(chat(40), (key, value) => (key === 'cache_control' ? undefined : value))),
    );
    const { plan } = finish(planByReplay([recording], { budgetUsd }, models));
    expect(costOf(recording, plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
    expect(plan.p90CostUsd).toBeLessThanOrEqual(budgetUsd);
    expect(plan.needsNoWindow).toBe(budgetUsd === 5);
  });

  test('lengthens a short conversation, and says so', () => {
    const recording = recordingOf(chat(10));
    const { plan, projectedTurns } = finish(planByReplay([recording], { budgetUsd: 0.3, p90Turns: 70 }, models));
    expect(costOf(project(recording, projectedTurns!), plan.spec!)).toBeCloseTo(plan.p90CostUsd!, 9);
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
