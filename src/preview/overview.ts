import {
  assumptionsOf,
  countOf,
  finish,
  formatUsd,
  gapIn,
  hitRate,
  isSimulated,
  NO_USAGE,
  promptTokens,
  type Replay,
  type ReplayStep,
  stepwiseCostOf,
  totalsOf,
  type Usage,
  writtenTokens,
} from '../core';
import type { PreviewScenario } from '../protocol';
import { AS_RECORDED, isAsRecorded } from './as-recorded';
import type { Session } from './session';
import type { Overview } from './views';

const MOST_LISTED_PROBLEMS = 3;

export async function overviewOf(session: Session, scenario: PreviewScenario): Promise<Overview> {
  const { recording, transcript, surroundings, lastIndex } = session;
  const run = await session.replay(scenario);
  const model = recording.engine.catalogue.resolve(
    scenario.model ?? recording.recorded[lastIndex]?.request.model ?? null,
  );
  const isForeign = scenario.model === undefined && !isSimulated(model);
  if (isForeign && !isAsRecorded(scenario))
    throw new Error(`${model.name} is not a Claude model. Choose a Claude model to preview a policy on it.`);
  const assumptions =
    scenario.model === undefined ? assumptionsOf(recording.analysis) : [model.assumption ?? []].flat();
  const gap = isForeign ? undefined : gapIn(recording.recorded);
  return {
    ...(isAsRecorded(scenario) ? recordedFigures(session) : await replayedFigures(session, run)),
    format: transcript.format,
    lastIndex,
    modelId: model.id,
    modelName: model.name,
    isSimulated: isSimulated(model),
    isListed: model.isListed,
    warnings: [
      ...warningAt(run, (step) => step.isOverContextWindow, 'would be over the context window'),
      ...(isForeign
        ? []
        : warningAt(run, (step) => step.hasBreakpointBelowMinimum, 'with a breakpoint under the minimum')),
      ...transcript.problems
        .slice(0, MOST_LISTED_PROBLEMS)
        .map(({ message, range }) => ({ text: `Line ${range.start.line}: ${message}`, range })),
    ],
    notes: [
      ...assumptions,
      ...run.notes,
      ...(isForeign ? ["Blocks are sized by Claude's tokenizer, not by its own."] : []),
      ...(gap ? [gap] : []),
    ],
    placeholders: run.calls.filter(({ call }) => call.isPlaceholder && call.purpose !== 'compaction').length,
    suggestedSpecs: session.suggestedSpecs(),
    namedPolicies: surroundings.config.policies ?? {},
  };
}

type Figures = Pick<
  Overview,
  | 'read'
  | 'written'
  | 'uncached'
  | 'missIndexes'
  | 'costUsd'
  | 'stepwiseCostUsd'
  | 'baselineUsd'
  | 'outputText'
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
function recordedFigures({ recording: { analysis } }: Session): Figures {
  const { steps: requests } = analysis;
  const { usage, cost, provenance } = totalsOf(requests);
  const isLowerBound = requests.some(({ call }) => call.reply?.bill?.isOutputPartial);
  return {
    ...chartOf(requests.map((request) => request.usage ?? NO_USAGE)),
    missIndexes: requests.filter(({ miss }) => miss).map(({ index }) => index),
    costUsd: cost && cost.input,
    outputText:
      cost && usage.output !== undefined ? `${isLowerBound ? 'at least ' : ''}${formatUsd(cost.output)}` : undefined,
    hitRate: hitRate(usage),
    provenance,
  };
}

async function replayedFigures(session: Session, run: Replay): Promise<Figures> {
  const { steps, costUsd, usage, provenance } = run;
  return {
    ...chartOf(steps.map((step) => step.usage)),
    missIndexes: steps.flatMap(({ miss }, index) => (miss ? index : [])),
    costUsd,
    stepwiseCostUsd: finish(stepwiseCostOf(session.recording, run)),
    // Simulated too, so that the difference is the policy's and not the simulation's.
    baselineUsd: (await session.replay(AS_RECORDED)).costUsd,
    hitRate: hitRate(usage),
    provenance,
  };
}

function warningAt({ steps }: Replay, test: (step: ReplayStep) => boolean, what: string): Overview['warnings'] {
  const count = steps.filter(test).length;
  return count === 0 ? [] : [{ text: `${countOf(count, 'request')} ${what}.`, index: steps.findIndex(test) }];
}
