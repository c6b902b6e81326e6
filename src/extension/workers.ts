import * as vscode from 'vscode';
import { warn } from './ui';
import { WorkerClient } from './worker-client';

// A file that kills the worker would kill the next one too.
const LEAST_MS_BETWEEN_RESTARTS = 30_000;

/** Two threads, so that a long replay never delays a hover or a squiggle. */
export class Workers implements vscode.Disposable {
  readonly editing: WorkerClient;
  readonly preview: WorkerClient;
  private readonly restarted = new vscode.EventEmitter<WorkerClient>();
  /** The new worker knows no file yet. */
  readonly onDidRestart = this.restarted.event;

  constructor({ extensionUri, globalStorageUri }: vscode.ExtensionContext) {
    const script = vscode.Uri.joinPath(extensionUri, 'dist', 'worker.js').fsPath;
    const create = (): WorkerClient => {
      let diedAtMs = -Infinity;
      const client = new WorkerClient(script, { storageFolder: globalStorageUri.fsPath }, (reason) => {
        const restarts = Date.now() - diedAtMs > LEAST_MS_BETWEEN_RESTARTS;
        diedAtMs = Date.now();
        warn(
          `Prefix Lens: the analysis stopped (${reason})${restarts ? ' and was restarted' : ' again. It restarts with your next edit'}.`,
        );
        if (restarts) this.restarted.fire(client);
      });
      return client;
    };
    [this.editing, this.preview] = [create(), create()];
  }

  dispose(): void {
    for (const part of [this.editing, this.preview, this.restarted]) part.dispose();
  }
}
