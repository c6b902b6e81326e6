import { setImmediate } from 'node:timers/promises';
import type { TextCounter } from '../core';
import type { Host } from '../service/host';
import { nodeFiles } from './files';
import { resolveCommit, textAtCommit } from './git';
import { ResultStore } from './result-store';
import { scanLines } from './scan-lines';

/** `storageFolder` is where answers from the API are kept; by default, the user's cache folder. */
export function createNodeHost(counter: TextCounter, storageFolder?: string): Host {
  let results: ResultStore | undefined;
  return {
    files: nodeFiles,
    git: { resolveCommit, textAtCommit },
    counter,
    get results() {
      return (results ??= new ResultStore(storageFolder));
    },
    scanLines,
    connect: async (connection, signal) => (await import('../anthropic')).connect(connection, signal),
    yieldToEvents: () => setImmediate(),
  };
}
