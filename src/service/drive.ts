import type { Work } from '../core/work';
import type { Host } from './host';
import type { Watch } from './watch';

/** Often enough that a cancellation is felt at once, and rarely enough to cost nothing. */
const SLICE_MS = 25;

/** Runs a job of the core's, letting other events in as it goes. It throws between two calls if it is cancelled. */
export async function drive<Result>(
  work: Work<Result>,
  host: Host,
  { onProgress, signal }: Watch = {},
): Promise<Result> {
  signal?.throwIfAborted();
  for (let dueMs = performance.now() + SLICE_MS; ;) {
    const next = work.next();
    if (next.done) return next.value;
    if (performance.now() < dueMs) continue;
    onProgress?.(next.value);
    await host.yieldToEvents();
    signal?.throwIfAborted();
    dueMs = performance.now() + SLICE_MS;
  }
}
