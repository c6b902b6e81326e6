import type { Work } from '../core/work';
import type { Host } from './host';
import type { Watch } from './watch';

/** Runs a job of the core, now and then telling its progress and letting other events in. Throws if it is cancelled. */
export async function drive<Result>(
  work: Work<Result>,
  host: Host,
  { onProgress, signal }: Watch = {},
): Promise<Result> {
  for (;;) {
    signal?.throwIfAborted();
    const next = work.next();
    if (next.done) return next.value;
    if (host.isDueToYield()) {
      onProgress?.(next.value);
      await host.yieldToEvents();
    }
  }
}

/** Lets several callers drive one job. It is done once, and one that cancels leaves its progress to the others. */
export function shareWork<Result>(work: Work<Result>): () => Work<Result> {
  let outcome: { value: Result } | { error: unknown } | undefined;
  return function* join() {
    while (!outcome) {
      try {
        const next = work.next();
        if (next.done) outcome = { value: next.value };
        else yield next.value;
      } catch (error) {
        outcome = { error };
      }
    }
    if ('error' in outcome) throw outcome.error;
    return outcome.value;
  };
}
