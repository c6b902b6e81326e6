import type { PreviewScenario } from './questions';

/** The scenario before the user has changed any control. */
export const AS_RECORDED: PreviewScenario = { spec: 'as-recorded', caching: 'as-written' };

export function isAsRecorded(scenario: PreviewScenario): boolean {
  return scenario.model === undefined && isBase(scenario);
}

/** Every change in cost is against this: the file as recorded, on the model that is chosen. */
export function baseOf({ model }: PreviewScenario): PreviewScenario {
  return { ...AS_RECORDED, model };
}

export function isBase({ spec, caching, ttl }: PreviewScenario): boolean {
  return spec === 'as-recorded' && caching === 'as-written' && ttl === undefined;
}
