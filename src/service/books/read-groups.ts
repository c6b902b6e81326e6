import { contextTask } from '../context-pieces';
import type { FoundFile } from '../files/find-files';
import type { Thread } from '../host';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { BOOKKEEPING } from './bookkeeping';
import { type Order, type Reading, readTogether, type Task } from './reading';

/** Starting a thread takes about as long as reading this much. */
const BYTES_FOR_A_THREAD = 24_000_000;
/** Small files go to a thread several at a time. */
const BATCH_BYTES = 4_000_000;

/** Groups of files for one thread, each to be read by itself. */
export interface Batch {
  readonly order: Order;
  readonly groups: readonly (readonly FoundFile[])[];
  readonly putsOffApplications: boolean;
  readonly configFile: string | undefined;
}

/** What a thread does with a batch. */
export function readBatch(workspace: Workspace, batch: Batch): Promise<Reading<unknown>[]> {
  return readEachGroup<unknown>(
    workspace,
    batch.order.name === 'books' ? BOOKKEEPING : contextTask(batch.order),
    batch,
  );
}

async function readEachGroup<Result>(
  workspace: Workspace,
  task: Task<Result>,
  batch: Batch,
  watch?: Watch,
): Promise<Reading<Result>[]> {
  const readings: Reading<Result>[] = [];
  for (const group of batch.groups)
    readings.push(await readTogether(workspace, task, group, batch.putsOffApplications, watch));
  return readings;
}

/** Reads each group by itself, on as many cores as are worth starting. The readings come in no particular order. */
export async function readGroups<Result>(
  workspace: Workspace,
  task: Task<Result>,
  groups: readonly (readonly FoundFile[])[],
  { putsOffApplications, bytesOf }: Pick<Batch, 'putsOffApplications'> & { bytesOf: (found: FoundFile) => number },
  { signal, onProgress }: Watch,
): Promise<Reading<Result>[]> {
  const waiting = batchesOf(groups, bytesOf);
  const allBytes = waiting.reduce((sum, { bytes }) => sum + bytes, 0);
  const mostThreads = Math.min(waiting.length - 1, Math.floor(allBytes / BYTES_FOR_A_THREAD));
  const threads = workspace.host.startThreads?.(mostThreads) ?? [];
  const readings: Reading<Result>[] = [];
  let [doneBytes, hasEnded] = [0, false];

  async function work(thread?: Thread): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const { bytes } = next;
      const batch = { order: task.order, groups: next.groups, putsOffApplications, configFile: workspace.configFile };
      const readHere = (): Promise<Reading<Result>[]> =>
        readEachGroup(workspace, task, batch, {
          signal,
          onProgress: (share, detail) =>
            onProgress?.(allBytes ? (doneBytes + share * bytes) / allBytes : share, detail),
        });
      const there = thread?.read(batch) as Promise<Reading<Result>[]> | undefined;
      // Whatever stopped a thread is either no trouble here, or is thrown with its proper cause.
      readings.push(...(await (there?.catch(() => (hasEnded ? [] : readHere())) ?? readHere())));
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
