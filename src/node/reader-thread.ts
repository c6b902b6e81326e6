// The entry of dist/reader.js, which reads logs on another core.
import { parentPort, workerData } from 'node:worker_threads';
import type { CounterMethod } from '../core';
import { Rpc } from '../rpc';
import { type Batch, readBatch } from '../service/books/read-groups';
import type { Reading } from '../service/books/reading';
import { Workspace } from '../service/workspace';
import { loadCounter } from './counter';
import { createNodeHost } from './host';

export interface ReaderApi {
  read(batch: Batch): Reading<unknown>[];
}

const host = createNodeHost(loadCounter(workerData as CounterMethod | undefined));
let workspace: Workspace | undefined;
const rpc = new Rpc<object, ReaderApi>((envelope) => parentPort?.postMessage(envelope), {
  read: (batch) => readBatch((workspace ??= new Workspace(host, batch.configFile)), batch),
});
parentPort?.on('message', (message) => rpc.receive(message));
