import path from 'node:path';
import * as vscode from 'vscode';
import { SNIFFED_FILE } from '../core';

const LOOK_MS = 1000;
/** A busy agent writes all the time. After a reading comes a rest, so that the worker stays free for previews. */
const REST = { leastMs: 2000, timesReading: 4 };

/** Asks a view of whole folders to read them again when their logs have changed, and only while it can be seen. */
export class WatchedLogs implements vscode.Disposable {
  private readonly watchers = new Map<string, vscode.FileSystemWatcher>();
  private readonly timer: NodeJS.Timeout;
  private hasChanged = false;
  private runningReadings = 0;
  private restsUntilMs = 0;

  constructor(view: { readonly visible: boolean }, refresh: () => void) {
    this.timer = setInterval(() => {
      if (!this.hasChanged || this.runningReadings > 0 || Date.now() < this.restsUntilMs || !view.visible) return;
      this.hasChanged = false;
      refresh();
    }, LOOK_MS);
  }

  /** These folders from now on, and no others. */
  watch(folders: readonly vscode.Uri[]): void {
    for (const [key, watcher] of this.watchers) {
      if (folders.some(({ fsPath }) => fsPath === key)) continue;
      watcher.dispose();
      this.watchers.delete(key);
    }
    for (const folder of folders)
      if (!this.watchers.has(folder.fsPath)) this.watchers.set(folder.fsPath, this.watcherOf(folder));
  }

  /** Every reading of the folders goes through here, so that the next can wait for it. */
  async during<Result>(reading: Promise<Result>): Promise<Result> {
    const startMs = Date.now();
    this.runningReadings++;
    try {
      return await reading;
    } finally {
      this.runningReadings--;
      this.restsUntilMs = Date.now() + Math.max(REST.leastMs, (Date.now() - startMs) * REST.timesReading);
    }
  }

  dispose(): void {
    clearInterval(this.timer);
    this.watch([]);
  }

  private watcherOf(folder: vscode.Uri): vscode.FileSystemWatcher {
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, '**/*'));
    watcher.onDidChange(({ fsPath }) => (this.hasChanged ||= SNIFFED_FILE.test(fsPath)));
    // A folder that is moved or deleted is reported without the logs in it.
    for (const listen of [watcher.onDidCreate, watcher.onDidDelete])
      listen(({ fsPath }) => (this.hasChanged ||= SNIFFED_FILE.test(fsPath) || path.extname(fsPath) === ''));
    return watcher;
  }
}
