import { unpricedTextOf } from '../analyze';
import type { PreviewScenario } from './questions';
import type { Preview } from './preview';

/** Names what a change in cost is against. */
export function baseNameOf(preview: Preview, scenario: PreviewScenario): string {
  return scenario.model === undefined ? 'as recorded' : `as recorded on ${preview.modelOf(scenario).name}`;
}

/** Why a cost is only a lower bound. On a chosen model, every call has a price or none has. */
export function unpricedTextIn({ traffic }: Preview, { model }: PreviewScenario): string | undefined {
  return model === undefined ? unpricedTextOf(traffic.analysis.steps) : undefined;
}
