import { unpricedTextOf } from '../analyze';
import type { PreviewScenario } from './questions';
import type { Session } from './session';

/** Names what a change in cost is against. */
export function baseNameOf(session: Session, scenario: PreviewScenario): string {
  return scenario.model === undefined ? 'as recorded' : `as recorded on ${session.modelOf(scenario).name}`;
}

/** Why a cost is only a lower bound. On a chosen model, every call has a price or none has. */
export function unpricedTextIn({ recording }: Session, { model }: PreviewScenario): string | undefined {
  return model === undefined ? unpricedTextOf(recording.analysis.steps) : undefined;
}
