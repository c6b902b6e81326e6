import { setImmediate } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { loadCounter } from '../../node/counter';
import { createReportAids } from '../../node/report-aids';
import { Rpc } from '../../rpc';
import type { WorkerApi, WorkerData } from './api';
import { createHandlers } from './handlers';

const rpc = new Rpc<object, WorkerApi>(
  (envelope) => parentPort?.postMessage(envelope),
  createHandlers(loadCounter(), workerData as WorkerData, createReportAids()),
  // Calls queue up while the worker is busy. Waiting a turn lets their cancellations arrive first.
  () => setImmediate(),
);
parentPort?.on('message', (message) => rpc.receive(message));
