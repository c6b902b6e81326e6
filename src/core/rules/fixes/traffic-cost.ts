import type { Engine } from '../../engine';
import { Stepper } from '../../stepper/stepper';
import type { Call } from '../../transcript';

/** The input cost of each call, sent in this order to a cold cache. Null if a price is unknown. */
export function inputCostsUsd(traffic: readonly Call[], engine: Engine): number[] | null {
  const stepper = new Stepper(engine, { isWhatIf: true });
  const unjudged = { link: null, comparedIndex: undefined };
  const costs = traffic.flatMap((call, index) => stepper.step(call, index, unjudged).cost?.input ?? []);
  return costs.length === traffic.length ? costs : null;
}

/** Less than this is the noise of adding fractions. */
export const LEAST_USD = 1e-9;
