import type { Observed } from '../../core/baseline/observed';
import type { Profiler } from '../../core/baseline/profiler';
import { groupBy } from '../../core/group-by';
import type { Policy } from '../../core/policies/spec';
import { type Layout, meetsMinimum, sectionTokens } from '../../core/providers/layout';
import { SECTIONS, type Section } from '../../core/providers/setting';
import type { RenderOptions } from '../../core/replay/render';
import { StreamedReplay } from '../../core/replay/streamed-replay';
import { type Cost, sumCosts, sumKnown, totalUsd } from '../../core/stepper/bill';
import { remedyOfWaste, summaryOfMiss } from '../../core/stepper/judge/miss';
import { WASTE_CAUSES } from '../../core/stepper/judge/miss-cause';
import { isWaste, pricedUsdOf, type Verdict } from '../../core/stepper/judge/waste';
import type { Provenance } from '../../core/stepper/provenance';
import type { Step } from '../../core/stepper/step';
import { countingNotesOf, talliesOf, type Tally } from '../../core/stepper/tally';
import { assumptionsOfPiece, kindOfAssumptions } from '../../core/stepper/totals';
import { withoutUsage } from '../../core/stepper/made-up-usage';
import { StreamStepper } from '../../core/traffic/stream';
import {
  cachedTokens,
  type Call,
  type Client,
  hitRate,
  NO_USAGE,
  type Origin,
  sumUsage,
  type Usage,
} from '../../core/transcript';
import { isUsageOnly, USAGE_ONLY_TEXT } from '../../core/transcript/known';
import { countOf } from '../../core/wording';
import { findLogs } from '../files/find-files';
import { arrivalsOf } from '../traffic/collect';
import { type CacheFeed, TrafficSource } from '../traffic/traffic-source';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';
import { type Waste, wasteOf } from './waste';
import { createToolSurvey } from '../../core/replay/tool-survey';
import type { Log } from '../../core/traffic/log';

/** One cause over all requests, shown at its dearest occurrence. */
export interface CauseTotal extends Waste {
  readonly requests: number;
  readonly path: string;
  readonly request: number;
}

export type Obstacle = 'no-breakpoint' | 'below-minimum' | 'too-small';

export interface Measure {
  readonly files: readonly string[];
  readonly requests: number;
  readonly simulatedRequests: number;
  /** Those for which the log has no output, so that their cost is of input alone. */
  readonly requestsWithoutOutput: number;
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
  readonly lacksOutput: boolean;
  readonly isJudged: boolean;
  readonly model: string;
  readonly obstacle: Obstacle | undefined;
  readonly sections: Readonly<Record<Section, number>>;
  readonly waste: readonly CauseTotal[];
}

interface MeasuredPart {
  readonly requests: readonly Measured[];
  readonly rejectedRequests: number;
  readonly sideCostUsd: number | null;
  readonly tallies: readonly Tally[];
  readonly notes: readonly string[];
}

/** A gate that passed over a file would pass for the wrong reason, so any trouble with one is thrown. */
export async function openChecked(
  workspace: Workspace,
  paths: readonly string[],
  watch: Watch,
): Promise<TrafficSource> {
  const { found, unreadableFolders } = await findLogs(workspace, paths, watch);
  if (unreadableFolders[0]) throw unreadableFolders[0];
  return TrafficSource.open(workspace, found, { readsPrompts: true }, partOf(watch, 0, 10));
}

/** Streams the traffic, keeping only figures. `wastes` has each cause of each request. */
export async function measure(
  source: TrafficSource,
  options: MeasureOptions,
  watch: Watch,
  profiler?: Profiler,
): Promise<{ measured: Measure; wastes: CauseTotal[] }> {
  const parts: MeasuredPart[] = [];
  const surveyed = await surveyTools(source, options.policy, watch);
  for await (const feed of source.read(watch))
    if (feed.whole?.kind !== 'prompt')
      parts.push(await measureCache(feed, { ...options, calls: surveyed.get(feed.logs[0]) }, profiler));
  if (source.unreadable[0]) throw source.unreadable[0];
  const logs = source.logs.filter(({ head }) => head.kind !== 'prompt');
  const requests = parts.flatMap((part) => part.requests);
  const usage = sumUsage(requests.map((request) => request.usage));
  const cost = sumCosts(requests.map((request) => request.cost));
  const sideCostUsd = sumKnown(parts.map((part) => part.sideCostUsd));
  const wastes = requests.flatMap(({ waste }) => waste);
  const causes = totalsByCause(wastes);
  // A request that did cache something is not counted: a log may lack its markers, and some vendors need none.
  const countWith = (wanted: Obstacle): number =>
    requests.filter((each) => each.obstacle === wanted && cachedTokens(each.usage) === 0).length;
  const unjudged = requests.filter(({ isJudged }) => !isJudged);
  const rejectedRequests = parts.reduce((sum, part) => sum + part.rejectedRequests, 0);
  const rejections = `The API rejected ${countOf(rejectedRequests, 'request')}, which no figure here includes. \`lint\` says why.`;
  const measured: Measure = {
    files: logs.map(({ file }) => file),
    requests: requests.length,
    simulatedRequests: requests.filter(({ isSimulated }) => isSimulated).length,
    requestsWithoutOutput: requests.filter((each) => each.lacksOutput).length,
    rejectedRequests,
    usage,
    hitRate: hitRate(usage),
    costUsd: sumKnown([totalUsd(cost), sideCostUsd]),
    inputCostUsd: sumKnown([cost && cost.input, sideCostUsd]),
    wasteUsd: pricedUsdOf(causes),
    unjudgedRequests: unjudged.length,
    unjudgedUsd: unjudged.reduce((sum, each) => sum + (each.cost ? each.cost.input - each.cost.read : 0), 0),
    causes,
    uncachedRequests: {
      'no-breakpoint': countWith('no-breakpoint'),
      'below-minimum': countWith('below-minimum'),
      'too-small': countWith('too-small'),
    },
    sectionTokens: Object.fromEntries(
      SECTIONS.map((section) => [section, requests.reduce((sum, { sections }) => sum + sections[section], 0)]),
    ) as Record<Section, number>,
    models: [...new Set(requests.map(({ model }) => model))].sort(),
    notes: [
      ...new Set([
        ...logs.flatMap(({ file, head: { problems } }) =>
          problems.length > 0 ? `${countOf(problems.length, 'record')} of ${file} could not be read.` : [],
        ),
        ...parts.flatMap(({ notes }) => notes),
        ...countingNotesOf(parts.flatMap(({ tallies }) => tallies)),
        ...(rejectedRequests > 0 ? [rejections] : []),
      ]),
    ],
  };
  return { measured, wastes };
}

/** By the first log of each cache. */
async function surveyTools(
  source: TrafficSource,
  policy: Policy | undefined,
  { signal }: Watch,
): Promise<Map<Log, Call[]>> {
  const surveyed = new Map<Log, Call[]>();
  if (!policy || !createToolSurvey(policy)) return surveyed;
  for await (const feed of source.read({ signal })) {
    const [isWanted, calls]: [ReturnType<typeof createToolSurvey>, Call[]] = [createToolSurvey(policy), []];
    for await (const { call } of arrivalsOf(feed)) if (isWanted?.(call)) calls.push(call);
    surveyed.set(feed.logs[0], calls);
  }
  return surveyed;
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
  if (!last) return layout.totalTokens < (layout.model.minimumTokens ?? 0) ? 'too-small' : 'no-breakpoint';
  return meetsMinimum(last, layout) ? undefined : 'below-minimum';
}

/** What is kept of a call until the later ones have been seen, which may change the verdict on it. */
interface Kept extends Omit<Measured, 'waste' | 'isJudged'> {
  readonly index: number;
  readonly origin: Origin;
  readonly provenance: Provenance;
  readonly client: Client | undefined;
  readonly verdict: Verdict;
  readonly observed: Observed | undefined;
  readonly described: readonly Waste[];
}

async function measureCache(feed: CacheFeed, options: MeasureOptions, profiler?: Profiler): Promise<MeasuredPart> {
  profiler?.startCache();
  const { engine, whole, logs } = feed;
  const replay = options.policy && new StreamedReplay(engine, options.policy, options);
  const scenario = replay ? {} : options;
  const stream = new StreamStepper(engine, { whole, scenario }, (index) => replay?.forget(index));
  const kept: Kept[] = [];
  /** Those that show what was assumed: all of a whole file, or the first of each kind in a stream. */
  const telling: Step[] = [];
  const kinds = new Set<string>();
  let rejectedRequests = 0;
  for await (const { call, characters } of arrivalsOf(feed)) {
    if (call.isRejected && !call.isCountedElsewhere) {
      rejectedRequests++;
      profiler?.addRejected(call, engine);
    }
    if (call.isRejected || (replay && call.isNested)) continue;
    const step = stream.step({ call: options.ignoresUsage ? withoutUsage(call) : call, characters });
    const { layout, verdict } = replay?.step(step) ?? { layout: step.layout, verdict: step };
    const kind = `${call.known} ${kindOfAssumptions(step)}`;
    if (whole || !kinds.has(kind)) telling.push(step);
    kinds.add(kind);
    if (call.isCountedElsewhere) continue;
    const { miss, uncachedRepeat, waste } = verdict;
    kept.push({
      index: step.index,
      origin: call.origin as Origin,
      provenance: step.provenance,
      client: call.client,
      usage: step.usage ?? NO_USAGE,
      cost: step.cost,
      isSimulated: replay !== undefined || step.provenance !== 'recorded',
      lacksOutput: step.recorded === null,
      ...figuresOf(layout),
      observed: profiler?.add(step, layout, engine),
      verdict: { miss: miss && summaryOfMiss(miss), uncachedRepeat, waste },
      // A copy, since an excerpt would keep the whole text that it was cut from in memory.
      described: JSON.parse(JSON.stringify(wasteOf(step, verdict))) as Waste[],
    });
  }
  if (replay && isUsageOnly(telling.map(({ call }) => call))) throw new Error(`${logs[0].file}: ${USAGE_ONLY_TEXT}`);
  const replayed = replay?.close();
  const tallied: Pick<Step, 'provenance' | 'usage' | 'waste'>[] = [];
  const requests = kept.map((each): Measured => {
    const figures = replayed?.steps[each.index];
    const verdict = figures ?? stream.stepper.review(each.index, each.verdict);
    const { usage, cost, provenance } = figures ?? each;
    tallied.push({ provenance, usage, waste: verdict.waste });
    if (each.observed) {
      each.observed.usage = usage;
      each.observed.cost = cost;
      each.observed.miss = verdict.miss;
      each.observed.waste = verdict.waste.shares.filter(isWaste);
    }
    return { ...each, usage, cost, isJudged: !verdict.waste.blindSpot, waste: settledWasteOf(each, verdict) };
  });
  const notes = logs.flatMap(({ head }) => {
    const transcript = whole ?? { ...head, statedTotal: undefined };
    return assumptionsOfPiece({ transcript, engine, scenario, steps: telling });
  });
  return {
    requests,
    rejectedRequests,
    sideCostUsd: replayed ? replayed.sideCostUsd : 0,
    tallies: talliesOf(tallied),
    notes: [...notes, ...(replayed?.notes ?? [])],
  };
}

/** Later calls may have taken a miss back, or given it another cause. Its place stays. */
function settledWasteOf({ described, origin, client }: Kept, { miss, waste }: Verdict): CauseTotal[] {
  return waste.shares.filter(isWaste).map(({ cause, missedTokens, costUsd }) => ({
    ...((described.find((each) => each.cause === cause) ?? described[0]) as Waste),
    cause,
    title: WASTE_CAUSES[cause].title,
    tokens: missedTokens,
    costUsd,
    remedy: remedyOfWaste(cause, miss, client),
    requests: 1,
    path: origin.file,
    request: origin.request,
  }));
}
