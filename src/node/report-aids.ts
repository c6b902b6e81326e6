import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { version } from '../../package.json';
import type { CounterMethod } from '../core';
import { Rpc } from '../rpc';
import type { ReportAids, Thread } from '../service/host';
import { cacheFolder } from './cache-folder';
import { createIndexStore } from './index-store';
import type { ReaderApi } from './reader-thread';

/** Nearly all that a thread makes is garbage by the end of the log, and costs nothing if it is still young then. */
const YOUNG_GENERATION_MB = 96;

/** For the command line and the editor. `method` is the counter that was asked for. */
export function createReportAids(method?: CounterMethod): ReportAids {
  const script = path.join(__dirname, 'reader.js');
  // Another build, or another counter, may read or price a log differently.
  const { size, mtimeMs } = statSync(__filename);
  return {
    index: createIndexStore(path.join(cacheFolder(), 'index'), `${__filename} ${version} ${size} ${mtimeMs} ${method}`),
    startThreads: (most: number) =>
      Array.from({ length: Math.min(most, availableParallelism() - 1) }, () => startThread(script, method)),
  };
}

function startThread(script: string, method: CounterMethod | undefined): Thread {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB };
  const worker = new Worker(script, { workerData: method, resourceLimits });
  const rpc = new Rpc<ReaderApi, object>((envelope) => worker.postMessage(envelope), {});
  let hasEnded = false;
  const end = (): void => {
    hasEnded = true;
    rpc.close('The thread has ended.');
  };
  worker
    .on('message', (message) => rpc.receive(message))
    .on('error', end)
    .on('exit', end);
  return {
    read: (batch) => (hasEnded ? Promise.reject(new Error('The thread has ended.')) : rpc.call('read', batch)),
    stop: () => void worker.terminate(),
  };
}
