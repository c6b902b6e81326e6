import * as vscode from 'vscode';
import { SOURCE_FILE } from '../core';
import type { CallContext } from '../rpc';
import type { Linted, PlainFinding } from '../service/lint';
import type { Configuration } from './configuration';
import { Latest } from './latest';
import type { Workers } from './workers';

const WRITING_PAUSE_MS = 500;

/** The findings of the last run on the workspace, kept true as its files and the configuration change. */
export class WorkspaceFindings implements vscode.Disposable {
  private readonly byPath = new Map<string, readonly PlainFinding[]>();
  private readonly stale = new Set<string>();
  /** Since the last update. A move shows as one path deleted and another created. */
  private readonly created = new Set<string>();
  private hasLostFile = false;
  private folders: string[] = [];
  private readonly updating = new Latest(() => this.update());
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: vscode.Disposable[] = [this.updating, this.changed];
  private isWatching = false;

  constructor(
    private readonly workers: Workers,
    configuration: Configuration,
  ) {
    this.subscriptions.push(configuration.onDidChange(() => this.expire([...this.byPath.keys()])));
  }

  get(uri: vscode.Uri): readonly PlainFinding[] | undefined {
    return uri.scheme === 'file' ? this.byPath.get(uri.fsPath) : undefined;
  }

  async run(folders: string[], context: CallContext): Promise<Linted> {
    this.folders = folders;
    this.watch();
    const linted = await this.workers.preview.call('lintFolders', { folders }, context);
    this.replace([...this.byPath.keys()], linted);
    return linted;
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private watch(): void {
    if (this.isWatching) return;
    this.isWatching = true;
    const watcher = vscode.workspace.createFileSystemWatcher('**/*');
    this.subscriptions.push(watcher);
    watcher.onDidChange(({ fsPath }) => (this.byPath.has(fsPath) || SOURCE_FILE.test(fsPath)) && this.expire([fsPath]));
    watcher.onDidCreate(({ fsPath }) => {
      if (this.byPath.has(fsPath)) return this.expire([fsPath]);
      // Only the first sets the timer, or a stream of new files would put off every update.
      if (this.created.add(fsPath).size === 1) this.updating.schedule(WRITING_PAUSE_MS);
    });
    // A folder that is moved or deleted is one event, for all that was in it.
    watcher.onDidDelete(({ fsPath }) => {
      const lost = [...this.byPath.keys()].filter((path) => path.startsWith(fsPath));
      this.hasLostFile ||= lost.length > 0;
      this.expire(lost);
    });
  }

  private expire(paths: readonly string[]): void {
    // The findings of source depend on the files that it imports, and on those that send it.
    const touchesSource = paths.some((path) => SOURCE_FILE.test(path));
    for (const path of paths) if (this.byPath.has(path)) this.stale.add(path);
    if (touchesSource) for (const path of this.byPath.keys()) if (SOURCE_FILE.test(path)) this.stale.add(path);
    if (paths.length > 0) this.updating.schedule(WRITING_PAUSE_MS);
  }

  private async update(): Promise<void> {
    const files = [...this.stale];
    this.stale.clear();
    files.push(...(await this.takeMovedFiles()));
    if (files.length === 0) return;
    // A run fails on a broken configuration, which is reported at its own line. The old findings are dropped even so.
    this.replace(files, await this.workers.preview.call('lintAgain', { files }).catch(() => ({ files: [] })));
    // Still followed, since a file may come back, as it does when git changes branch.
    for (const path of files) if (!this.byPath.has(path)) this.byPath.set(path, []);
  }

  /** The folders are searched only after a loss, so that a build which creates many files costs nothing. */
  private async takeMovedFiles(): Promise<string[]> {
    const paths = this.hasLostFile ? [...this.created] : [];
    this.created.clear();
    this.hasLostFile = false;
    if (paths.length === 0) return [];
    return this.workers.preview.call('findMoved', { folders: this.folders, paths }).catch(() => []);
  }

  private replace(oldPaths: readonly string[], { files }: Pick<Linted, 'files'>): void {
    for (const path of oldPaths) this.byPath.delete(path);
    for (const { path, findings } of files) this.byPath.set(path, findings);
    for (const path of new Set([...oldPaths, ...files.map((file) => file.path)]))
      this.changed.fire(vscode.Uri.file(path));
  }
}
