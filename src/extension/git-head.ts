import { unwatchFile, watchFile } from 'node:fs';
import * as vscode from 'vscode';
import { gitFolderOf, resolveCommit, textAtCommit } from '../node/git';
import type { BaselineEvent } from '../service/editor/baseline';
import { Latest } from './latest';

// Polled, since the editor's own watcher leaves out git's folder, which may also be outside the workspace.
const POLL_MS = 500;

/** Reports the version of a file in git HEAD, and each move of HEAD. */
export class GitHead implements vscode.Disposable {
  /** HEAD as last seen. Null outside a repository. */
  commit?: string | null;
  private folder?: string;
  private isDisposed = false;
  private readonly looking = new Latest(() => this.read());
  private readonly onFolderChange = (): void => this.looking.schedule(0);

  constructor(
    private readonly document: Pick<vscode.TextDocument, 'uri' | 'eol'>,
    private readonly report: (event: BaselineEvent) => void,
  ) {}

  look(): Promise<void> {
    return this.looking.run();
  }

  dispose(): void {
    this.isDisposed = true;
    this.looking.dispose();
    if (this.folder) unwatchFile(this.folder, this.onFolderChange);
  }

  private async read(): Promise<void> {
    const { uri, eol } = this.document;
    // A repository's own configuration can make git run programs.
    if (uri.scheme !== 'file' || !vscode.workspace.isTrusted) return;
    await this.watch();
    const commit = this.folder ? await resolveCommit(uri.fsPath, 'HEAD').catch(() => null) : null;
    if (commit === this.commit) return;
    const isMove = this.commit !== undefined;
    this.commit = commit;
    const stored = commit === null ? undefined : await textAtCommit(uri.fsPath, commit).catch(() => undefined);
    const text = stored?.replace(/\r?\n/g, eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n');
    if (text !== undefined && !this.isDisposed) this.report({ kind: 'head', text, isMove });
  }

  /** Whatever moves HEAD makes a lock file in git's folder, and so changes the folder's time. */
  private async watch(): Promise<void> {
    if (this.folder) return;
    this.folder = await gitFolderOf(this.document.uri.fsPath);
    // All the open files of a repository listen to one watcher.
    if (this.folder && !this.isDisposed)
      watchFile(this.folder, { interval: POLL_MS, persistent: false }, this.onFolderChange).setMaxListeners(0);
  }
}
