import { remembered } from '../../core/remembered';
import { Assembly } from '../../core/traffic/assembly';
import { beginsMidway, callsContinuedBy } from '../../core/traffic/continued';
import { contentOf } from '../../core/stepper/copies';
import type { Log } from '../../core/traffic/log';
import { RECENT_CALLS } from '../../core/stepper/judge/relatives';
import { withoutUntrue } from '../../core/stepper/made-up-usage';
import { type Arrival, MOST_KEPT_CHARACTERS } from '../../core/traffic/stream';
import { type Call, startOrder, type Transcript } from '../../core/transcript';
import type { FoundFile } from '../files/find-files';
import type { Host } from '../host';
import { Workspace } from '../workspace';
import type { LogFile } from './log-file';
import { TrafficSource } from './traffic-source';

/** Logs of several applications may share a folder, so the log before is not always the latest one before. */
const MOST_LOGS_TRIED = 8;

/** An open file waits for its neighbours to be read, so there is a limit to how much of them is. */
const MOST_BYTES_BESIDE = 300_000_000;
const LOG_FILE = /\.(jsonl|ndjson)(\.\d+)?(\.gz)?$/i;

/** Gives any version of one log what the logs beside it show. The same call always becomes the same object. */
export type Placing = (transcript: Transcript) => Transcript;

export const ALONE: Placing = (transcript) => transcript;

/** The same, among the logs beside a file on disk. Those whose names are nearest to its own are read first. */
export async function placingOnDisk(
  host: Host,
  file: string,
  transcript: Transcript,
  countsOnce: boolean,
): Promise<Placing> {
  const { files } = host;
  if (transcript.kind !== 'log' || !LOG_FILE.test(file) || !files.isStored(file)) return ALONE;
  const folder = files.paths.dirname(file);
  const entries = await files.list(folder).catch(() => []);
  const paths = entries
    .flatMap(({ name, isFolder }) => (!isFolder && LOG_FILE.test(name) ? files.paths.join(folder, name) : []))
    .sort();
  const own = files.paths.join(file);
  if (paths.length < 2) return ALONE;
  const nearest = paths
    .map((path, rank) => ({ path, distance: Math.abs(rank - paths.indexOf(own)) }))
    .sort((a, b) => a.distance - b.distance);
  const taken = new Set([own]);
  let bytes = 0;
  for (const { path } of nearest) {
    const sizeBytes = await files.stream(path).then(
      (stream) => stream.sizeBytes ?? 0,
      () => Infinity,
    );
    if (path === own || bytes + sizeBytes > MOST_BYTES_BESIDE) continue;
    bytes += sizeBytes;
    taken.add(path);
  }
  const found = [...taken].sort().map((path): FoundFile => ({ file: path, isNamed: false }));
  return placingAmong(await TrafficSource.open(new Workspace(host), found, { skims: true }), own, transcript, {
    countsOnce,
  });
}

/**
 * For a view of one file. Its first calls are judged against the log before it. With `countsOnce`, the calls that it
 * repeats of that log are left to it, and the result can be replayed. Logs that were named together are `isOneTraffic`,
 * so that even a new conversation is judged against the log before.
 */
export async function placingAmong(
  source: TrafficSource,
  file: string,
  transcript: Transcript,
  { countsOnce, isOneTraffic }: { readonly countsOnce?: boolean; readonly isOneTraffic?: boolean },
): Promise<Placing> {
  const { logs } = source;
  const log = logs.find((each) => each.file === file);
  if (!log || transcript.kind !== 'log' || log.nature === 'untimed') return ALONE;
  if (log.nature === 'timed') {
    const earlier = await endOfLogsBefore(source, log, transcript.calls, isOneTraffic ? RECENT_CALLS : 0);
    return earlier.length === 0 ? ALONE : (version) => ({ ...version, earlier });
  }
  const alike = logs.filter(({ head }) => head.format === log.head.format);
  const assembly = new Assembly(alike);
  // Skims already say where each of their calls is at home.
  for (const [other] of log.skim ? [] : assembly.caches) {
    if (other === log) break;
    if (!countsOnce && other !== assembly.parentOf(log)) continue;
    assembly.placeTranscript(other, (await (source.opened.get(other) as LogFile).readWhole()).transcript);
  }
  const placed = assembly.placeTranscript(log, transcript);
  // A log that is nothing but a copy is shown for what it holds.
  const marksCopies = countsOnce && placed.calls.some(({ isCountedElsewhere }) => !isCountedElsewhere);
  const changes = new Map<string | number, Partial<Call>>();
  const keyOf = (call: Call): string | number => call.reply?.id ?? contentOf(call);
  for (const [index, { continues, timeMs, followsCompaction, isCountedElsewhere }] of placed.calls.entries()) {
    const read = transcript.calls[index] as Call;
    if (marksCopies && isCountedElsewhere && !read.isNested) changes.set(keyOf(read), { isCountedElsewhere });
    else if (continues !== read.continues) changes.set(keyOf(read), { continues, timeMs, followsCompaction });
  }
  if (changes.size === 0) return ALONE;
  const earlier = placed.earlier?.map((call) => ({ ...call, cache: undefined }));
  const changed = new WeakMap<Call, Call>();
  const change = (call: Call): Call => remembered(changed, call, () => ({ ...call, ...changes.get(keyOf(call)) }));
  return (version) => ({ ...version, earlier, calls: version.calls.map(change) });
}

/** A conversation that paused may go on from any of the logs before, and not only from the latest. */
async function endOfLogsBefore(
  source: TrafficSource,
  own: Log,
  calls: readonly Call[],
  leastCalls: number,
): Promise<Call[]> {
  const before = source.logs.filter(({ nature, startMs }) => nature === 'timed' && startMs < own.startMs);
  let earlier: Call[] = [];
  for (const log of before.sort((a, b) => b.startMs - a.startMs).slice(0, MOST_LOGS_TRIED)) {
    if (earlier.length >= leastCalls && !beginsMidway(calls, earlier)) break;
    const end = await endOf(source.opened.get(log) as LogFile, own.startMs);
    const needed = new Set([...callsContinuedBy(calls, end), ...end.slice(Math.max(0, end.length - leastCalls))]);
    // One of these logs may be a copy of another.
    const known = new Set(earlier.map(contentOf));
    const added = [...needed].map((call) => withoutUntrue(call, log.untrue));
    const all = [...added.filter((call) => !known.has(contentOf(call))), ...earlier];
    earlier = startOrder(all).map((index) => all[index] as Call);
  }
  return earlier;
}

/** Its last calls before `untilMs`, in the order in which they started. */
async function endOf(file: LogFile, untilMs: number): Promise<Call[]> {
  const end: Arrival[] = [];
  let characters = 0;
  for await (const arrival of file.arrivals()) {
    if (arrival.orderMs >= untilMs) continue;
    end.push(arrival);
    characters += arrival.characters;
    while (characters > MOST_KEPT_CHARACTERS && end.length > 1) characters -= end.shift()?.characters ?? 0;
  }
  return end.sort((a, b) => a.orderMs - b.orderMs).map(({ call }) => call);
}
