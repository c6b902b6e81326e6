import { Assembly } from '../../core/traffic/assembly';
import type { Call, Transcript } from '../../core/transcript';
import type { Watch } from '../watch';
import type { TrafficSource } from './traffic-source';

/** Marks the calls of a file that a report leaves to another log. Ask once for each file. */
export type CountingOnce = (file: string, transcript: Transcript) => Transcript;

export async function countingOnceAmong(source: TrafficSource, watch: Watch): Promise<CountingOnce> {
  const assembly = new Assembly(source.logs);
  const ownByFile = new Map<string, Set<number>>();
  const count = ({ origin, isCountedElsewhere }: Call): void => {
    if (origin && !isCountedElsewhere) ownByFile.get(origin.file)?.add(origin.request);
  };
  for await (const { logs, whole, arrivals } of source.read(watch, assembly)) {
    for (const { file } of logs) ownByFile.set(file, new Set());
    if (whole) whole.calls.forEach(count);
    else for await (const { call } of arrivals) count(call);
  }
  return (file, transcript) => {
    const log = source.logs.find((each) => each.file === file);
    if (!log) return transcript;
    // A reading passes over the logs that were skimmed.
    if (!ownByFile.has(file)) {
      ownByFile.set(file, new Set());
      assembly.placeTranscript(log, transcript).calls.forEach(count);
    }
    const own = ownByFile.get(file);
    const calls = transcript.calls.map((call, request): Call =>
      own?.has(request) ? call : { ...call, isCountedElsewhere: true },
    );
    return { ...transcript, calls };
  };
}
