import { sumUsage, type Usage } from '../transcript';
import type { Analysis } from './analyze';
import { type Cost, sumCosts } from './bill';
import type { MissSummary } from './miss';
import { type Provenance, weakestProvenance } from './provenance';
import type { UsageStep } from './step';
import type { UncachedRepeat } from './uncached-repeat';

export interface Totals {
  readonly usage: Usage;
  /** Null if the price of any call is unknown. */
  readonly cost: Cost | null;
  /** Of the calls whose price is known. */
  readonly knownCost: Cost;
  readonly wasteUsd: number;
  readonly provenance: Provenance;
}

export function totalsOf(steps: readonly UsageStep[]): Totals {
  const priced = steps.flatMap(({ cost }) => cost ?? []);
  const knownCost = sumCosts(priced) as Cost;
  return {
    usage: sumUsage(steps.flatMap(({ usage }) => usage ?? [])),
    cost: priced.length === steps.length ? knownCost : null,
    knownCost,
    wasteUsd: steps.reduce((sum, step) => sum + wasteUsdOf(step), 0),
    provenance: weakestProvenance(steps),
  };
}

/** Misses, and what was sent again with no caching. A compaction is meant to cost a miss, so it is none. */
export function wasteUsdOf({ miss, uncachedRepeat }: { miss?: MissSummary; uncachedRepeat?: UncachedRepeat }): number {
  return (miss?.cause === 'compaction' ? 0 : (miss?.costUsd ?? 0)) + (uncachedRepeat?.costUsd ?? 0);
}

/** What was assumed for lack of facts, as sentences for the user. */
export function assumptionsOf({ steps, transcript }: Analysis): string[] {
  const ofModels = new Set(steps.flatMap(({ model }) => model.assumption ?? []));
  return transcript.caveat ? [...ofModels, transcript.caveat] : [...ofModels];
}
