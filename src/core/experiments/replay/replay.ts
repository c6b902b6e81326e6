import type { Draft, PolicyInputs } from '../../policies/policy';
import { createPolicyRun } from '../../policies/run';
import { type Policy, startsFromRecorded } from '../../policies/spec';
import { CacheSimulator, expiryOf, meetsMinimum } from '../../providers/anthropic/cache';
import type { ClearingCadence } from '../../providers/anthropic/context-edits';
import { createLayOut, historyTokens, type Layout } from '../../providers/layout';
import { type Cost, costOf, rereadCostUsd, sumCosts, termsOf } from '../../traffic/bill';
import type { MissCause } from '../../traffic/miss-cause';
import { createRetargeting, type Scenario } from '../../traffic/prepare';
import { type Provenance, provenanceOf, weakestProvenance } from '../../traffic/provenance';
import { AS_WRITTEN, cachedTokens, createCaching, type Request, sumUsage, type Usage } from '../../transcript';
import type { Recording } from './recording';
import { type BilledSideCall, billSideCall, type Resent } from './side-calls';

export interface ReplayOptions extends Scenario, PolicyInputs {
  /** Leave out what happened outside the log, to see how much it matters. */
  readonly ignoresOutside?: boolean;
  readonly clearing?: ClearingCadence;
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
  readonly miss?: ReplayMiss;
}

export interface ReplayMiss {
  /** `policy` if the policy's own edit broke the cache. */
  readonly cause: MissCause | 'policy';
  readonly missedTokens: number;
  readonly costUsd: number | null;
}

export interface RenderedRequest {
  /** What the policy was given. */
  readonly original: Request;
  /** `layout.request` is what would be sent. */
  readonly layout: Layout;
  readonly draft: Draft;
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
  readonly peakTokens: number;
  readonly provenance: Provenance;
  readonly notes: readonly string[];
}

/** Renders requests by index. Rendering them in order costs only what changes from one to the next. */
export function createRenderer(
  recording: Recording,
  policy: Policy,
  options: ReplayOptions = {},
): (index: number) => RenderedRequest {
  const requests = startsFromRecorded(policy) ? recording.recorded : recording.untrimmed;
  const retarget = createRetargeting(options.model);
  const run = createPolicyRun(policy, recording.engine, options);
  const mark = createCaching(options.caching ?? AS_WRITTEN);
  const layOut = createLayOut(recording.engine, options.clearing);
  return (index) => {
    const original = requests[index];
    if (!original)
      throw new RangeError(`There is no request ${index}: they are numbered from 0 to ${requests.length - 1}.`);
    const draft = run(retarget(original));
    return { original, draft, layout: layOut(mark(draft.request)) };
  };
}

/** `observe` sees each rendered request in turn. */
export function replay(
  recording: Recording,
  policy: Policy,
  options: ReplayOptions = {},
  observe?: (index: number, rendered: RenderedRequest) => void,
): Replay {
  const { engine, analysis, outside } = recording;
  const render = createRenderer(recording, policy, options);
  const simulator = new CacheSimulator();
  const steps: ReplayStep[] = [];
  const calls = new Map<string, BilledSideCall>();
  const notes = new Set<string>();
  for (const index of recording.order) {
    const rendered = render(index);
    observe?.(index, rendered);
    const { layout, draft } = rendered;
    const outcome = simulator.send(layout, options.ignoresOutside ? undefined : outside[index]?.adjustRead);
    const previous = steps[analysis.requests[index]?.link?.previousIndex ?? -1];
    const { model, request, totalTokens } = layout;
    steps[index] = {
      usage: outcome.usage,
      cost: costOf(model, outcome.usage, termsOf(request)),
      totalTokens,
      historyTokens: historyTokens(layout),
      provenance: recording.projectedFrom === undefined ? provenanceOf(layout, engine) : 'estimated',
      isOverContextWindow: totalTokens > (model.contextWindowTokens ?? Infinity),
      hasBreakpointBelowMinimum: layout.breakpoints.some((breakpoint) => !meetsMinimum(breakpoint, layout)),
      expiresAtMs: expiryOf(layout),
      miss: previous && missOf(previous, layout, outcome.usage, recordedCause(recording, index, policy)),
    };
    for (const call of draft.calls.filter(({ key }) => !calls.has(key))) {
      calls.set(call.key, billSideCall(call, index, request, resentBy(call.reads, layout, previous), engine));
    }
    for (const note of draft.notes) notes.add(note);
  }
  const cost = sumCosts(steps.map((step) => step.cost));
  const sideCostUsd = sumKnown([...calls.values()].map((call) => call.costUsd));
  return {
    policy,
    options,
    steps,
    calls: [...calls.values()],
    usage: sumUsage(steps.map((step) => step.usage)),
    cost,
    sideCostUsd,
    costUsd: sumKnown([cost && cost.input, sideCostUsd]),
    peakTokens: steps.reduce((peak, step) => Math.max(peak, step.totalTokens), 0),
    provenance: weakestProvenance(steps),
    notes: [...notes],
  };
}

export function sumKnown(amounts: readonly (number | null)[]): number | null {
  return amounts.reduce<number | null>((sum, amount) => (sum === null || amount === null ? null : sum + amount), 0);
}

/** The cause of a recorded miss, if it is one that the policy inherits. Expiry is worked out anew. */
function recordedCause({ analysis, outside }: Recording, index: number, policy: Policy): MissCause | undefined {
  const miss = analysis.requests[index]?.miss;
  if (!miss || miss.cause === 'ttl-expired') return outside[index]?.kind === 'invalidation' ? 'unexplained' : undefined;
  const isClientTrim =
    miss.cause === 'compaction' || (miss.divergence?.before[0]?.section === 'messages' && !miss.divergence.setting);
  return isClientTrim && !startsFromRecorded(policy) ? undefined : miss.cause;
}

function hasLapsed({ expiresAtMs }: ReplayStep, { request }: Layout): boolean {
  return (request.timeMs ?? 0) > (expiresAtMs ?? Infinity);
}

function missOf(previous: ReplayStep, layout: Layout, usage: Usage, inherited?: MissCause): ReplayMiss | undefined {
  const missedTokens =
    Math.min(cachedTokens(previous.usage), cachedTokens(usage) || layout.totalTokens) - usage.cacheRead;
  if (missedTokens <= 0) return undefined;
  return {
    cause: hasLapsed(previous, layout) ? 'ttl-expired' : (inherited ?? 'policy'),
    missedTokens,
    costUsd: rereadCostUsd(layout.model, usage, missedTokens, termsOf(layout.request)),
  };
}

function resentBy(reads: BilledSideCall['call']['reads'], layout: Layout, previous?: ReplayStep): Resent {
  if (reads === 'nothing') return { tokens: 0, cachedTokens: 0 };
  if (reads === 'head') {
    const stored = layout.breakpoints.findLast(
      (breakpoint) => breakpoint.slot.section !== 'messages' && meetsMinimum(breakpoint, layout),
    );
    return { tokens: layout.head.endTokens, cachedTokens: stored?.slot.endTokens ?? 0 };
  }
  const isWarm = previous !== undefined && !hasLapsed(previous, layout);
  return {
    tokens: previous?.totalTokens ?? layout.totalTokens,
    cachedTokens: isWarm ? cachedTokens(previous.usage) : 0,
  };
}
