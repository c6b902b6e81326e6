import { planText } from '../../core/recipes/planner/plan';
import { planByReplay, type PlanGoal } from '../../core/recipes/planner/replay-plan';
import { drive } from '../drive';
import { withFallbacks } from '../plan';
import type { Watch } from '../watch';
import { AS_RECORDED } from './as-recorded';
import type { PreviewScenario } from './questions';
import type { Preview } from './preview';

export type PlanParams = PlanGoal & { readonly model?: string };

export interface ReplayedPlanView {
  readonly sentences: readonly string[];
  /** With `projectedTurns`, all that the plan assumed; null if no window fits. */
  readonly scenario: PreviewScenario | null;
  readonly projectedTurns?: number;
  /** Of a 90th-percentile conversation. */
  readonly costUsd: number | null;
}

/** Which window keeps the open transcript's conversations within a budget? */
export async function planOf(
  preview: Preview,
  { model, ...goal }: PlanParams,
  watch: Watch,
): Promise<ReplayedPlanView> {
  preview.demandReplayable();
  const models = withFallbacks(preview.modelOf({ model }), preview.surroundings.config);
  const sample = { traffic: preview.traffic, bench: await preview.bench(watch) };
  const planning = planByReplay([sample], goal, models, { model });
  const { plan, projectedTurns } = await drive(planning, preview.host, watch);
  return {
    sentences: planText(plan),
    scenario: plan.spec === null ? null : { ...AS_RECORDED, spec: plan.spec, model },
    projectedTurns,
    costUsd: plan.p90CostUsd,
  };
}
