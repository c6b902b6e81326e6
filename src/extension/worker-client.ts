import { Worker } from 'node:worker_threads';
import { changeBetween } from '../core';
import { type CallContext, type ParamsOf, type ResultOf, Rpc } from '../rpc';
import type { WorkerApi, WorkerData } from './worker/api';

const WORKER_STACK_MB = 16;

interface Running {
  readonly worker: Worker;
  readonly rpc: Rpc<WorkerApi, object>;
  /** What this worker has been sent, by URI. */
  readonly texts: Map<string, string>;
  readonly baselines: Map<string, string>;
}

function editBetween(known: string | undefined, text: string): Omit<ParamsOf<WorkerApi['setText']>, 'uri'> {
  if (known === undefined) return { text };
  const { start, oldEnd, newEnd } = changeBetween(known, text);
  return { text: text.slice(start, newEnd), replaces: [start, oldEnd] };
}

/** A worker thread that starts with its first call, and starts again after it dies. */
export class WorkerClient {
  private running?: Running;

  constructor(
    private readonly script: string,
    private readonly workerData: WorkerData,
    private readonly onDeath: (reason: string) => void,
  ) {}

  call<Name extends keyof WorkerApi>(
    method: Name,
    params: ParamsOf<WorkerApi[Name]>,
    context?: Partial<CallContext>,
  ): Promise<ResultOf<WorkerApi[Name]>> {
    return this.start().rpc.call(method, params, context);
  }

  /** Sends only what the worker lacks. */
  async sendText(uri: string, text: string, baseline?: string): Promise<void> {
    const { texts, baselines } = this.start();
    const [known, knownBaseline] = [texts.get(uri), baselines.get(uri)];
    texts.set(uri, text);
    if (baseline !== undefined) baselines.set(uri, baseline);
    await Promise.all([
      known !== text && this.call('setText', { uri, ...editBetween(known, text) }),
      baseline !== undefined && baseline !== knownBaseline && this.call('setBaseline', { uri, text: baseline }),
    ]);
  }

  async readFile(uri: string, file: string, context: Partial<CallContext>): Promise<void> {
    // The worker reads on from where it stopped, so first clear any text that came from the editor and not the disk.
    if (this.running?.texts.has(uri)) await this.sendText(uri, '');
    this.running?.texts.delete(uri);
    await this.call('readFile', { uri, file }, context);
  }

  forget(uri: string): void {
    this.running?.texts.delete(uri);
    this.running?.baselines.delete(uri);
    this.running?.rpc.call('close', { uri }).catch(() => undefined);
  }

  dispose(): void {
    const { running } = this;
    this.running = undefined;
    void running?.worker.terminate();
  }

  private start(): Running {
    if (this.running) return this.running;
    const worker = new Worker(this.script, {
      workerData: this.workerData,
      resourceLimits: { stackSizeMb: WORKER_STACK_MB },
    });
    const rpc = new Rpc<WorkerApi, object>((envelope) => worker.postMessage(envelope), {});
    let reason = 'it was ended';
    worker.on('message', (message) => rpc.receive(message));
    worker.on('error', (error) => (reason = error.message));
    worker.on('exit', () => {
      rpc.close(`The analysis stopped: ${reason}.`);
      if (this.running?.worker !== worker) return;
      this.running = undefined;
      this.onDeath(reason);
    });
    return (this.running = { worker, rpc, texts: new Map(), baselines: new Map() });
  }
}
