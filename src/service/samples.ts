import type { CompareOptions } from '../core/replay/compare/compare';
import { project } from '../core/replay/compare/projection';
import type { Sample } from '../core/recipes/recommend';
import type { Probe } from '../core/replay/recall/probe';
import { ProbeBench } from '../core/replay/recall/recall';
import { prepareTrafficInSteps, type Traffic } from '../core/traffic/traffic';
import { parsePolicy, type Policy } from '../core/policies/spec';
import { isSimulated } from '../core/providers/model';
import { GrowingAnalysis } from '../core/stepper/analyze';
import type { Scenario } from '../core/stepper/scenario';
import { type Call, seriesOf } from '../core/transcript';
import { drive } from './drive';
import { messageOf } from './errors';
import { inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile, readEach } from './files/find-files';
import { apart, type JoinedLog, joinLogs, type ReadFile } from './files/join-logs';
import { readNamedFile } from './files/read-file';
import { loadOwnProbes, readPolicyFiles } from './files/replay-inputs';
import type { Host } from './host';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface FileSample extends Required<Sample> {
  readonly file: string;
}

export interface Samples {
  readonly samples: readonly [FileSample, ...FileSample[]];
  readonly skipped: readonly Skipped[];
}

async function readFile(workspace: Workspace, file: string): Promise<ReadFile> {
  return { file, engine: await workspace.engineFor(file), transcript: await readNamedFile(workspace, file) };
}

function trafficOf(host: Host, { file, engine, transcript }: ReadFile, watch: Watch): Promise<Traffic> {
  return inFile(file, () => drive(prepareTrafficInSteps(transcript, new GrowingAnalysis(engine)), host, watch));
}

export async function loadTraffic(workspace: Workspace, file: string, watch: Watch = {}): Promise<Traffic> {
  return trafficOf(workspace.host, await readFile(workspace, file), watch);
}

interface SampleOptions {
  readonly model?: string;
  /** Lengthen each conversation to this many turns. */
  readonly turns?: number;
  /** For an answer that is given file by file, with each file's own request numbers. */
  readonly keepsFilesApart?: boolean;
}

/** The traffic in the named files and folders, with its probes. */
export async function loadSamples(
  workspace: Workspace,
  paths: readonly string[],
  { model, turns, keepsFilesApart }: SampleOptions,
  watch: Watch = {},
): Promise<Samples> {
  const { host, projects } = workspace;
  const { found, unreadableFolders } = await findFiles(workspace, paths, watch);
  const readWanted = async ({ file, isNamed }: FoundFile): Promise<(FoundFile & ReadFile)[]> =>
    !isNamed && (await projects.of(file)).isPrompt(file) ? [] : [{ ...(await readFile(workspace, file)), isNamed }];
  const read = await readEach(found, readWanted, partOf(watch, 0, 2));
  const logs = (keepsFilesApart ? apart : joinLogs)(read.results.flat());
  const load = async (log: JoinedLog<FoundFile & ReadFile>, part: Watch): Promise<FileSample[]> => {
    const real = await trafficOf(host, log, part);
    if (!log.isNamed && real.recorded.length === 0) return [];
    if (model === undefined && real.analysis.steps.every(({ layout }) => !isSimulated(layout.model)))
      throw new Error(
        'It holds no request to a model whose cache is known. Use --model to see what it would cost on one.',
      );
    const traffic = turns === undefined ? real : project(real, turns);
    const bench = await drive(ProbeBench.of(traffic, await ownProbesOf(host, log)), host, { signal: watch.signal });
    return [{ file: log.file, traffic, bench }];
  };
  const { results, unreadable } = await readEach(logs, load, partOf(watch, 1, 2));
  const errors = [...unreadableFolders, ...read.unreadable, ...unreadable];
  const [first, ...others] = results.flat();
  if (!first) throw new Error([`No transcript was found in ${paths.join(', ')}.`, ...errors.map(messageOf)].join(' '));
  return { samples: [first, ...others], skipped: errors.map(skippedOf) };
}

/** A probe names a request by its number in its own file, which is not its number in a joined log. */
async function ownProbesOf(host: Host, { transcript, parts }: JoinedLog<ReadFile>): Promise<Probe[]> {
  const probes: Probe[] = [];
  for (const part of parts) {
    const renumbered = (probe: Probe): Probe =>
      part.transcript === transcript || probe.request === undefined
        ? probe
        : { ...probe, request: seriesOf(transcript).indexOf(seriesOf(part.transcript)[probe.request] as Call) };
    probes.push(...(await loadOwnProbes(host.files, part.file, seriesOf(part.transcript))).map(renumbered));
  }
  return probes;
}

export async function loadPolicies(
  { host, projects }: Workspace,
  specs: readonly string[],
  file: string,
  scenario: Scenario,
): Promise<{ policies: Policy[]; options: CompareOptions }> {
  const { config } = await projects.of(file);
  const policies = specs.map((spec) => parsePolicy(spec, config.policies));
  const files = await readPolicyFiles(host.files, policies, '.');
  return {
    policies,
    options: { ...scenario, files, ...paidTextsOf(host) },
  };
}

/** Summaries that a model has written take the place of placeholders in every replay. */
export function paidTextsOf({ results }: Host): Pick<CompareOptions, 'written' | 'latenciesMs'> {
  return { written: results.texts, latenciesMs: results.latenciesMs };
}
