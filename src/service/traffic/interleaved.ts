// Workers that each write a log of their own share one cache, and a conversation may pass from one to another.
import { remembered } from '../../core/remembered';
import { contentOf } from '../../core/stepper/copies';
import { withoutUntrue } from '../../core/stepper/made-up-usage';
import { gapsIn } from '../../core/traffic/continued';
import { type Call, startOrder } from '../../core/transcript';
import type { LogFile } from './log-file';

/** The calls of these logs are held in memory. */
const MOST_HELD_BYTES = 300_000_000;

/** What a reading of all the logs showed of one. */
export interface Counted {
  readonly opened: LogFile;
  /** The numbers of the calls that it pays for. */
  readonly own: Set<number>;
  endMs: number;
}

/**
 * Gives the calls that other logs made while one was being written, in the order in which they started. None unless they
 * hold turns that its `calls` skip, since logs that were only written at the same time may be of separate runs.
 */
export function createInterleaving(all: readonly Counted[]): (one: Counted, calls: readonly Call[]) => Promise<Call[]> {
  const held = new Map<Counted, Promise<Call[]>>();
  return async (one, calls) => {
    const { startMs, engine, nature } = one.opened.log;
    const gaps = nature === 'timed' ? gapsIn(calls) : 0;
    if (gaps === 0) return [];
    const others = all.filter(({ opened: { log }, endMs }) => {
      const sharesCache = log !== one.opened.log && log.nature === 'timed' && log.engine === engine;
      return sharesCache && log.startMs <= one.endMs && endMs >= startMs;
    });
    for (const other of held.keys()) if (other !== one && !others.includes(other)) held.delete(other);
    let bytes = 0;
    const lists: Call[][] = [];
    for (const other of others)
      if ((bytes += other.opened.sizeBytes ?? 0) <= MOST_HELD_BYTES)
        lists.push(await remembered(held, other, () => ownCallsOf(other)));
    // A log steps its own copies of the calls that a backup pays for.
    const copies = new Set(calls.filter(({ isCountedElsewhere }) => isCountedElsewhere).map(contentOf));
    const isMeanwhile = ({ timeMs }: Call): boolean => timeMs !== null && timeMs >= startMs && timeMs <= one.endMs;
    const between = lists.flat().filter((call) => isMeanwhile(call) && !copies.has(contentOf(call)));
    return gapsIn(calls, between) < gaps ? startOrder(between).map((index) => between[index] as Call) : [];
  };
}

async function ownCallsOf({ opened, own }: Counted): Promise<Call[]> {
  const calls: Call[] = [];
  for await (const { call, request } of opened.arrivals())
    if (own.has(request)) calls.push(withoutUntrue(call, opened.log.untrue));
  return calls;
}
