import type { Engine } from '../../core/engine';
import { groupBy } from '../../core/group-by';
import { Ledger } from '../../core/report/ledger';
import { isShareable } from '../../core/report/tally';
import { type Call, conversationsOf, type Transcript } from '../../core/transcript';

export interface ReadFile {
  readonly file: string;
  readonly engine: Engine;
  readonly transcript: Transcript;
}

/** Files that are replayed as one log. It has the name of the first, and `parts` are all of them as they were read. */
export type JoinedLog<File extends ReadFile> = File & { readonly parts: readonly File[] };

export function apart<File extends ReadFile>(files: readonly File[]): JoinedLog<File>[] {
  return files.map((file) => ({ ...file, parts: [file] }));
}

/** The traffic that `report` sees: each call once, and a conversation that goes on in another file whole. */
export function joinLogs<File extends ReadFile>(read: readonly File[]): JoinedLog<File>[] {
  if (read.length < 2) return apart(read);
  const files = withoutCopies(apart(read));
  // Files that share a conversation form a group, for which one of them, its leader, stands.
  const leaders = new Map<ReadFile, ReadFile>();
  const leaderOf = (file: ReadFile): ReadFile => {
    let leader = file;
    for (let next = leaders.get(leader); next; next = leaders.get(leader)) leader = next;
    if (leader !== file) leaders.set(file, leader);
    return leader;
  };
  for (const joinable of groupBy(files.filter(mayBeRotated), ({ engine }) => engine).values()) {
    const owners = joinable.flatMap((file) => file.transcript.calls.map(() => file));
    for (const indexes of conversationsOf(joinable.flatMap(({ transcript }) => transcript.calls))) {
      const [leader, ...others] = new Set(indexes.map((index) => leaderOf(owners[index] as ReadFile)));
      for (const other of others) leaders.set(other, leader as ReadFile);
    }
  }
  return [...groupBy(files, leaderOf).values()].map((group) => {
    if (group.length === 1) return group[0];
    const calls = group.flatMap(({ transcript }) => transcript.calls).sort((a, b) => (a.timeMs ?? 0) - (b.timeMs ?? 0));
    return { ...withCalls(group[0], calls), parts: group.flatMap(({ parts }) => parts) };
  });
}

/** Only times can put the calls of two files in order. */
function mayBeRotated({ transcript: { kind, calls } }: ReadFile): boolean {
  return kind === 'log' && calls.every((call) => isShareable(call) && call.timeMs !== null);
}

/** The longest log keeps its calls, so that an earlier copy of it drops out and does not cut it in two. */
function withoutCopies<File extends ReadFile>(files: readonly File[]): File[] {
  const ledger = new Ledger();
  const ownCalls = new Map(
    files
      .filter(({ transcript }) => transcript.kind === 'log')
      .sort((a, b) => b.transcript.calls.length - a.transcript.calls.length)
      .map((file) => [file, file.transcript.calls.filter((call) => ledger.claim(call))]),
  );
  return files.flatMap((file) => {
    const calls = ownCalls.get(file);
    if (!calls || calls.length === file.transcript.calls.length) return [file];
    return calls.length === 0 ? [] : [withCalls(file, calls)];
  });
}

function withCalls<File extends ReadFile>(file: File, calls: readonly Call[]): File {
  return { ...file, transcript: { ...file.transcript, calls, statedTotal: undefined } };
}
