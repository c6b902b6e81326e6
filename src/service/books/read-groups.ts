import type { FoundFile } from '../files/find-files';
import type { Thread } from '../host';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { type Reading, readTogether } from './reading';

/** Starting a thread takes about as long as reading this much. */
const BYTES_FOR_A_THREAD = 24_000_000;
/** Small files go to a thread several at a time. */
const BATCH_BYTES = 4_000_000;

/** Groups of files for one thread, each to be read by itself. */
export interface Batch {
  readonly groups: readonly (readonly FoundFile[])[];
  readonly putsOffApplications: boolean;
  readonly configFile: string | undefined;
}

export async function readBatch(workspace: Workspace, batch: Batch, watch?: Watch): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const group of batch.groups)
    readings.push(await readTogether(workspace, group, batch.putsOffApplications, watch));
  return readings;
}

/** Reads each group by itself, on as many cores as are worth starting. The readings come in no particular order. */
export async function readGroups(
  workspace: Workspace,
  groups: readonly (readonly FoundFile[])[],
  { putsOffApplications, bytesOf }: Pick<Batch, 'putsOffApplications'> & { bytesOf: (found: FoundFile) => number },
  { signal, onProgress }: Watch,
): Promise<Reading[]> {
  const waiting = batchesOf(groups, bytesOf);
  const allBytes = waiting.reduce((sum, { bytes }) => sum + bytes, 0);
  const mostThreads = Math.min(waiting.length - 1, Math.floor(allBytes / BYTES_FOR_A_THREAD));
  const threads = workspace.host.startThreads?.(mostThreads) ?? [];
  const readings: Reading[] = [];
  let [doneBytes, hasEnded] = [0, false];

  async function work(thread?: Thread): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const { bytes } = next;
      const batch = { groups: next.groups, putsOffApplications, configFile: workspace.configFile };
      const readHere = (): Promise<Reading[]> =>
        readBatch(workspace, batch, {
          signal,
          onProgress: (share, detail) =>
            onProgress?.(allBytes ? (doneBytes + share * bytes) / allBytes : share, detail),
        });
      // Whatever stopped a thread is either no trouble here, or is thrown with its proper cause.
      readings.push(...(await (thread?.read(batch).catch(() => (hasEnded ? [] : readHere())) ?? readHere())));
      doneBytes += bytes;
    }
  }

  const end = (): void => {
    hasEnded = true;
    waiting.length = 0;
    for (const thread of threads) thread.stop();
  };
  signal?.addEventListener('abort', end);
  try {
    // Each thread holds a second batch, so that it does not wait while this one is busy.
    await Promise.all([work(), ...[...threads, ...threads].map((thread) => work(thread))]);
    signal?.throwIfAborted();
    return readings;
  } finally {
    signal?.removeEventListener('abort', end);
    end();
  }
}

/** The largest come first, so that no core is left with one at the end. */
function batchesOf(
  groups: Batch['groups'],
  bytesOf: (found: FoundFile) => number,
): { groups: (readonly FoundFile[])[]; bytes: number }[] {
  const sized = groups.map((group) => ({ group, bytes: group.reduce((sum, found) => sum + bytesOf(found), 0) }));
  const batches: ReturnType<typeof batchesOf> = [];
  for (const { group, bytes } of sized.sort((a, b) => b.bytes - a.bytes)) {
    const last = batches.at(-1);
    if (!last || last.bytes + bytes > BATCH_BYTES) batches.push({ groups: [group], bytes });
    else {
      last.groups.push(group);
      last.bytes += bytes;
    }
  }
  return batches;
}
