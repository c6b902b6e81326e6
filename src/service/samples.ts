import { type Group, groupBy } from '../core/group-by';
import { type Policy, parsePolicy } from '../core/policies/spec';
import { isSimulated } from '../core/providers/model';
import type { Sample } from '../core/recipes/trials';
import type { CompareOptions } from '../core/replay/compare/compare';
import type { Probe } from '../core/replay/recall/probe';
import { ProbeBench } from '../core/replay/recall/recall';
import { GrowingAnalysis } from '../core/stepper/analyze';
import { withoutUsage } from '../core/stepper/made-up-usage';
import type { Scenario } from '../core/stepper/scenario';
import { probeFileOf } from '../core/config/probe-file';
import { joined } from '../core/traffic/assembly';
import { contentOf } from '../core/stepper/copies';
import { isUsageOnly, USAGE_ONLY_TEXT } from '../core/transcript/known';
import { prepareTrafficInSteps, type Traffic } from '../core/traffic/traffic';
import { type Call, EMPTY_REQUEST, hasBody, type Transcript, unsentCall } from '../core/transcript';
import { drive } from './drive';
import { messageOf } from './errors';
import { FileError, inFile, type Skipped, skippedOf } from './files/file-error';
import { findFiles, type FoundFile } from './files/find-files';
import { readNamedFile } from './files/read-file';
import { loadOwnProbes, ownProbeFileOf, readPolicyFiles } from './files/replay-inputs';
import type { Host } from './host';
import { piecesOf, stretchesOf } from './traffic/collect';
import type { ReadOptions } from './traffic/log-file';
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

interface ProbeHome {
  readonly file: string;
  readonly written: Probe;
  /** The index in the traffic of each request of that file, whichever copy of it counts. */
  readonly indexes: readonly number[];
}

type OwnProbes = ReadonlyMap<Probe, ProbeHome>;

export interface Samples {
  /** One for all the logs, unless they are under several configurations. */
  readonly samples: readonly [FileSample, ...FileSample[]];
  readonly skipped: readonly Skipped[];
  /** Set if the samples are only a part of the traffic. It reads the whole. */
  readonly whole?: TrafficSource;
}

export function loadTraffic(workspace: Workspace, file: string, watch: Watch = {}): Promise<Traffic> {
  return inFile(file, async () => {
    const [engine, transcript] = [await workspace.engineFor(file), await readNamedFile(workspace, file)];
    return drive(prepareTrafficInSteps(transcript, new GrowingAnalysis(engine)), workspace.host, watch);
  });
}

interface SampleOptions extends Pick<ReadOptions, 'dropsText'> {
  readonly model?: string;
  /** Of long logs that can be read again and have no probes, some stretches will do. */
  readonly mayBePart?: boolean;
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
  { model, mayBePart, dropsText }: SampleOptions,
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
  const source = await TrafficSource.open(
    workspace,
    wanted,
    { readsPrompts: true, dropsText },
    { signal: watch.signal },
  );
  const takesPart =
    mayBePart &&
    [...source.opened.values()].every(
      ({ log, file, isPipe }) => log.nature !== 'whole' && !isPipe && !ownProbeFileOf(host.files, file),
    );
  let isPart = false;
  for await (const feed of source.read(partOf(watch, 0, 2))) {
    const part = takesPart ? await stretchesOf(feed) : undefined;
    for await (const transcript of part ? [part.transcript] : piecesOf(feed, Infinity)) {
      const [{ engine, logs }, { calls }] = [feed, transcript];
      const cache = { engine, logs, transcript };
      if (calls.length === 0 ? !isNamed(cache) : calls.every(({ isCountedElsewhere }) => isCountedElsewhere)) continue;
      const isKnown = calls.some(({ request }) =>
        isSimulated(engine.catalogue.resolve(request.model, request.profile)),
      );
      if (isUsageOnly(calls)) passOver(cache, new FileError(logs[0].file, new Error(USAGE_ONLY_TEXT)));
      else if (isKnown || model !== undefined) caches.push(cache);
      else passOver(cache, new FileError(logs[0].file, new Error(UNKNOWN_CACHE_TEXT)));
    }
    isPart ||= part?.hasGaps === true;
  }
  if (isPart && !caches.every(({ transcript }) => transcript.calls.every(standsAlone)))
    return loadSamples(workspace, paths, { model, dropsText }, watch);
  errors.push(...source.unreadable);
  const groups = [...groupBy(caches, (cache) => cache.engine).values()];
  const samples: FileSample[] = [];
  for (const [rank, group] of groups.entries()) {
    const loading = inFile(group[0].logs[0].file, () =>
      sampleOf(workspace, group, isPart, partOf(partOf(watch, 1, 2), rank, groups.length)),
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
  const wantedText = source.logs.length > 0 ? 'transcript that can be replayed' : 'transcript';
  if (!first)
    throw new Error([`No ${wantedText} was found in ${paths.join(', ')}.`, ...errors.map(messageOf)].join(' '));
  return { samples: [first, ...others], skipped: errors.map(skippedOf), whole: isPart ? source : undefined };
}

/** An application's own whole request, which a stream can replay without the calls before it. */
function standsAlone(call: Call): boolean {
  return hasBody(call) && !call.client && call.continues === undefined;
}

async function sampleOf(
  workspace: Workspace,
  caches: Group<Collected>,
  isPart: boolean,
  watch: Watch,
): Promise<FileSample> {
  const { host } = workspace;
  const [{ engine, logs, transcript }, ...others] = caches;
  const all = joined([transcript, ...others.map((cache) => cache.transcript)]);
  const traffic = await drive(prepareTrafficInSteps(all, new GrowingAnalysis(engine)), host, watch);
  const files = caches.flatMap((cache) => cache.logs.map(({ file }) => file));
  const ownProbes = await ownProbesOf(workspace, files, traffic);
  // Recall on a part would say nothing of the other conversations.
  if (isPart) return { file: logs[0].file, files, traffic, bench: new ProbeBench(traffic, []), ownProbes };
  const bench = await drive(ProbeBench.of(traffic, [...ownProbes.keys()]), host, {
    signal: watch.signal,
  });
  return { file: logs[0].file, files, traffic, bench, ownProbes };
}

/** A probe names a request by its number in its own file. */
async function ownProbesOf(workspace: Workspace, files: readonly string[], traffic: Traffic): Promise<OwnProbes> {
  const probes = new Map<Probe, ProbeHome>();
  for (const file of files.filter((each) => workspace.host.files.exists(probeFileOf(each)))) {
    const indexes = files.length === 1 ? [...traffic.recorded.keys()] : await indexesOf(workspace, file, traffic);
    const calls = indexes.map((index) => traffic.recorded[index] ?? unsentCall(EMPTY_REQUEST));
    for (const written of await loadOwnProbes(workspace.host.files, file, calls)) {
      const probe = written.request === undefined ? written : { ...written, request: indexes[written.request] ?? -1 };
      probes.set(probe, { file, written, indexes });
    }
  }
  return probes;
}

/** A copy that was left to another file is found there by its content. */
async function indexesOf(workspace: Workspace, file: string, { analysis }: Traffic): Promise<number[]> {
  const { calls } = analysis.transcript;
  const keyOf = (call: Call): number => contentOf(withoutUsage(call));
  const byContent = new Map(calls.map((call, index) => [keyOf(call), index]));
  const indexes = (await readNamedFile(workspace, file)).calls.map((call) => byContent.get(keyOf(call)) ?? -1);
  for (const [index, { origin }] of calls.entries()) if (origin?.file === file) indexes[origin.request] = index;
  return Array.from(indexes, (index: number | undefined) => index ?? -1);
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
