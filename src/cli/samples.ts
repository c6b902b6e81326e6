import { type CompareOptions, isSimulated, parsePolicy, type Policy, project, type Sample } from '../core';
import { findFiles, readEach } from '../node/find-files';
import { loadProbeBench, readPolicyFiles } from '../node/replay-inputs';
import type { Setup } from './options';
import { printError, showProgress } from './output';

export interface FileSample extends Required<Sample> {
  readonly file: string;
}

/** The transcripts in the named files and folders, with their probes; lengthened to `turns` if that is given. */
export async function loadSamples(
  paths: readonly string[],
  setup: Setup,
  turns?: number,
): Promise<[FileSample, ...FileSample[]]> {
  const { results, unreadable } = await readEach(await findFiles(paths, setup.projects), async ({ file, isNamed }) => {
    showProgress(`Reading ${file}`);
    const real = await setup.recordingOf(file);
    if (!isNamed && (real.analysis.transcript.template || real.recorded.length === 0)) return [];
    const isForeign =
      setup.scenario.model === undefined && real.analysis.requests.every(({ layout }) => !isSimulated(layout.model));
    if (isForeign)
      throw new Error('It holds no request to a Claude model. Use --model to see what it would cost on one.');
    const recording = turns === undefined ? real : project(real, turns);
    return { file, recording, bench: await loadProbeBench(file, recording) };
  });
  showProgress();
  for (const { message } of unreadable) printError(message);
  const [first, ...others] = results.flat();
  if (!first) throw new Error(`No transcript was found in ${paths.join(', ')}.`);
  return [first, ...others];
}

export async function loadPolicies(
  specs: readonly string[],
  file: string,
  setup: Setup,
): Promise<{ policies: Policy[]; options: CompareOptions }> {
  const { config } = await setup.projects.of(file);
  const policies = specs.map((spec) => parsePolicy(spec, config.policies));
  return {
    policies,
    options: {
      ...setup.scenario,
      files: await readPolicyFiles(policies),
      written: setup.results.texts,
      latenciesMs: setup.results.latenciesMs,
    },
  };
}
