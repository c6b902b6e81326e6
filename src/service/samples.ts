import { type Group, groupBy } from '../core/group-by';
import { type Policy, parsePolicy } from '../core/policies/spec';
import { isSimulated } from '../core/providers/model';
import type { Sample } from '../core/recipes/trials';
import type { CompareOptions } from '../core/replay/compare/compare';
import { project } from '../core/replay/compare/projection';
import type { Probe } from '../core/replay/recall/probe';
import { ProbeBench } from '../core/replay/recall/recall';
import { GrowingAnalysis } from '../core/stepper/analyze';
import type { Scenario } from '../core/stepper/scenario';
import { joined } from '../core/traffic/assembly';
import { prepareTrafficInSteps, type Traffic } from '../core/traffic/traffic';
import { EMPTY_REQUEST, type Transcript, unsentCall } from '../core/transcript';
import { drive } from './drive';
import { messageOf } from './errors';
import { FileError, inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile } from './files/find-files';
import { readNamedFile } from './files/read-file';
import { loadOwnProbes, readPolicyFiles } from './files/replay-inputs';
import type { Host } from './host';
import { piecesOf } from './traffic/collect';
import { type CacheFeed, TrafficSource } from './traffic/traffic-source';
import { partOf, type Watch } from './watch';
import type { Workspace } from './workspace';

export interface FileSample extends Required<Sample> {
  /** The first of its files. */
  readonly file: string;
  readonly files: readonly string[];
  /** For each of the user's probes, the file that it is for and how it is written there. */
  readonly ownProbes: OwnProbes;
}

type OwnProbes = ReadonlyMap<Probe, { readonly file: string; readonly written: Probe }>;

export interface Samples {
  /** One for all the logs, unless they are under several configurations or are projected. */
  readonly samples: readonly [FileSample, ...FileSample[]];
  readonly skipped: readonly Skipped[];
}

export function loadTraffic(workspace: Workspace, file: string, watch: Watch = {}): Promise<Traffic> {
  return inFile(file, async () => {
    const [engine, transcript] = [await workspace.engineFor(file), await readNamedFile(workspace, file)];
    return drive(prepareTrafficInSteps(transcript, new GrowingAnalysis(engine)), workspace.host, watch);
  });
}

interface SampleOptions {
  readonly model?: string;
  /** Lengthen the main conversation of each cache to this many turns. */
  readonly turns?: number;
}

interface Collected extends Pick<CacheFeed, 'engine' | 'logs'> {
  readonly transcript: Transcript;
}

const UNKNOWN_CACHE_TEXT =
  'It holds no request to a model whose cache is known. Use --model to see what it would cost on one.';

/** The traffic in the named files and folders, in memory, with its probes. */
export async function loadSamples(
  workspace: Workspace,
  paths: readonly string[],
  { model, turns }: SampleOptions,
  watch: Watch = {},
): Promise<Samples> {
  const { host, projects } = workspace;
  const { found, unreadableFolders: errors } = await findFiles(workspace, paths, watch);
  const wanted: FoundFile[] = [];
  for (const each of found) if (each.isNamed || !(await projects.of(each.file)).isPrompt(each.file)) wanted.push(each);
  const isNamed = ({ logs }: Collected): boolean =>
    wanted.some((each) => each.isNamed && logs.some(({ file }) => file === each.file));
  const passOver = (cache: Collected, error: FileError): void => {
    if (isNamed(cache)) throw error;
    errors.push(error);
  };
  const caches: Collected[] = [];
  const source = await TrafficSource.open(workspace, wanted, { readsPrompts: true }, { signal: watch.signal });
  for await (const feed of source.read(partOf(watch, 0, 2))) {
    for await (const transcript of piecesOf(feed, Infinity)) {
      const [{ engine, logs }, { calls }] = [feed, transcript];
      const cache = { engine, logs, transcript };
      if (calls.length === 0 ? !isNamed(cache) : calls.every(({ isCountedElsewhere }) => isCountedElsewhere)) continue;
      const isKnown = calls.some(({ request }) =>
        isSimulated(engine.catalogue.resolve(request.model, request.profile)),
      );
      if (isKnown || model !== undefined) caches.push(cache);
      else passOver(cache, new FileError(logs[0].file, new Error(UNKNOWN_CACHE_TEXT)));
    }
  }
  errors.push(...source.unreadable);
  const groups = [...groupBy(caches, (cache) => (turns !== undefined ? cache : cache.engine)).values()];
  const samples: FileSample[] = [];
  for (const [rank, group] of groups.entries()) {
    const loading = inFile(group[0].logs[0].file, () =>
      sampleOf(host, group, turns, partOf(partOf(watch, 1, 2), rank, groups.length)),
    );
    await loading.then(
      (sample) => samples.push(sample),
      (error: FileError) => {
        watch.signal?.throwIfAborted();
        passOver(group[0], error);
      },
    );
  }
  const [first, ...others] = samples;
  if (!first) throw new Error([`No transcript was found in ${paths.join(', ')}.`, ...errors.map(messageOf)].join(' '));
  return { samples: [first, ...others], skipped: errors.map(skippedOf) };
}

async function sampleOf(
  host: Host,
  caches: Group<Collected>,
  turns: number | undefined,
  watch: Watch,
): Promise<FileSample> {
  const [{ engine, logs, transcript }, ...others] = caches;
  const all = joined([transcript, ...others.map((cache) => cache.transcript)]);
  const real = await drive(prepareTrafficInSteps(all, new GrowingAnalysis(engine)), host, watch);
  const traffic = turns === undefined ? real : project(real, turns);
  const files = caches.flatMap((cache) => cache.logs.map(({ file }) => file));
  const ownProbes = await ownProbesOf(host, files, real);
  const bench = await drive(ProbeBench.of(traffic, [...ownProbes.keys()]), host, {
    signal: watch.signal,
  });
  return { file: logs[0].file, files, traffic, bench, ownProbes };
}

/** A probe names a request by its number in its own file. */
async function ownProbesOf(host: Host, files: readonly string[], { recorded }: Traffic): Promise<OwnProbes> {
  const byFile = groupBy(recorded, ({ origin }) => origin?.file);
  const probes = new Map<Probe, { file: string; written: Probe }>();
  for (const file of files) {
    const indexOf = (request: number): number =>
      files.length === 1
        ? request
        : recorded.findIndex(({ origin }) => origin?.file === file && origin.request === request);
    const own = new Map((byFile.get(file) ?? []).map((call) => [call.origin?.request ?? 0, call]));
    const length = [...own.keys()].reduce((most, request) => Math.max(most, request + 1), 0);
    // A copy that was left to another file still has its number in this one.
    const calls = Array.from({ length }, (_, request) => own.get(request) ?? unsentCall(EMPTY_REQUEST));
    for (const probe of await loadOwnProbes(host.files, file, calls))
      probes.set(probe.request === undefined ? probe : { ...probe, request: indexOf(probe.request) }, {
        file,
        written: probe,
      });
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
