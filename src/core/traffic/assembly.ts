import type { Engine } from '../engine';
import { type Group, groupBy } from '../group-by';
import { remembered } from '../remembered';
import { type Call, type Hash, hashText, seriesOf, type Transcript } from '../transcript';
import { Copies } from '../stepper/copies';
import { earlierCopiesAmong } from './earlier-copies';
import type { Log } from './log';
import { believed, withoutUntrue } from '../stepper/made-up-usage';
import { SkimmedLogs } from './skimmed-logs';
import { Forks } from './forks';
import { APPLICATIONS, type Ties } from './ties';

/** What decides when a log is read. */
export interface Standing {
  readonly isEarlierCopy: boolean;
  readonly depth: number;
  readonly endMs: number;
}

/**
 * A log comes before its earlier copies, and a parent before its forks. Whole requests explain the most. Of two other
 * logs, the one that ended later resumed the other.
 */
export function byStanding(a: Standing, b: Standing): number {
  return Number(a.isEarlierCopy) - Number(b.isEarlierCopy) || a.depth - b.depth || a.endMs - b.endMs;
}

/**
 * Decides what any number of logs come to: which share a cache, which calls are copies, which go on from another log,
 * whose usage is real, and where each call is from. Use one for each reading of the logs.
 */
export class Assembly {
  /** The logs of each cache, in the order in which to read them. Of two copies of a call, the first one read counts. */
  readonly caches: readonly Group<Log>[];
  private readonly copies = new Copies();
  private readonly skimsByEngine = new Map<Engine, SkimmedLogs>();
  private readonly cacheByLog = new Map<Log, number>();
  private readonly earlierCopies: ReadonlySet<Log>;
  private readonly forks: Forks;

  constructor(logs: readonly Log[]) {
    this.earlierCopies = earlierCopiesAmong(logs);
    this.forks = new Forks(logs.filter((log) => !this.earlierCopies.has(log)));
    const ordered = logs.toSorted((a, b) => byStanding(this.standingOf(a), this.standingOf(b)));
    this.caches = [...groupBy(ordered, (log) => (log.nature === 'timed' ? log.engine : log)).values()];
    for (const [cache, own] of this.caches.entries()) for (const log of own) this.cacheByLog.set(log, cache);
    for (const log of logs)
      if (log.skim)
        remembered(this.skimsByEngine, log.engine, () => new SkimmedLogs()).add(log.skim, this.earlierCopies.has(log));
  }

  /** The same in any assembly that holds the logs to which it is tied. */
  standingOf(log: Log): Standing {
    return {
      isEarlierCopy: this.earlierCopies.has(log),
      depth: this.forks.depthOf(log),
      endMs: log.nature === 'whole' ? log.endMs : -1,
    };
  }

  get skims(): ReadonlyMap<Engine, SkimmedLogs> {
    return this.skimsByEngine;
  }

  /** Complete once every call has been placed. */
  get ties(): Ties {
    const logs = this.caches.flat();
    const skims = logs.flatMap(({ skim }) => skim ?? []);
    const names = logs.flatMap(({ head: { descent } }) => [descent?.id, descent?.parentId]);
    const missingLines: Hash[] = [];
    for (const { sessionId, compactions, byReplyId } of skims) {
      for (const name of [sessionId, ...compactions.map(({ uuid }) => uuid)]) names.push(name);
      byReplyId.forEach(({ missingUuid }, id) => {
        names.push(id);
        if (missingUuid !== undefined) missingLines.push(hashText(missingUuid));
      });
    }
    const keys = this.copies.keys.concat(names.filter((name) => name !== undefined).map(hashText));
    if (logs.some(({ isAgentLog }) => !isAgentLog)) keys.push(APPLICATIONS);
    const lines = skims.map((skim) => skim.lineHashes());
    return { keys: new Float64Array(keys), lines, missingLines: new Float64Array(missingLines) };
  }

  /** Whether another kind of log pays for a call of these skims, which have settled their own copies. Ask last. */
  isCopy(call: Call, file: string, skims: SkimmedLogs): boolean {
    if (this.copies.isEmpty && this.skimsByEngine.size === 1) return false;
    return this.copies.originalOf(call, { file, format: skims.byFile.get(file)?.formatId }) !== undefined;
  }

  /** A call of a log of requests. Undefined for a copy whose cache holds the call already. */
  placeCall(log: Log, read: Call, request: number): Call | undefined {
    const call = this.place(log, read, request, this.originalOf(log, read));
    const isShared = (this.caches[call.cache ?? 0]?.length ?? 0) > 1;
    if (call.isCountedElsewhere && (isShared || call.countedIn === log.file)) return undefined;
    return withoutUntrue(call, log.untrue);
  }

  /** A whole file. The calls that it repeats stay in it, since its own go on from them. */
  placeTranscript(log: Log, transcript: Transcript): Transcript {
    const skims = log.skim && this.skimsByEngine.get(log.engine);
    const earlier: Call[] = [];
    const start = this.forks.startOf(log);
    const parentFile = this.parentOf(log)?.file;
    this.forks.remember(transcript);
    const calls = transcript.calls.map((read, request) => {
      const home = skims?.homeOf(read.reply?.id);
      const isAway = home && home.file !== log.file;
      const original = isAway ? home.file : transcript.kind === 'log' ? this.originalOf(log, read) : undefined;
      const call = this.place(log, read, request, original);
      if (start && request === 0) {
        earlier.push({ ...start, cache: call.cache, countedIn: parentFile });
        return { ...call, continues: start.reply?.id ?? undefined };
      }
      if (!skims || !home || call.isCountedElsewhere) return call;
      // A copy may have been written later in the reply, with more of its output.
      const reply = call.reply?.bill && { ...call.reply, bill: home.reply.bill };
      const isLater = (reply?.bill?.usage.output ?? 0) > (call.reply?.bill?.usage.output ?? 0);
      const own = isLater ? { ...call, reply } : call;
      const { continues, timeMs, followsCompaction } = skims.callOf(home);
      const parent = home.missingUuid === undefined ? undefined : skims.homeOf(continues);
      if (!parent || parent.file === log.file) return own;
      earlier.push({ ...skims.callOf(parent), continues: undefined, cache: call.cache, countedIn: parent.file });
      return { ...own, continues, timeMs, followsCompaction };
    });
    const descent = transcript.descent && { ...transcript.descent, parentFile };
    return believed({ ...transcript, calls, descent, ...(earlier.length > 0 && { earlier }) }, log.engine);
  }

  /** The log that this one names as the one that it was forked or spawned from. */
  parentOf(log: Log): Log | undefined {
    return this.forks.parentOf(log);
  }

  private originalOf({ file, head, untrue }: Log, call: Call): string | undefined {
    // A mock may give every reply the same id and usage, which then say nothing across formats.
    return this.copies.originalOf(call, { file, format: untrue ? undefined : head.format });
  }

  private place(log: Log, call: Call, request: number, countedIn: string | undefined): Call {
    const cache = this.cacheByLog.get(log);
    return {
      ...call,
      origin: { file: log.file, request },
      cache,
      ...(countedIn !== undefined && { isCountedElsewhere: true, countedIn }),
    };
  }
}

/** A log as it is, and a single body as the requests that led to it, each with its number. */
export function asLog(transcript: Transcript): Transcript {
  if (transcript.kind === 'log') return transcript;
  const calls = seriesOf(transcript).map((call, request) => ({
    ...call,
    origin: call.origin && { ...call.origin, request },
  }));
  return { ...transcript, kind: 'log', calls };
}

/** The calls of several caches as one transcript, file by file. */
export function joined([first, ...others]: Group<Transcript>): Transcript {
  if (others.length === 0) return first;
  const all = [first, ...others];
  return {
    ...first,
    kind: 'log',
    calls: all.flatMap((transcript) => asLog(transcript).calls),
    earlier: all.flatMap(({ earlier = [] }) => earlier),
    caveat: [...new Set(all.flatMap(({ caveat }) => caveat ?? []))].join(' ') || undefined,
    statedTotal: undefined,
  };
}
