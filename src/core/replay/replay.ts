import type { Engine } from '../engine';
import type { UnloggedEvent } from '../traffic/unlogged-events';
import { groupBy } from '../group-by';
import type { SideCall } from '../policies/policy';
import type { Policy } from '../policies/spec';
import { BEST_CASE_REPLAY_TEXT } from '../providers/best-case';
import { type Breakpoint, historyTokens, type Layout, meetsMinimum } from '../providers/layout';
import { isBestCase } from '../providers/registry';
import { type Cost, costOf, sumCosts, sumKnown, termsOf } from '../stepper/bill';
import { hasExpired, type MissSummary, summaryOfMiss } from '../stepper/judge/miss';
import { type Provenance, weakestProvenance } from '../stepper/provenance';
import { contextWindowOf, expiryOf, type Step } from '../stepper/step';
import { Stepper } from '../stepper/stepper';
import type { UncachedRepeat } from '../stepper/judge/uncached-repeat';
import { NO_WASTE, type Verdict, type Waste, wasteFrom } from '../stepper/judge/waste';
import { type Call, NO_USAGE, sumUsage, type Usage } from '../transcript';
import { countOf, formatCount } from '../wording';
import { finish, type Work } from '../work';
import { adjustReadUnder } from './prevented-misses';
import { prepareTraffic, type Traffic } from '../traffic/traffic';
import {
  createCallRenderer,
  keepsOwnTrimming,
  type RenderedCall,
  type RenderedRequest,
  type RenderOptions,
} from './render';
import { type BilledSideCall, billSideCall, sentAgainBy, warmSummaryCallOf } from './side-calls';

export interface ReplayOptions extends RenderOptions {
  /** Leave out what happened outside the log, to see how much it matters. */
  readonly ignoresUnlogged?: boolean;
}

/** One request under a policy: only its numbers, since keeping every rendered request would take N² space. */
export interface ReplayStep {
  readonly usage: Usage;
  readonly cost: Cost | null;
  readonly totalTokens: number;
  /** The rest of the total is fixed overhead: tools and system. */
  readonly historyTokens: number;
  readonly provenance: Provenance;
  readonly isOverContextWindow: boolean;
  readonly hasBreakpointBelowMinimum: boolean;
  /** When the entry at its last breakpoint lapses; null if there is none, or no time. */
  readonly expiresAtMs: number | null;
  readonly miss: ReplayMiss | undefined;
  readonly uncachedRepeat: UncachedRepeat | undefined;
  readonly waste: Waste;
}

/** Whether a request is too large for its model, or marks too little. */
export type SizeFaults = Pick<ReplayStep, 'isOverContextWindow' | 'hasBreakpointBelowMinimum'>;

export function sizeFaultsOf(step: Step): SizeFaults {
  const { layout } = step;
  return {
    isOverContextWindow: layout.totalTokens > (contextWindowOf(step) ?? Infinity),
    hasBreakpointBelowMinimum: layout.breakpoints.some((breakpoint) => !meetsMinimum(breakpoint, layout)),
  };
}

export interface ReplayMiss extends MissSummary {
  /** The policy's own edit broke the cache. */
  readonly isFromPolicy: boolean;
}

/** Replies are held fixed: they are the recorded ones under every policy, and their output is not priced. */
export interface Replay {
  readonly policy: Policy;
  readonly options: ReplayOptions;
  /** By request index. */
  readonly steps: readonly ReplayStep[];
  readonly calls: readonly BilledSideCall[];
  /** Of the requests, without side calls. */
  readonly usage: Usage;
  readonly cost: Cost | null;
  readonly sideCostUsd: number | null;
  /** Input and side calls together. */
  readonly costUsd: number | null;
  /** What the calls that have a price cost; undefined if all of them have one, or none has. */
  readonly leastCostUsd?: number;
  readonly unpricedCalls: number;
  /** How many requests the guard sent as they came. They are priced so. */
  readonly refusedRequests: number;
  readonly peakTokens: number;
  readonly provenance: Provenance;
  readonly notes: readonly string[];
}

/** Sees each rendered request in turn. */
export type Observe = (index: number, rendered: RenderedRequest) => void;

export function replay(traffic: Traffic, policy: Policy, options: ReplayOptions = {}, observe?: Observe): Replay {
  return finish(replayInSteps(traffic, policy, options, observe));
}

export function* replayInSteps(
  traffic: Traffic,
  policy: Policy,
  options: ReplayOptions = {},
  observe?: Observe,
): Work<Replay> {
  const { engine, analysis, order, unlogged, lastNeeded } = traffic;
  const render = createCallRenderer(traffic, policy, options);
  const isOnRecorded = keepsOwnTrimming(traffic, policy, options);
  const replayer = new Replayer(engine, policy, options, traffic.projectedFrom !== undefined);
  replayer.warm(renderEarlier(traffic, policy, options));
  for (const [done, index] of order.entries()) {
    const rendered = render(index);
    const recorded = analysis.steps[index] as Step;
    const { layout } = replayer.step({ recorded, rendered, unlogged: unlogged[index], isOnRecorded });
    observe?.(index, { original: rendered.original, call: rendered.call, draft: rendered.draft, layout });
    for (const unneeded of lastNeeded.get(index) ?? []) replayer.forget(unneeded);
    yield (done + 1) / order.length;
  }
  return replayer.close(analysis.steps.length);
}

/** The end of the log before, as it would have been sent under the policy. Usage alone leaves nothing in a cache. */
function renderEarlier(
  { analysis: { transcript }, engine }: Traffic,
  policy: Policy,
  options: ReplayOptions,
): RenderedCall[] {
  const { earlier = [] } = transcript;
  if (earlier.every(({ known }) => known === 'usage')) return [];
  const before = prepareTraffic({ ...transcript, calls: earlier, earlier: undefined }, engine);
  const render = createCallRenderer(before, policy, options);
  return earlier.map((_, index) => render(index));
}

/** A call as it was sent, and what the policy makes of it. */
export interface ReplayedCall {
  readonly recorded: Step;
  readonly rendered: RenderedCall;
  readonly unlogged: UnloggedEvent | undefined;
  /** The policy was given the request as the client trimmed it. */
  readonly isOnRecorded: boolean;
}

/** Stands at the number of a call that is not replayed. */
const NOT_REPLAYED: ReplayStep = {
  usage: NO_USAGE,
  cost: sumCosts([]),
  totalTokens: 0,
  historyTokens: 0,
  provenance: 'recorded',
  isOverContextWindow: false,
  hasBreakpointBelowMinimum: false,
  expiresAtMs: null,
  miss: undefined,
  uncachedRepeat: undefined,
  waste: NO_WASTE,
};

/** A replay that is fed one call at a time, in the order in which they started. It keeps text until told to forget it. */
export class Replayer {
  private readonly stepper: Stepper;
  private readonly steps: ReplayStep[] = [];
  /** What each call read and wrote, whether or not it is counted here. */
  private readonly simulated: ReplayStep[] = [];
  private readonly isUntouched: boolean[] = [];
  private readonly sideKeys = new Set<string>();
  private readonly calls: BilledSideCall[] = [];
  private readonly sent: (Call | undefined)[] = [];
  private readonly notes = new Set<string>();
  private readonly refusals: string[] = [];
  private latestDependent?: { readonly call: Call; readonly calls: readonly SideCall[] };
  private requests = 0;

  constructor(
    private readonly engine: Engine,
    private readonly policy: Policy,
    private readonly options: ReplayOptions,
    private readonly isProjection = false,
  ) {
    this.stepper = new Stepper(engine, { isWhatIf: true, clearing: options.clearing });
  }

  /** Sends calls that another log pays for, with their side calls. */
  warm(earlier: readonly RenderedCall[]): void {
    this.stepper.warm(earlier.map(({ call }) => call));
    for (const { call, draft } of earlier) for (const side of draft.calls) this.sideKeys.add(sideKeyOf(call, side));
  }

  step(replayed: ReplayedCall): Step {
    const { engine, stepper, simulated, isUntouched, sent, notes } = this;
    const { recorded, rendered, unlogged } = replayed;
    const { index, link, comparedIndex, warmIndex } = recorded;
    const { draft, call } = rendered;
    const adjustRead = this.options.ignoresUnlogged
      ? undefined
      : adjustReadUnder(this.policy, recorded, unlogged, simulated);
    const parentIndex = link?.parentIndex ?? -1;
    const dueCalls = this.dueCallsOf(rendered);
    // These go out before the request, so they meet the cache first.
    const sideUsages = dueCalls.map((side) => {
      this.sideKeys.add(sideKeyOf(call, side));
      const warm = warmSummaryCallOf(side, sent[parentIndex], call, engine);
      return warm && stepper.simulate(warm);
    });
    sent[index] = call;
    const isLaidOut = call.request === recorded.layout.request && this.options.clearing === undefined;
    const layout = isLaidOut ? recorded.layout : undefined;
    const step = stepper.step(call, index, { link, comparedIndex, warmIndex, adjustRead, layout });
    isUntouched[index] = isSameToTheCache(step.layout, recorded.layout);
    const isAsRecorded = isUntouched[index] && isUntouched[step.comparedIndex ?? index] === true;
    const numbers = (simulated[index] = numbersOf(step, replayMissOf(step, replayed, isAsRecorded), this.isProjection));
    this.steps[index] = call.isCountedElsewhere ? { ...numbers, usage: NO_USAGE, cost: NOT_REPLAYED.cost } : numbers;
    if (call.isCountedElsewhere) return step;
    this.requests++;
    for (const [position, side] of dueCalls.entries()) {
      const sentAgain = sideUsages[position] ?? sentAgainBy(side.reads, step, simulated[parentIndex]);
      this.calls.push(billSideCall(side, index, call, sentAgain, engine));
    }
    if (draft.refusal) this.refusals.push(draft.refusal);
    for (const note of draft.notes) if (note !== draft.refusal) notes.add(note);
    if (isBestCase(step.layout.model)) notes.add(BEST_CASE_REPLAY_TEXT);
    return step;
  }

  /** The side calls that have not been made yet. Most requests depend on the very ones of the request before. */
  private dueCallsOf({ call, draft: { calls } }: RenderedCall): readonly SideCall[] {
    if (calls.length === 0) return calls;
    const made = this.latestDependent?.call.cache === call.cache ? this.latestDependent?.calls : undefined;
    this.latestDependent = { call, calls };
    return calls.filter((side) => !made?.includes(side) && !this.sideKeys.has(sideKeyOf(call, side)));
  }

  /** As far as the calls up to now show. */
  verdictOn(index: number): Verdict {
    return this.steps[index] ?? NOT_REPLAYED;
  }

  forget(index: number): void {
    this.stepper.forget(index);
    this.sent[index] = undefined;
  }

  /** `length` is the number of calls, with those that were not replayed. */
  close(length: number): Replay {
    const { policy, options, calls, notes, refusals } = this;
    this.steps.forEach((step, index) => (this.steps[index] = this.stepper.review(index, step)));
    for (const [refusal, same] of groupBy(refusals, (each) => each))
      notes.add(
        `The policy is not applied to ${formatCount(same.length)} of ${countOf(this.requests, 'request')}. ${refusal}`,
      );
    const steps = Array.from({ length }, (_, index) => this.steps[index] ?? NOT_REPLAYED);
    const cost = sumCosts(steps.map((step) => step.cost));
    const sideCostUsd = sumKnown(calls.map((call) => call.costUsd));
    const callsUsd = [...steps.map((step) => step.cost?.input ?? null), ...calls.map((call) => call.costUsd)];
    const knownUsd = callsUsd.reduce((sum: number, usd) => sum + (usd ?? 0), 0);
    const unpricedCalls = callsUsd.filter((usd) => usd === null).length;
    return {
      policy,
      options,
      steps,
      calls,
      usage: sumUsage(steps.map((step) => step.usage)),
      cost,
      sideCostUsd,
      costUsd: sumKnown([cost && cost.input, sideCostUsd]),
      leastCostUsd: unpricedCalls > 0 && knownUsd > 0 ? knownUsd : undefined,
      unpricedCalls,
      refusedRequests: refusals.length,
      peakTokens: steps.reduce((peak, step) => Math.max(peak, step.totalTokens), 0),
      provenance: weakestProvenance(steps),
      notes: [...new Set([...notes, ...calls.flatMap(({ overflow }) => overflow ?? [])])],
    };
  }
}

function sideKeyOf({ cache = 0 }: Call, { key }: { key: string }): string {
  return `${cache} ${key}`;
}

function numbersOf(step: Step, miss: ReplayMiss | undefined, isProjection: boolean): ReplayStep {
  const { layout, predicted, cost, provenance, uncachedRepeat } = step;
  const { totalTokens } = layout;
  const { isOverContextWindow, hasBreakpointBelowMinimum } = sizeFaultsOf(step);
  // No policy can be judged on a vendor whose cache is not known, so its calls stay as they were billed.
  const usage = predicted ?? step.recorded ?? { ...NO_USAGE, input: totalTokens };
  return {
    usage,
    cost: cost ?? costOf(step.model, usage, termsOf(step.call)),
    totalTokens,
    historyTokens: historyTokens(layout),
    provenance: isProjection ? 'estimated' : provenance,
    isOverContextWindow,
    hasBreakpointBelowMinimum,
    expiresAtMs: expiryOf(step),
    miss,
    uncachedRepeat,
    waste: miss || !step.miss ? step.waste : wasteFrom(undefined, uncachedRepeat, step.waste.blindSpot),
  };
}

function isSameToTheCache(one: Layout, other: Layout): boolean {
  const isSame = ({ slot, ttl }: Breakpoint, index: number): boolean =>
    slot.depth === other.breakpoints[index]?.slot.depth && ttl === other.breakpoints[index].ttl;
  return (
    one.last.key === other.last.key &&
    one.breakpoints.length === other.breakpoints.length &&
    one.breakpoints.every(isSame)
  );
}

/** Where a call and its parent are as they were sent, the recorded verdict stands: it had the bill as evidence. */
function replayMissOf(
  step: Step,
  { recorded, unlogged, isOnRecorded }: ReplayedCall,
  isAsRecorded: boolean,
): ReplayMiss | undefined {
  const { miss } = step;
  if (!miss || (isAsRecorded && !recorded.miss)) return undefined;
  const was = recorded.miss && hasExpired(recorded.miss) ? undefined : recorded.miss;
  const isClientTrim =
    was?.cause === 'compaction' || (was?.divergence?.before[0]?.section === 'messages' && !was.divergence.setting);
  // A policy that starts from the untrimmed history stands in for the client's own trimming.
  const isInherited = was ? !isClientTrim || isOnRecorded : unlogged?.kind === 'invalidation';
  const isFromPolicy = !isAsRecorded && !isInherited && !hasExpired(miss);
  return Object.assign(summaryOfMiss(miss), { isFromPolicy });
}
