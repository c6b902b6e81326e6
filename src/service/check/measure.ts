import { prepareTrafficInSteps } from '../../core/traffic/traffic';
import type { RenderOptions } from '../../core/replay/render';
import { replayInSteps } from '../../core/replay/replay';
import { groupBy } from '../../core/group-by';
import type { Policy } from '../../core/policies/spec';
import { type Layout, meetsMinimum, sectionTokens } from '../../core/providers/layout';
import { SECTIONS, type Section } from '../../core/providers/setting';
import { GrowingAnalysis } from '../../core/stepper/analyze';
import { type Cost, sumCosts, sumKnown, totalUsd } from '../../core/stepper/bill';
import { hasMadeUpUsage, withoutUsage } from '../../core/stepper/made-up-usage';
import { isAsWritten } from '../../core/stepper/scenario';
import type { Step } from '../../core/stepper/step';
import { pricedUsdOf } from '../../core/stepper/judge/waste';
import { assumptionsOf } from '../../core/stepper/totals';
import { cachedTokens, hitRate, NO_USAGE, sumUsage, type Usage } from '../../core/transcript';
import { countOf } from '../../core/wording';
import type { Work } from '../../core/work';
import type { LoadedTraffic, CacheGroup } from './load-traffic';
import { type Waste, wasteOf } from './waste';

/** One cause over all requests, shown at its dearest occurrence. */
export interface CauseTotal extends Waste {
  readonly requests: number;
  readonly path: string;
  readonly request: number;
}

export type Obstacle = 'no-breakpoint' | 'below-minimum';

export interface Measure {
  readonly files: readonly string[];
  readonly requests: number;
  readonly simulatedRequests: number;
  readonly rejectedRequests: number;
  readonly usage: Usage;
  readonly hitRate: number | null;
  /** With output, where it is recorded. Null if the price of any request is unknown. */
  readonly costUsd: number | null;
  readonly inputCostUsd: number | null;
  readonly wasteUsd: number | null;
  /** Those whose waste the log does not show, and what they paid for input that they did not read. */
  readonly unjudgedRequests: number;
  readonly unjudgedUsd: number;
  /** The dearest first. */
  readonly causes: readonly CauseTotal[];
  /** How many requests could cache nothing, by reason. */
  readonly uncachedRequests: Readonly<Record<Obstacle, number>>;
  /** Summed over the requests. */
  readonly sectionTokens: Readonly<Record<Section, number>>;
  readonly models: readonly string[];
  readonly notes: readonly string[];
}

export interface MeasureOptions extends RenderOptions {
  /** Replay the traffic under this policy. */
  readonly policy?: Policy;
  readonly ignoresUsage?: boolean;
}

interface Measured {
  readonly usage: Usage;
  readonly cost: Cost | null;
  readonly isSimulated: boolean;
  readonly isJudged: boolean;
  readonly model: string;
  readonly obstacle: Obstacle | undefined;
  readonly sections: Readonly<Record<Section, number>>;
  readonly waste: readonly CauseTotal[];
}

interface MeasuredPart {
  readonly requests: readonly Measured[];
  readonly sideCostUsd: number | null;
  readonly notes: readonly string[];
}

export function* measure(loaded: LoadedTraffic, options: MeasureOptions): Work<Measure> {
  const parts: MeasuredPart[] = [];
  for (const group of loaded.parts) parts.push(yield* measurePart(group, options));
  const requests = parts.flatMap((part) => part.requests);
  const usage = sumUsage(requests.map((request) => request.usage));
  const cost = sumCosts(requests.map((request) => request.cost));
  const sideCostUsd = sumKnown(parts.map((part) => part.sideCostUsd));
  const causes = totalsByCause(requests.flatMap(({ waste }) => waste));
  // A request that did cache something is not counted: a log may lack its markers, and some vendors need none.
  const countWith = (wanted: Obstacle): number =>
    requests.filter((each) => each.obstacle === wanted && cachedTokens(each.usage) === 0).length;
  const unjudged = requests.filter(({ isJudged }) => !isJudged);
  const { files, rejectedRequests } = loaded;
  const rejections = `The API rejected ${countOf(rejectedRequests, 'request')}, which no figure here includes. \`lint\` says why.`;
  return {
    files,
    requests: requests.length,
    simulatedRequests: requests.filter(({ isSimulated }) => isSimulated).length,
    rejectedRequests,
    usage,
    hitRate: hitRate(usage),
    costUsd: sumKnown([totalUsd(cost), sideCostUsd]),
    inputCostUsd: sumKnown([cost && cost.input, sideCostUsd]),
    wasteUsd: pricedUsdOf(causes),
    unjudgedRequests: unjudged.length,
    unjudgedUsd: unjudged.reduce((sum, each) => sum + (each.cost ? each.cost.input - each.cost.read : 0), 0),
    causes,
    uncachedRequests: { 'no-breakpoint': countWith('no-breakpoint'), 'below-minimum': countWith('below-minimum') },
    sectionTokens: Object.fromEntries(
      SECTIONS.map((section) => [section, requests.reduce((sum, { sections }) => sum + sections[section], 0)]),
    ) as Record<Section, number>,
    models: [...new Set(requests.map(({ model }) => model))].sort(),
    notes: [
      ...new Set([
        ...loaded.notes,
        ...parts.flatMap(({ notes }) => notes),
        ...(rejectedRequests > 0 ? [rejections] : []),
      ]),
    ],
  };
}

/** The dearest first. */
function totalsByCause(wastes: readonly CauseTotal[]): CauseTotal[] {
  return [...groupBy(wastes, ({ cause }) => cause).values()]
    .map((same) => ({
      ...same.reduce((dearest, other) => (other.tokens > dearest.tokens ? other : dearest)),
      requests: same.length,
      tokens: same.reduce((sum, { tokens }) => sum + tokens, 0),
      costUsd: pricedUsdOf(same),
    }))
    .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.tokens - a.tokens);
}

type RequestFigures = Pick<Measured, 'model' | 'sections' | 'obstacle'>;

function figuresOf(layout: Layout): RequestFigures {
  return { model: layout.model.name, sections: sectionTokens(layout), obstacle: obstacleIn(layout) };
}

function obstacleIn(layout: Layout): Obstacle | undefined {
  const last = layout.breakpoints.at(-1);
  if (!last) return 'no-breakpoint';
  return meetsMinimum(last, layout) ? undefined : 'below-minimum';
}

function* measurePart(group: CacheGroup, options: MeasureOptions): Work<MeasuredPart> {
  const { engine } = group;
  const asRecorded = yield* new GrowingAnalysis(engine).update(group.transcript);
  const isMadeUp = hasMadeUpUsage(group.transcript.calls, engine);
  const transcript =
    isMadeUp || options.ignoresUsage
      ? { ...group.transcript, calls: group.transcript.calls.map(withoutUsage) }
      : group.transcript;
  const notes = assumptionsOf(asRecorded);
  if (isMadeUp)
    notes.push('The recorded usage is far too small for these requests, as from a mock, so it was ignored.');
  const measuredOf = (step: Step, origin: CacheGroup['origins'][number] | undefined, waste: Waste[]): Measured => ({
    usage: step.usage ?? NO_USAGE,
    cost: step.cost,
    isSimulated: step.provenance !== 'recorded',
    isJudged: !step.waste.blindSpot,
    ...figuresOf(step.layout),
    waste: waste.map((each) => ({ ...each, path: '', request: step.index, requests: 1, ...origin })),
  });
  if (!options.policy) {
    const isSame = transcript === group.transcript && isAsWritten(options);
    const { steps } = isSame ? asRecorded : yield* new GrowingAnalysis(engine, options).update(transcript);
    const requests = steps.map((step) => measuredOf(step, group.origins[step.index], wasteOf(step)));
    return { requests, sideCostUsd: 0, notes };
  }
  const traffic = yield* prepareTrafficInSteps(transcript, new GrowingAnalysis(engine));
  const origins = group.origins;
  const sent: RequestFigures[] = [];
  const replayed = yield* replayInSteps(traffic, options.policy, options, (index, { layout }) => {
    sent[index] = figuresOf(layout);
  });
  const requests = replayed.steps.map((verdict, index) => {
    const step = traffic.analysis.steps[index] as Step;
    const { usage, cost } = verdict;
    return {
      ...measuredOf(step, origins[index], wasteOf(step, verdict)),
      ...sent[index],
      usage,
      cost,
      isSimulated: true,
    };
  });
  return { requests, sideCostUsd: replayed.sideCostUsd, notes: [...notes, ...replayed.notes] };
}
