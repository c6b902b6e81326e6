import { asRecorded } from '../../policies/as-recorded';
import { habitNoteOf } from '../../policies/habits';
import { commonTtlOf, isForNoneOf } from '../../policies/lifetime';
import type { PolicyStep } from '../../policies/policy';
import { fingerprintsOf, type Policy } from '../../policies/spec';
import { remembered } from '../../remembered';
import { createScenario } from '../../stepper/scenario';
import type { Traffic } from '../../traffic/traffic';
import { AS_WRITTEN, type Call, type Ttl } from '../../transcript';
import { hasNothingToPrevent } from '../prevented-misses';
import { keepsOwnTrimming } from '../render';
import type { ReplayOptions } from '../replay';

/** Equal for two policies that do the same to this traffic, however they are written. */
export function replayKeyOf(traffic: Traffic, policy: Policy, options: ReplayOptions): string {
  const { model, caching = AS_WRITTEN, clearing, ignoresUnlogged } = options;
  const calls = [...traffic.recorded, ...(traffic.analysis.transcript.earlier ?? [])];
  const isOnRecorded = keepsOwnTrimming(traffic, policy, options);
  // A source only says which history the other steps start from.
  const isIdle = (step: PolicyStep): boolean => step.definition.kind === 'source' || isForNoneOf(step, calls);
  let steps = policy.steps.filter((step) => isScoped(policy) || !isIdle(step));
  let { ttl } = caching;
  if (isOnRecorded && model === undefined && caching.mode === 'as-written' && !isScoped(policy)) {
    // One lifetime for all calls is the same from a step as from the scenario, and is nothing if they have it already.
    const stepTtls = steps.map((step) => commonTtlOf(step, calls));
    if (!stepTtls.includes(undefined)) {
      steps = [];
      ttl ??= stepTtls.at(-1);
      if (ttl && allHaveLifetime(traffic, calls, ttl)) ttl = undefined;
    }
  }
  return JSON.stringify([
    isOnRecorded,
    steps.map(({ definition, values }) => [definition.name, values]),
    [model, caching.mode, ttl, clearing, ignoresUnlogged],
  ]);
}

/** Takes out the opening habits that have no miss to prevent. All that they would add to a replay is their notes. */
export function withoutIdleHabits({ analysis }: Traffic, policy: Policy): { rest: Policy; notes: string[] } {
  const [source, ...others] = policy.steps;
  if (source?.definition !== asRecorded || isScoped(policy)) return { rest: policy, notes: [] };
  const firstBusy = others.findIndex(({ definition }) => !hasNothingToPrevent(definition, analysis.steps));
  const idle = others.splice(0, firstBusy < 0 ? others.length : firstBusy);
  return {
    rest: { ...policy, steps: [source, ...others] },
    notes: idle.map(({ definition }) => habitNoteOf(definition.name)),
  };
}

function isScoped({ steps }: Policy): boolean {
  return steps.some((step) => fingerprintsOf(step).length > 0);
}

/** Finding out takes a pass over every message, and a comparison asks several times. */
const lifetimesHeld = new WeakMap<Traffic, Map<Ttl, boolean>>();

function allHaveLifetime(traffic: Traffic, calls: readonly Call[], ttl: Ttl): boolean {
  return remembered(
    remembered(lifetimesHeld, traffic, () => new Map<Ttl, boolean>()),
    ttl,
    () => {
      const retime = createScenario({ caching: { mode: 'as-written', ttl } }, traffic.engine.catalogue);
      return calls.every((call) => retime(call) === call);
    },
  );
}
