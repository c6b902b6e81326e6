import { remembered } from '../../core/remembered';
import type { Books } from '../../core/report/books';
import { DAY_MS } from '../../core/report/period';
import { hashValue } from '../../core/transcript';
import type { FoundFile } from '../files/find-files';
import type { FileState, Host } from '../host';
import type { Workspace } from '../workspace';
import type { Reading } from './reading';
import { Shelf } from './shelf';

interface Entry {
  readonly reading: Reading<Books>;
  /** Of each of its files: where it is, and all that the reading of it depended on. */
  readonly paths: readonly string[];
  readonly stamps: readonly string[];
  /** A call without a time is priced as of today, so such a reading holds only on that day. */
  readonly day: number | undefined;
}

/** What earlier reports read of some files. An entry lies with the others of the folder of its first file. */
export class LogIndex {
  private constructor(
    private readonly host: Host,
    /** By name, in the order in which the files were found. Undefined for a file whose next change might not show. */
    private readonly stamps: ReadonlyMap<string, string | undefined>,
    private readonly shelves: ReadonlyMap<string, Shelf<Entry>>,
  ) {}

  /** `states` must be taken before the files are read, so that a change during the reading shows next time. */
  static async open({ host, projects }: Workspace, states: ReadonlyMap<FoundFile, FileState>): Promise<LogIndex> {
    const [stamps, shelves] = [new Map<string, string | undefined>(), new Map<string, Shelf<Entry>>()];
    const settingsByFolder = new Map<string, Promise<number>>();
    async function openFolder(folder: string): Promise<number> {
      const path = host.files.paths.resolve(folder);
      if (host.index) shelves.set(path, new Shelf(host.index, path));
      const { config, file } = await projects.of(folder);
      return hashValue([config, file, host.counter.method]);
    }
    for (const [{ file, isNamed }, { stamp }] of states) {
      const folder = host.files.paths.dirname(file);
      const settings = await remembered(settingsByFolder, folder, () => openFolder(folder));
      stamps.set(file, stamp && `${stamp} ${settings} ${isNamed}`);
    }
    return new LogIndex(host, stamps, shelves);
  }

  /** The readings that still hold, no two of the same file, and the files of each of the others. */
  recall(): { held: Reading<Books>[]; outdated: string[][] } {
    const ranks = new Map([...this.stamps.keys()].map((file, rank) => [file, rank]));
    const [held, outdated]: [Reading<Books>[], string[][]] = [[], []];
    for (const { reading, stamps, day } of [...this.shelves.values()].flatMap(({ entries }) => entries)) {
      const files = reading.found.map(({ file }) => file);
      // Of two equal copies of a call the first one counts, so the order must be the same too.
      const isInOrder = files.every((file, at) => (ranks.get(file) ?? -1) > (ranks.get(files[at - 1] ?? '') ?? -1));
      const isSame = isInOrder && files.every((file, at) => this.stamps.get(file) === stamps[at]);
      if (!isSame || (day ?? this.today) !== this.today) outdated.push(files);
      else {
        held.push(reading);
        for (const file of files) ranks.delete(file);
      }
    }
    return { held, outdated };
  }

  /** `readings` take the place of all else that is known of their files. What is known of a deleted file goes. */
  keep(readings: readonly Reading<Books>[]): void {
    const { files } = this.host;
    const added = new Set(readings);
    const keptByFolder = new Map<string, Entry[]>();
    const isThere = ({ paths }: Entry): boolean => paths.every((path) => files.exists(path));
    const isOfOtherFiles = (entry: Entry): boolean =>
      !entry.reading.found.some(({ file }) => this.stamps.has(file)) && isThere(entry);
    for (const [folder, { entries }] of this.shelves)
      keptByFolder.set(
        folder,
        entries.filter((entry) => added.delete(entry.reading) || isOfOtherFiles(entry)),
      );
    for (const entry of [...added].flatMap((reading) => this.entryOf(reading) ?? []))
      keptByFolder.get(files.paths.dirname(entry.paths[0] ?? ''))?.push(entry);
    for (const [folder, kept] of keptByFolder) this.shelves.get(folder)?.store(kept, isThere);
  }

  private entryOf(reading: Reading<Books>): Entry | undefined {
    const { found, result: books, hadTrouble } = reading;
    const stamps = found.flatMap(({ file }) => this.stamps.get(file) ?? []);
    if (!books || hadTrouble || stamps.length < found.length) return undefined;
    const paths = found.map(({ file }) => this.host.files.paths.resolve(file));
    return { reading, paths, stamps, day: books.runs.every(({ isDated }) => isDated) ? undefined : this.today };
  }

  private get today(): number {
    return Math.floor(this.host.nowMs() / DAY_MS);
  }
}
