import type { Replay } from '../../core/experiments/replay/replay';
import { unpricedTextOf } from '../analyze';
import type { PreviewScenario } from './questions';
import { Session } from './session';

/** Names what a change in cost is against. */
export function baseNameOf(session: Session, scenario: PreviewScenario): string {
  return scenario.model === undefined ? 'as recorded' : `as recorded on ${session.modelOf(scenario).name}`;
}

/** What the calls that have a price cost; undefined if all of them have one, or none has. */
export function leastCostUsdOf({ costUsd, steps, calls }: Replay): number | undefined {
  const costs = [...steps.map(({ cost }) => cost?.input), ...calls.map((call) => call.costUsd)];
  const knownUsd = costs.reduce((sum: number, each) => sum + (each ?? 0), 0);
  return costUsd === null && knownUsd > 0 ? knownUsd : undefined;
}

/** Why a cost is only a lower bound. On a chosen model, every call has a price or none has. */
export function unpricedTextIn({ recording }: Session, { model }: PreviewScenario): string | undefined {
  return model === undefined ? unpricedTextOf(recording.analysis.steps) : undefined;
}
