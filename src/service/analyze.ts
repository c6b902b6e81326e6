import type { Engine } from '../core/engine';
import { sectionTokens } from '../core/providers/layout';
import { isBestCase, lifetimesOf } from '../core/providers/registry';
import { type Analysis, GrowingAnalysis } from '../core/stepper/analyze';
import { type Miss, type MissSummary, summaryOfMiss } from '../core/stepper/judge/miss';
import type { Scenario } from '../core/stepper/scenario';
import type { Step } from '../core/stepper/step';
import { assumptionsOf, type Totals, totalsOf } from '../core/stepper/totals';
import { type ReadProblem, type Transcript } from '../core/transcript';
import { countOf, formatCount, listOf } from '../core/wording';
import { drive } from './drive';
import { inFile } from './files/file-error';
import { readNamedFile, subagentLogsOf } from './files/read-file';
import type { Files, Host } from './host';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface AnalyzedFile {
  readonly path: string;
  readonly format: string;
  /** In file order. */
  readonly calls: readonly AnalyzedCall[];
  readonly totals: Totals;
  /** Why the total cost is not known, if only some calls have a price. */
  readonly unpricedText: string | undefined;
  readonly assumptions: readonly string[];
  readonly problems: readonly ReadProblem[];
}

export interface AnalyzedCall extends Pick<
  Step,
  'index' | 'recorded' | 'predicted' | 'usage' | 'provenance' | 'cost' | 'uncachedRepeat' | 'waste'
> {
  readonly replyId: string | null;
  /** As the request names it. */
  readonly modelId: string | null;
  readonly modelName: string;
  readonly miss: (MissSummary & Pick<Miss, 'serverReason'>) | undefined;
  readonly sections: ReturnType<typeof sectionTokens> | null;
  readonly cacheLifetimes: ReturnType<typeof lifetimesOf>;
  /** The vendor promises no hit, so the predicted read is the most that the call can get. */
  readonly isBestCase: true | undefined;
  readonly isRejected: true | undefined;
  readonly isNested: true | undefined;
  readonly isOutputPartial: true | undefined;
}

/** What does each call use and cost? Each file starts from a cold cache, and brings the logs of its subagents. */
export async function* analyzeFiles(
  workspace: Workspace,
  { files: named, scenario }: { readonly files: readonly string[]; readonly scenario: Scenario },
  watch: Watch = {},
): AsyncGenerator<AnalyzedFile> {
  const files = await withSubagentLogs(workspace.host.files, named);
  for (const [index, path] of files.entries()) {
    const [engine, transcript] = [await workspace.engineFor(path), await readNamedFile(workspace, path)];
    const part = partOf(watch, index, files.length, path);
    const analysis = await inFile(path, () => analysisOf(workspace.host, transcript, engine, scenario, part));
    const { steps } = analysis;
    yield {
      path,
      format: transcript.format,
      calls: steps.map(analyzedCallOf),
      totals: totalsOf(steps),
      unpricedText: unpricedTextOf(steps),
      assumptions: assumptionsOf(analysis),
      problems: transcript.problems,
    };
  }
}

export function analysisOf(
  host: Host,
  transcript: Transcript,
  engine: Engine,
  scenario: Scenario | undefined,
  watch: Watch,
): Promise<Analysis> {
  return drive(new GrowingAnalysis(engine, scenario).update(transcript), host, watch);
}

/** Undefined if every call has a price, or none has. */
export function unpricedTextOf(steps: readonly Pick<Step, 'cost' | 'model'>[]): string | undefined {
  const unpriced = steps.filter(({ cost }) => !cost);
  if (unpriced.length === 0 || unpriced.length === steps.length) return undefined;
  const models = listOf([...new Set(unpriced.map(({ model }) => model.name))]);
  return `No cost is known for ${formatCount(unpriced.length)} of ${countOf(steps.length, 'request')} (to ${models}), so the total is a lower bound.`;
}

async function withSubagentLogs(files: Files, named: readonly string[]): Promise<string[]> {
  const isNamed = new Set(named.map((file) => files.paths.resolve(file)));
  const groups = named.map(async (file) => [
    file,
    ...(await subagentLogsOf(files, file)).filter((log) => !isNamed.has(files.paths.resolve(log))),
  ]);
  return (await Promise.all(groups)).flat();
}

function analyzedCallOf(step: Step): AnalyzedCall {
  const { index, call, model, layout, miss, recorded, predicted, usage, provenance, cost, uncachedRepeat } = step;
  return {
    index,
    recorded,
    predicted,
    usage,
    provenance,
    cost,
    uncachedRepeat,
    waste: step.waste,
    replyId: call.reply?.id ?? null,
    modelId: call.request.profile ?? call.request.model,
    modelName: model.name,
    miss: miss && { ...summaryOfMiss(miss), serverReason: miss.serverReason },
    sections: predicted && sectionTokens(layout),
    cacheLifetimes: lifetimesOf(model),
    isBestCase: isBestCase(model) || undefined,
    isRejected: call.isRejected,
    isNested: call.isNested,
    isOutputPartial: call.reply?.bill?.isOutputPartial,
  };
}
