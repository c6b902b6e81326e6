import { stepwiseCostOf } from '../../core/replay/compare/compare';
import { clientOf } from '../../core/replay/sender';
import { rejectionsOf } from '../../core/rules/rejections';
import { type SizeFaults, sizeFaultsOf, type Replay } from '../../core/replay/replay';
import { isSimulated } from '../../core/providers/model';
import { providerOf } from '../../core/providers/registry';
import { isAssumed } from '../../core/stepper/shortfalls';
import { assumptionsOf } from '../../core/stepper/totals';
import { gapIn, hitRate, NO_USAGE, promptTokens, type Usage, writtenTokens } from '../../core/transcript';
import { countOf } from '../../core/wording';
import { drive } from '../drive';
import { partOf, type Watch } from '../watch';
import { AS_RECORDED, baseOf, isAsRecorded, isBase } from './as-recorded';
import { baseNameOf, unpricedTextIn } from './costs';
import type { PreviewScenario } from './questions';
import type { Preview } from './preview';
import type { Overview } from './views';

const MOST_LISTED_PROBLEMS = 3;

export async function overviewOf(preview: Preview, scenario: PreviewScenario, watch: Watch): Promise<Overview> {
  const { traffic, surroundings, lastIndex, transcript } = preview;
  // The analysis already has the file as recorded, and a live log must not be replayed for each new request.
  const run = isAsRecorded(scenario) ? undefined : await preview.replay(scenario, watch);
  const limits = run?.steps ?? traffic.analysis.steps.map(sizeFaultsOf);
  const model = preview.modelOf(scenario);
  const isForeign = scenario.model === undefined && !isSimulated(model);
  if (isForeign && !isAsRecorded(scenario))
    throw new Error(`The cache rules of ${model.name} are not known. Choose another model to preview a policy on it.`);
  const assumptions = scenario.model === undefined ? assumptionsOf(traffic.analysis) : [model.assumption ?? []].flat();
  // Someone who only runs the client cannot move its breakpoints.
  const isClients = clientOf(traffic) !== undefined;
  const rejections = isAsRecorded(scenario)
    ? []
    : rejectionsOf((await preview.render({ scenario }, watch)).call, traffic.engine);
  const gap = isForeign ? undefined : gapIn(traffic.recorded);
  return {
    ...(run ? await replayedFigures(preview, scenario, run, partOf(watch, 1, 1)) : recordedFigures(preview)),
    baseName: baseNameOf(preview, scenario),
    unpricedText: unpricedTextIn(preview, scenario),
    format: transcript.format,
    lastIndex,
    conversations: preview.conversations,
    modelId: model.id,
    modelName: model.name,
    isSimulated: isSimulated(model),
    lifetimeSeconds: providerOf(model).markers && providerOf(model).lifetimeSeconds,
    isListed: model.isListed,
    isShippable: transcript.kind !== 'prompt' && !isClients && providerOf(model).usesMessagesApi,
    warnings: [
      ...rejections.map((text) => ({ text })),
      ...warningAt(limits, (step) => step.isOverContextWindow, 'would be over the context window'),
      ...(isForeign || (isClients && isAsRecorded(scenario)) || isOnlyAssumed(preview, scenario)
        ? []
        : warningAt(limits, (step) => step.hasBreakpointBelowMinimum, 'with a breakpoint under the minimum')),
      ...transcript.problems
        .slice(0, MOST_LISTED_PROBLEMS)
        .map(({ message, range }) => ({ text: `Line ${range.start.line}: ${message}`, range })),
    ],
    notes: [
      ...(transcript.kind === 'body' && lastIndex > 0
        ? [`This file is one request, shown here as the last of the ${lastIndex + 1} that led to it.`]
        : []),
      ...assumptions,
      ...(run?.notes ?? []),
      ...(isForeign ? ["Blocks are sized by Claude's tokenizer, not by its own."] : []),
      ...(gap ? [gap] : []),
    ],
    placeholders: (run?.calls ?? []).filter(({ call }) => call.isPlaceholder && call.purpose !== 'compaction').length,
    namedPolicies: surroundings.config.policies ?? {},
  };
}

/** A prompt file has no markers. We assume one, so a prefix under the minimum is no fault unless the file asks for caching. */
function isOnlyAssumed({ traffic }: Preview, { caching }: PreviewScenario): boolean {
  const { transcript, steps } = traffic.analysis;
  if (caching !== 'as-written' || transcript.template?.asksForCaching) return false;
  return steps.every(({ layout }) => layout.breakpoints.every(isAssumed));
}

type Figures = Pick<
  Overview,
  | 'read'
  | 'written'
  | 'uncached'
  | 'missIndexes'
  | 'costUsd'
  | 'stepwiseCostUsd'
  | 'leastCostUsd'
  | 'baselineUsd'
  | 'ownModelsUsd'
  | 'hitRate'
  | 'peakTokens'
  | 'provenance'
>;

function chartOf(usages: readonly Usage[]): Pick<Figures, 'read' | 'written' | 'uncached' | 'peakTokens'> {
  return {
    read: usages.map((usage) => usage.cacheRead),
    written: usages.map(writtenTokens),
    uncached: usages.map((usage) => usage.input),
    peakTokens: usages.reduce((peak, usage) => Math.max(peak, promptTokens(usage)), 0),
  };
}

/** Recorded usage wins wherever the file has it. */
function recordedFigures({ traffic: { analysis }, totals }: Preview): Figures {
  const { steps: requests } = analysis;
  const { usage, cost, knownCost, provenance } = totals;
  const isPartlyPriced = !cost && knownCost.input > 0;
  return {
    ...chartOf(requests.map((request) => request.usage ?? NO_USAGE)),
    missIndexes: requests.filter(({ miss }) => miss).map(({ index }) => index),
    costUsd: cost && cost.input,
    leastCostUsd: isPartlyPriced ? knownCost.input : undefined,
    hitRate: hitRate(usage),
    provenance,
  };
}

async function replayedFigures(
  preview: Preview,
  scenario: PreviewScenario,
  run: Replay,
  watch: Watch,
): Promise<Figures> {
  const costUnder = async (other: PreviewScenario): Promise<number | null> =>
    (await preview.replay(other, watch)).costUsd;
  const { steps, costUsd, usage, provenance } = run;
  return {
    ...chartOf(steps.map((step) => step.usage)),
    missIndexes: steps.flatMap(({ miss }, index) => (miss ? index : [])),
    costUsd,
    stepwiseCostUsd: await drive(stepwiseCostOf(preview.traffic, run), preview.host, watch),
    leastCostUsd: run.leastCostUsd,
    // Simulated too, so that the difference is the policy's and not the simulation's.
    baselineUsd: isBase(scenario) ? undefined : await costUnder(baseOf(scenario)),
    ownModelsUsd: scenario.model === undefined ? undefined : await costUnder(AS_RECORDED),
    hitRate: hitRate(usage),
    provenance,
  };
}

function warningAt(
  steps: readonly SizeFaults[],
  test: (step: SizeFaults) => boolean,
  what: string,
): Overview['warnings'] {
  const count = steps.filter(test).length;
  return count === 0 ? [] : [{ text: `${countOf(count, 'request')} ${what}.`, index: steps.findIndex(test) }];
}
