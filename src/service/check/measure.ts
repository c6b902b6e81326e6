import { prepareRecordingInSteps } from '../../core/experiments/replay/recording';
import type { RenderOptions } from '../../core/experiments/replay/render';
import { replayInSteps } from '../../core/experiments/replay/replay';
import { groupBy } from '../../core/group-by';
import type { Policy } from '../../core/policies/spec';
import { type Layout, meetsMinimum, sectionTokens } from '../../core/providers/layout';
import { SECTIONS, type Section } from '../../core/providers/setting';
import { GrowingAnalysis } from '../../core/traffic/analyze';
import { type Cost, sumCosts, sumKnown, totalUsd } from '../../core/traffic/bill';
import { hasMadeUpUsage, withoutUsage } from '../../core/traffic/made-up-usage';
import { isAsWritten } from '../../core/traffic/scenario';
import type { Step } from '../../core/traffic/step';
import { assumptionsOf } from '../../core/traffic/totals';
import { cachedTokens, hitRate, NO_USAGE, sumUsage, type Usage } from '../../core/transcript';
import { countOf } from '../../core/wording';
import type { Work } from '../../core/work';
import type { LoadedTraffic, Traffic } from './load-traffic';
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
  for (const traffic of loaded.parts) parts.push(yield* measurePart(traffic, options));
  const requests = parts.flatMap((part) => part.requests);
  const usage = sumUsage(requests.map((request) => request.usage));
  const cost = sumCosts(requests.map((request) => request.cost));
  const sideCostUsd = sumKnown(parts.map((part) => part.sideCostUsd));
  const causes = totalsByCause(requests.flatMap(({ waste }) => waste));
  // A request that did cache something is not counted: a log may lack its markers, and some vendors need none.
  const countWith = (wanted: Obstacle): number =>
    requests.filter((each) => each.obstacle === wanted && cachedTokens(each.usage) === 0).length;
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
    wasteUsd: sumKnown(causes.map(({ costUsd }) => costUsd)),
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
      costUsd: sumKnown(same.map(({ costUsd }) => costUsd)),
    }))
    .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.tokens - a.tokens);
}

type Shape = Pick<Measured, 'model' | 'sections' | 'obstacle'>;

function shapeOf(layout: Layout): Shape {
  return { model: layout.model.name, sections: sectionTokens(layout), obstacle: obstacleIn(layout) };
}

function obstacleIn(layout: Layout): Obstacle | undefined {
  const last = layout.breakpoints.at(-1);
  if (!last) return 'no-breakpoint';
  return meetsMinimum(last, layout) ? undefined : 'below-minimum';
}

function* measurePart(traffic: Traffic, options: MeasureOptions): Work<MeasuredPart> {
  const { engine } = traffic;
  const asRecorded = yield* new GrowingAnalysis(engine).update(traffic.transcript);
  const isMadeUp = hasMadeUpUsage(asRecorded);
  const transcript =
    isMadeUp || options.ignoresUsage
      ? { ...traffic.transcript, calls: traffic.transcript.calls.map(withoutUsage) }
      : traffic.transcript;
  const notes = assumptionsOf(asRecorded);
  if (isMadeUp)
    notes.push('The recorded usage is far too small for these requests, as from a mock, so it was ignored.');
  const measuredOf = (step: Step, origin: Traffic['origins'][number] | undefined, waste: Waste[]): Measured => ({
    usage: step.usage ?? NO_USAGE,
    cost: step.cost,
    isSimulated: step.provenance !== 'recorded',
    ...shapeOf(step.layout),
    waste: waste.map((each) => ({ ...each, path: '', request: step.index, requests: 1, ...origin })),
  });
  if (!options.policy) {
    const isSame = transcript === traffic.transcript && isAsWritten(options);
    const { steps } = isSame ? asRecorded : yield* new GrowingAnalysis(engine, options).update(transcript);
    const requests = steps.map((step) =>
      measuredOf(step, traffic.origins[step.index], wasteOf(step, transcript.format)),
    );
    return { requests, sideCostUsd: 0, notes };
  }
  const recording = yield* prepareRecordingInSteps(transcript, new GrowingAnalysis(engine));
  const origins = traffic.origins.filter((_, index) => !transcript.calls[index]?.isNested);
  const sent: Shape[] = [];
  const replayed = yield* replayInSteps(recording, options.policy, options, (index, { layout }) => {
    sent[index] = shapeOf(layout);
  });
  const requests = replayed.steps.map((verdict, index) => {
    const step = recording.analysis.steps[index] as Step;
    const { usage, cost } = verdict;
    return {
      ...measuredOf(step, origins[index], wasteOf(step, transcript.format, verdict)),
      ...sent[index],
      usage,
      cost,
      isSimulated: true,
    };
  });
  return { requests, sideCostUsd: replayed.sideCostUsd, notes: [...notes, ...replayed.notes] };
}
