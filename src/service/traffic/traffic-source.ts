import type { Engine } from '../../core/engine';
import type { Group } from '../../core/group-by';
import { needsBodies } from '../../core/report/needs-bodies';
import { Assembly } from '../../core/traffic/assembly';
import type { Log } from '../../core/traffic/log';
import { type Arrival, StartOrder } from '../../core/traffic/stream';
import type { Transcript } from '../../core/transcript';
import { FileError, inFile } from '../files/file-error';
import { type FoundFile, readEach } from '../files/find-files';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';
import { LogFile, type NumberedArrival, type ReadOptions } from './log-file';

/** Transcripts that the first look had to read are kept up to this size in all. The others are read again. */
const MOST_HELD_CHARACTERS = 32_000_000;
/** Up to this size, a skimmed log that also records whole requests is read again if they can explain its misses. */
const MOST_BYTES_READ_TWICE = 100_000_000;

/** The calls that share one cache: a file read whole, or a stream in the order in which they started. */
export type CacheFeed = { readonly engine: Engine; readonly logs: Group<Log> } & (
  | { readonly whole: Transcript; readonly arrivals?: undefined }
  | { readonly whole?: undefined; readonly arrivals: AsyncIterable<Arrival> }
);

/** The one loader of traffic. It reads files for an `Assembly`, as often as asked. */
export class TrafficSource {
  private constructor(
    private readonly workspace: Workspace,
    private readonly options: ReadOptions,
    readonly opened: ReadonlyMap<Log, LogFile>,
    private readonly named: ReadonlySet<string>,
    /** Files from folders that could not be read. A reading may add to them. Trouble with a named file is thrown. */
    readonly unreadable: FileError[],
  ) {}

  static async open(
    workspace: Workspace,
    found: readonly FoundFile[],
    options: ReadOptions,
    watch: Watch = {},
  ): Promise<TrafficSource> {
    let heldCharacters = 0;
    const open = async (each: FoundFile, part: Watch): Promise<[Log, LogFile]> => {
      if (workspace.host.isDueToYield()) await workspace.host.yieldToEvents();
      const opened = await LogFile.open(workspace, each, options, part);
      heldCharacters += opened.held?.text.length ?? 0;
      if (heldCharacters > MOST_HELD_CHARACTERS && !opened.isPipe && found.length > 1) opened.held = undefined;
      return [opened.log, opened];
    };
    const { results, unreadable } = await readEach(found, open, watch);
    const named = new Set(found.flatMap(({ file, isNamed }) => (isNamed ? file : [])));
    return new TrafficSource(workspace, options, new Map(results), named, unreadable);
  }

  /** In the order in which they were found. */
  get logs(): Log[] {
    return [...this.opened.keys()].filter((log) => !this.unreadable.some(({ file }) => file === log.file));
  }

  /** Use up each feed before asking for the next. */
  async *read(watch: Watch = {}, assembly = new Assembly(this.logs)): AsyncGenerator<CacheFeed> {
    for (const [rank, logs] of assembly.caches.entries()) {
      watch.signal?.throwIfAborted();
      const [log] = logs;
      const [{ engine, skim }, opened] = [log, this.opened.get(log) as LogFile];
      const canReadTwice = !opened.isPipe && opened.scannedBytes <= MOST_BYTES_READ_TWICE;
      if (this.options.skims && skim && !(canReadTwice && needsBodies(skim, engine))) continue;
      const part = partOf(watch, rank, assembly.caches.length, log.file);
      part.onProgress?.(0);
      if (log.nature !== 'whole') {
        yield { engine, logs, arrivals: this.merged(logs, assembly, part) };
        continue;
      }
      const read = await this.unlessBroken(log, () => opened.readCalls());
      if (!read) continue;
      log.head = { ...read, calls: [] };
      yield { engine, logs, whole: assembly.placeTranscript(log, read) };
    }
  }

  /** Always reads on in the log that is furthest behind, and opens each only when its time has come. */
  private async *merged(logs: readonly Log[], assembly: Assembly, watch: Watch): AsyncGenerator<Arrival> {
    const { host } = this.workspace;
    const files = logs.map((log) => this.opened.get(log) as LogFile);
    const waiting = files.toSorted((a, b) => a.log.startMs - b.log.startMs || 0).reverse();
    const heads = new Map<AsyncGenerator<NumberedArrival>, { log: Log; next: NumberedArrival }>();
    const order = new StartOrder();
    const readOn = async (reading: AsyncGenerator<NumberedArrival>, log: Log): Promise<void> => {
      const result = await this.unlessBroken(log, () => reading.next());
      if (result && !result.done) heads.set(reading, { log, next: result.value });
      else heads.delete(reading);
    };
    async function* paced(arrivals: readonly Arrival[]): AsyncGenerator<Arrival> {
      for (const arrival of arrivals) {
        yield arrival;
        if (!host.isDueToYield()) continue;
        watch.onProgress?.(files.reduce((sum, { share }) => sum + share, 0) / files.length);
        await host.yieldToEvents();
        watch.signal?.throwIfAborted();
      }
    }
    try {
      while (heads.size + waiting.length > 0) {
        watch.signal?.throwIfAborted();
        const [first, ...others] = heads;
        const behind = first && others.reduce((a, b) => (b[1].next.orderMs < a[1].next.orderMs ? b : a), first);
        const unopened = waiting.at(-1);
        if (unopened && (!behind || unopened.log.startMs <= behind[1].next.orderMs)) {
          waiting.pop();
          await readOn(unopened.arrivals(), unopened.log);
        } else if (behind) {
          const [reading, { log, next }] = behind;
          const call = assembly.placeCall(log, next.call, next.request);
          if (call) yield* paced(order.add({ ...next, call }));
          await readOn(reading, log);
        }
      }
      yield* paced(order.release());
    } finally {
      for (const reading of heads.keys()) await reading.return(undefined);
    }
  }

  private async unlessBroken<Result>({ file }: Log, read: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await inFile(file, read);
    } catch (error) {
      if (this.named.has(file) || !(error instanceof FileError)) throw error;
      this.unreadable.push(error);
      return undefined;
    }
  }
}
