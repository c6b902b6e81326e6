import type { Layout } from '../providers/layout';
import type { Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import { remembered } from '../remembered';
import { type BodyCall, type Call, conversationsOf, hasBody, type Link, promptTokens, type Usage } from '../transcript';
import type { Cost } from './bill';
import type { Miss } from './judge/miss';
import type { Provenance } from './provenance';
import type { UncachedRepeat } from './judge/uncached-repeat';
import type { Waste } from './judge/waste';

/** What the stepper makes of a call, whatever its log shows of it. */
export interface UsageStep {
  readonly index: number;
  /** As it was stepped: sized from usage, and under the scenario. */
  readonly call: Call;
  readonly model: Model;
  readonly link: Link | null;
  readonly recorded: Usage | null;
  /** The recorded usage if there is one and it describes this call; under a scenario it does not. */
  readonly usage: Usage | null;
  readonly provenance: Provenance;
  readonly cost: Cost | null;
  /** The earlier call that it was judged against: its parent, or without one the most alike of the recent calls. */
  readonly comparedIndex: number | undefined;
  /** A call since its parent that kept warm what a change kept this one from reading. */
  readonly warmIndex?: number;
  readonly miss: Miss | undefined;
  readonly uncachedRepeat: UncachedRepeat | undefined;
  readonly waste: Waste;
}

/** A call of which the log shows at least the messages. */
export interface Step extends UsageStep {
  readonly layout: Layout;
  /** Our count and simulation. Null where the vendor's cache rules are not known. */
  readonly predicted: Usage | null;
}

export interface BodyStep extends Step {
  readonly call: BodyCall;
}

export function isBodyStep(step: Step): step is BodyStep {
  return hasBody(step.call);
}

/** The size that views show for a request: by its usage, or without any by our count. */
export function promptTokensOf({ usage, layout }: Step): number {
  return usage ? promptTokens(usage) : layout.totalTokens;
}

/** When the entry at the last breakpoint lapses, unless it is read again; null if there is none, or no time. */
export function expiryOf({ layout, model, call: { timeMs } }: Step): number | null {
  const ttl = layout.breakpoints.at(-1)?.ttl;
  return ttl && timeMs !== null ? timeMs + providerOf(model).lifetimeSeconds[ttl] * 1000 : null;
}

export function contextWindowOf({ call, model }: Pick<UsageStep, 'call' | 'model'>): number | null {
  return providerOf(model).contextWindowOf(call.request, model);
}

/** Whether all that it reads is an entry that the server is only assumed to make, after the opening instructions. */
export function readsUnmarkedOpening({ layout: { breakpoints }, model, predicted }: Step): boolean {
  const opening = breakpoints.find(({ implicit }) => implicit === 'opening');
  return (
    providerOf(model).markers !== undefined && opening !== undefined && predicted?.cacheRead === opening.slot.endTokens
  );
}

const conversationsBySteps = new WeakMap<readonly Step[], readonly (readonly number[])[]>();

/** As `conversationsOf` gives them. Many views ask for those of one analysis. */
export function conversationsIn(steps: readonly Step[]): readonly (readonly number[])[] {
  return remembered(conversationsBySteps, steps, () =>
    conversationsOf(
      steps.map(({ call }) => call),
      steps.map(({ link }) => link),
    ),
  );
}
