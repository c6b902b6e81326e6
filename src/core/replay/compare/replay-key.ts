import { isForNoneOf } from '../../policies/lifetime';
import { fingerprintsOf, type Policy, type PolicyStep } from '../../policies/spec';
import type { Traffic } from '../../traffic/traffic';
import { AS_WRITTEN } from '../../transcript';
import { keepsOwnTrimming } from '../render';
import type { ReplayOptions } from '../replay';

/** Equal for two policies that do the same to this traffic, however they are written. */
export function replayKeyOf(traffic: Traffic, policy: Policy, options: ReplayOptions): string {
  const { model, caching = AS_WRITTEN, clearing, ignoresUnlogged } = options;
  const calls = [...traffic.recorded, ...(traffic.analysis.transcript.earlier ?? [])];
  const isScoped = policy.steps.some((step) => fingerprintsOf(step).length > 0);
  // A source only says which history the other steps start from.
  const isIdle = (step: PolicyStep): boolean => step.definition.kind === 'source' || isForNoneOf(step, calls);
  const steps = policy.steps.filter((step) => isScoped || !isIdle(step));
  return JSON.stringify([
    keepsOwnTrimming(traffic, policy, options),
    steps.map(({ definition, values }) => [definition.name, values]),
    [model, caching.mode, caching.ttl, clearing, ignoresUnlogged],
  ]);
}
