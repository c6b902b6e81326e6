import { leastKeptShare, probeCountOf, type ProbeResult } from '../replay/recall/recall';
import type { Trial } from './trials';

export interface Requirements {
  /** The least share of probes that a trim must keep in each conversation, from 0 to 1. Giving one allows trims. */
  readonly recallFloor?: number;
  /** The largest prompt allowed. The model's own context window always applies. */
  readonly contextLimitTokens?: number;
  /** Take summarised evidence as kept, though offline nobody knows. */
  readonly trustsSummaries?: boolean;
  /** Allow no step that drops content or changes the model. */
  readonly isLossless?: boolean;
  /** Let the operator's text move into a user's turn. */
  readonly allowsRoleChange?: boolean;
}

/** Why a trial may not be recommended. */
export type Obstacle =
  | 'unpriced'
  | 'out-of-reach'
  | 'too-large'
  | 'not-lossless'
  | 'not-asked'
  | 'no-probes'
  | 'under-floor'
  | 'loses-own-probe';

const FLOOR_WITH_OWN_PROBES = 0.9;

/** Undefined if no content may be dropped. Derived probes are only ids and paths, so they alone never allow it. */
export function floorOf({ recallFloor, isLossless }: Requirements, { score: { recall } }: Trial): number | undefined {
  if (isLossless) return undefined;
  return recallFloor ?? (recall && probeCountOf(recall.own) > 0 ? FLOOR_WITH_OWN_PROBES : undefined);
}

export function obstacleOf(trial: Trial, baseline: Trial, requirements: Requirements): Obstacle | undefined {
  const { trustsSummaries, isLossless } = requirements;
  const { recall, unpricedCalls } = trial.score;
  if (unpricedCalls > baseline.score.unpricedCalls) return 'unpriced';
  if (trial.steps.some(({ isOutOfReach }) => isOutOfReach)) return 'out-of-reach';
  if (!trial.fits) return 'too-large';
  if (isLossless && trial.steps.some(({ dropsContent, changesModel }) => dropsContent || changesModel))
    return 'not-lossless';
  // A repair forgets nothing that is remembered now, whatever the probes say.
  if (!trial.steps.some(({ dropsContent }) => dropsContent)) return undefined;
  const floor = floorOf(requirements, baseline);
  if (floor === undefined) return 'not-asked';
  if (floor === 0) return undefined;
  if (!recall) return 'no-probes';
  // Before the floor, since lowering that would not help.
  if (forgottenBy(trial, baseline, requirements).some(({ probe }) => !probe.isDerived)) return 'loses-own-probe';
  return leastKeptShare(recall, trustsSummaries) < floor ? 'under-floor' : undefined;
}

export function isKept({ state }: ProbeResult, { trustsSummaries }: Requirements): boolean {
  return state === 'kept' || (state === 'summarised' && trustsSummaries === true);
}

/** The probes whose evidence the other trial keeps and this one does not. */
export function forgottenBy(trial: Trial, other: Trial, requirements: Requirements): ProbeResult[] {
  return (trial.score.recall?.results ?? []).filter((result, index) => {
    const before = other.score.recall?.results[index];
    return before !== undefined && isKept(before, requirements) && !isKept(result, requirements);
  });
}
