import type { CompareOptions } from '../core/experiments/compare/compare';
import { project } from '../core/experiments/compare/projection';
import type { Sample } from '../core/experiments/compare/recommend';
import { prepareRecordingInSteps, type Recording } from '../core/experiments/replay/recording';
import { parsePolicy, type Policy } from '../core/policies/spec';
import { isSimulated } from '../core/providers/model';
import { GrowingAnalysis } from '../core/traffic/analyze';
import type { Scenario } from '../core/traffic/scenario';
import { drive } from './drive';
import { messageOf } from './errors';
import { inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile, readEach } from './files/find-files';
import { readNamedFile } from './files/read-file';
import { loadProbeBench, readPolicyFiles } from './files/replay-inputs';
import type { Host } from './host';
import type { Watch } from './watch';
import { Workspace } from './workspace';

export interface FileSample extends Required<Sample> {
  readonly file: string;
}

export interface Samples {
  readonly samples: readonly [FileSample, ...FileSample[]];
  readonly skipped: readonly Skipped[];
}

export async function loadRecording(workspace: Workspace, file: string, watch: Watch = {}): Promise<Recording> {
  const [engine, transcript] = [await workspace.engineFor(file), await readNamedFile(workspace, file)];
  return inFile(file, () =>
    drive(prepareRecordingInSteps(transcript, new GrowingAnalysis(engine)), workspace.host, watch),
  );
}

/** The transcripts in the named files and folders, with their probes; lengthened to `turns` if that is given. */
export async function loadSamples(
  workspace: Workspace,
  paths: readonly string[],
  { model, turns }: { readonly model?: string; readonly turns?: number },
  watch: Watch = {},
): Promise<Samples> {
  const { found, unreadableFolders } = await findFiles(workspace, paths, watch);
  const load = async ({ file, isNamed }: FoundFile, part: Watch): Promise<FileSample[]> => {
    if (!isNamed && (await workspace.projects.of(file)).isPrompt(file)) return [];
    const real = await loadRecording(workspace, file, part);
    if (!isNamed && real.recorded.length === 0) return [];
    if (model === undefined && real.analysis.steps.every(({ layout }) => !isSimulated(layout.model)))
      throw new Error('It holds no request to a Claude model. Use --model to see what it would cost on one.');
    const recording = turns === undefined ? real : project(real, turns);
    return [{ file, recording, bench: await loadProbeBench(workspace.host.files, file, recording) }];
  };
  const { results, unreadable } = await readEach(found, load, watch);
  const errors = [...unreadableFolders, ...unreadable];
  const [first, ...others] = results.flat();
  if (!first) throw new Error([`No transcript was found in ${paths.join(', ')}.`, ...errors.map(messageOf)].join(' '));
  return { samples: [first, ...others], skipped: errors.map(skippedOf) };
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
