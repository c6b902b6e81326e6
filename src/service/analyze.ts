import type { Engine } from '../core/engine';
import { sectionTokens } from '../core/providers/layout';
import { isBestCase, lifetimesOf } from '../core/providers/registry';
import { ReadError } from '../core/readers/read-error';
import { type Analysis, GrowingAnalysis } from '../core/stepper/analyze';
import { type Miss, type MissSummary, summaryOfMiss } from '../core/stepper/judge/miss';
import { withoutUntrue } from '../core/stepper/made-up-usage';
import type { Scenario } from '../core/stepper/scenario';
import { readsUnmarkedOpening, type Step, type UsageStep } from '../core/stepper/step';
import { assumptionsIn, assumptionsOf, type Totals, totalsOf } from '../core/stepper/totals';
import { createCopyMarking } from '../core/stepper/copies';
import { StartOrder, StreamStepper } from '../core/traffic/stream';
import { EMPTY_REQUEST, type ReadProblem, type Transcript } from '../core/transcript';
import { countOf, formatCount, listOf } from '../core/wording';
import { drive } from './drive';
import { type FileError, inFile } from './files/file-error';
import { readNamedFile, subagentLogsOf } from './files/read-file';
import type { Files, Host } from './host';
import { LogFile, type NumberedArrival } from './traffic/log-file';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

/** A larger log of requests is streamed. */
const MOST_HELD_BYTES = 200_000_000;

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
  /** An earlier line of its log holds the same call, and pays for it. */
  readonly isCopy: true | undefined;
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
    const part = partOf(watch, index, files.length, path);
    const analyzed = await inFile(path, () => analyzeFile(workspace, path, scenario, part)).catch(
      (error: FileError) => {
        // The log of a subagent that has only just started holds no call yet.
        if (!named.includes(path) && error.cause instanceof ReadError && error.cause.kind !== 'limit') return undefined;
        throw error;
      },
    );
    if (analyzed) yield analyzed;
  }
}

async function analyzeFile(
  workspace: Workspace,
  path: string,
  scenario: Scenario,
  watch: Watch,
): Promise<AnalyzedFile> {
  const large = await largeLogAt(workspace, path, watch);
  return large ? analyzeStream(workspace.host, large, scenario, watch) : analyzeWhole(workspace, path, scenario, watch);
}

async function largeLogAt(workspace: Workspace, path: string, { signal }: Watch): Promise<LogFile | undefined> {
  const { files } = workspace.host;
  if (!files.isStored(path) || ((await files.stream(path)).sizeBytes ?? 0) <= MOST_HELD_BYTES) return undefined;
  const opened = await LogFile.open(workspace, { file: path, isNamed: true }, { readsPrompts: true }, { signal });
  return opened.isStreamed ? opened : undefined;
}

async function analyzeWhole(
  workspace: Workspace,
  path: string,
  scenario: Scenario,
  watch: Watch,
): Promise<AnalyzedFile> {
  const [engine, transcript] = [await workspace.engineFor(path), await readNamedFile(workspace, path)];
  const analysis = await analysisOf(workspace.host, transcript, engine, scenario, watch);
  const { steps } = analysis;
  return {
    ...figuresOf(path, transcript, steps),
    calls: steps.map(analyzedCallOf),
    assumptions: assumptionsOf(analysis),
  };
}

/** Keeps each call's figures and lets go of its text, as `report` and `check` do. */
async function analyzeStream(host: Host, file: LogFile, scenario: Scenario, watch: Watch): Promise<AnalyzedFile> {
  const { log } = file;
  const [stream, order] = [new StreamStepper(log.engine, { scenario }), new StartOrder<NumberedArrival>()];
  const stepped: { figures: UsageStep; analyzed: AnalyzedCall }[] = [];
  const marked = createCopyMarking();
  let hasReadUnmarkedOpening = false;
  const add = ({ call, characters, request }: NumberedArrival): void => {
    const step = stream.step({ call: marked(withoutUntrue(call, log.untrue)), characters });
    hasReadUnmarkedOpening ||= readsUnmarkedOpening(step);
    stepped.push({ figures: withoutText(step), analyzed: { ...analyzedCallOf(step), index: request } });
  };
  for await (const arrival of file.arrivals()) {
    order.add(arrival).forEach(add);
    if (!host.isDueToYield()) continue;
    watch.onProgress?.(file.share);
    await host.yieldToEvents();
    watch.signal?.throwIfAborted();
  }
  order.release().forEach(add);
  const [steps, calls]: [UsageStep[], AnalyzedCall[]] = [[], []];
  for (const [position, { figures, analyzed }] of stepped.entries()) {
    const reviewed = stream.stepper.review(position, analyzed);
    const { index, miss, waste } = reviewed;
    // The stream numbers calls in the order in which they started.
    const parentIndex = stepped[miss?.parentIndex ?? -1]?.analyzed.index ?? -1;
    calls[index] = { ...reviewed, miss: miss && { ...miss, parentIndex } };
    steps[index] = { ...figures, waste };
  }
  const assumptions = assumptionsIn(steps, log.head.caveat, hasReadUnmarkedOpening);
  return { ...figuresOf(log.file, log.head, steps), calls, assumptions };
}

function withoutText({
  index,
  call,
  model,
  link,
  recorded,
  usage,
  provenance,
  cost,
  comparedIndex,
  uncachedRepeat,
  waste,
}: Step): UsageStep {
  const bare = { ...call, request: EMPTY_REQUEST, reply: call.reply && { id: call.reply.id, bill: call.reply.bill } };
  return {
    index,
    call: bare,
    model,
    link,
    recorded,
    usage,
    provenance,
    cost,
    comparedIndex,
    miss: undefined,
    uncachedRepeat,
    waste,
  };
}

function figuresOf(
  path: string,
  { format, problems }: Transcript,
  steps: readonly UsageStep[],
): Omit<AnalyzedFile, 'calls' | 'assumptions'> {
  return { path, format, problems, totals: totalsOf(steps), unpricedText: unpricedTextOf(steps) };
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
    isCopy: call.isRepeat,
    isOutputPartial: call.reply?.bill?.isOutputPartial,
  };
}
