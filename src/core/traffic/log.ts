import type { Engine } from '../engine';
import type { Skim } from '../readers/skim';
import type { Call, Transcript } from '../transcript';
import { type Untrue, untruePartOf, withNoteOn } from '../stepper/made-up-usage';

/** What a first look at a file shows, which is enough to give it its place in the traffic. It holds no call. */
export interface Log {
  readonly file: string;
  readonly engine: Engine;
  /** Its transcript without the calls. Of a streamed log, `problems` is complete only once it has been read. */
  head: Transcript;
  /**
   * `timed`: requests that may go on in any other such log, and share its cache. `untimed`: requests that nothing
   * puts in order with another file's. `whole`: a file that names its own conversations, or a single body.
   */
  readonly nature: 'timed' | 'untimed' | 'whole';
  /** A ready-made program's own record of its conversations. */
  readonly isAgentLog: boolean;
  readonly untrue: Untrue | undefined;
  readonly startMs: number;
  /** Of the calls that were looked at. */
  readonly endMs: number;
  readonly skim?: Skim;
}

/** `transcript` may be only the opening of a log of requests. */
export function logOf(file: string, engine: Engine, transcript: Transcript): Log {
  const { calls, kind } = transcript;
  const times = calls.flatMap(({ timeMs }) => timeMs ?? []);
  const isLoose = kind === 'log' && calls.length > 0 && calls.every(isInNoThread);
  const untrue = untruePartOf(calls, engine);
  return {
    file,
    engine,
    head: { ...(untrue && isLoose ? withNoteOn(untrue, transcript) : transcript), calls: [] },
    nature: !isLoose ? 'whole' : times.length > 0 ? 'timed' : 'untimed',
    isAgentLog: !isLoose && calls.every(({ client }) => client !== undefined),
    untrue,
    startMs: times.reduce((least, timeMs) => Math.min(least, timeMs), Infinity),
    endMs: times.reduce((most, timeMs) => Math.max(most, timeMs), 0),
  };
}

export function skimmedLogOf(skim: Skim, engine: Engine): Log {
  const head: Transcript = { format: skim.formatId, kind: 'log', calls: [], problems: [] };
  return { ...logOf(skim.file, engine, head), endMs: skim.endMs, skim };
}

/** A call that its file puts in no conversation may continue one in any file. */
export function isInNoThread({ thread }: Call): boolean {
  return thread === undefined;
}
