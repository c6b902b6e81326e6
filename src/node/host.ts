import { setImmediate } from 'node:timers/promises';
import type { TextCounter } from '../core';
import type { Host, ReportAids } from '../service/host';
import { nodeFiles } from './files';
import { resolveCommit, textAtCommit } from './git';
import { ResultStore } from './result-store';
import { scanLines } from './scan-lines';

/** Short enough that a cancellation is felt at once, and long enough that yielding costs nothing. */
const SLICE_MS = 25;

/** `storageFolder` is where answers from the API are kept; by default, the user's cache folder. */
export function createNodeHost(counter: TextCounter, storageFolder?: string, aids?: ReportAids): Host {
  let results: ResultStore | undefined;
  let yieldAtMs = 0;
  return {
    ...aids,
    files: nodeFiles,
    git: { resolveCommit, textAtCommit },
    counter,
    get results() {
      return (results ??= new ResultStore(storageFolder));
    },
    scanLines,
    connect: async (connection, signal) => (await import('../anthropic')).connect(connection, signal),
    nowMs: () => Date.now(),
    isDueToYield: () => performance.now() >= yieldAtMs,
    async yieldToEvents() {
      await setImmediate();
      yieldAtMs = performance.now() + SLICE_MS;
    },
  };
}
