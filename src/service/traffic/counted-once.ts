import { Assembly } from '../../core/traffic/assembly';
import type { Call, Transcript } from '../../core/transcript';
import type { Watch } from '../watch';
import { type Counted, createInterleaving } from './interleaved';
import type { LogFile } from './log-file';
import type { TrafficSource } from './traffic-source';

/** Marks the calls of a file that a report leaves to another log, and adds those made between them. Ask once for each file. */
export type CountingOnce = (file: string, transcript: Transcript) => Promise<Transcript>;

export async function countingOnceAmong(source: TrafficSource, watch: Watch): Promise<CountingOnce> {
  const assembly = new Assembly(source.logs);
  const byFile = new Map<string, Counted>();
  const begin = (opened: LogFile): Counted => {
    const counted = { opened, own: new Set<number>(), endMs: -Infinity };
    byFile.set(opened.file, counted);
    return counted;
  };
  const count = ({ origin, isCountedElsewhere, timeMs }: Call): void => {
    const counted = origin && byFile.get(origin.file);
    if (!counted || isCountedElsewhere) return;
    counted.own.add(origin.request);
    counted.endMs = Math.max(counted.endMs, timeMs ?? -Infinity);
  };
  for await (const { logs, whole, arrivals } of source.read(watch, assembly)) {
    for (const log of logs) begin(source.opened.get(log) as LogFile);
    if (whole) whole.calls.forEach(count);
    else for await (const { call } of arrivals) count(call);
  }
  const interleavedWith = createInterleaving([...byFile.values()]);
  return async (file, transcript) => {
    const log = source.logs.find((each) => each.file === file);
    if (!log) return transcript;
    let counted = byFile.get(file);
    // A reading passes over the logs that were skimmed.
    if (!counted) {
      counted = begin(source.opened.get(log) as LogFile);
      assembly.placeTranscript(log, transcript).calls.forEach(count);
    }
    const { own } = counted;
    const calls = transcript.calls.map((call, request): Call =>
      own.has(request) ? call : { ...call, isCountedElsewhere: true },
    );
    return { ...transcript, calls, interleaved: await interleavedWith(counted, calls) };
  };
}
