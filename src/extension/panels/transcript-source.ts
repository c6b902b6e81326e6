import { type Stats, unwatchFile, watchFile } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { excerptOf, probeFileOf } from '../../core';
import { formatMoment } from '../../moment';
import type { Status } from '../../protocol';
import { messageOf } from '../../service/errors';
import { COMPRESSED_FILE } from '../../service/preview/formatted-record';
import type { Opened } from '../../service/preview/open';
import type { Summary } from '../../service/preview/summary';
import { Latest } from '../latest';
import type { Services } from './services';

const TYPING_PAUSE_MS = 200;
// Polled, since logs often live outside the workspace, and the editor's own watcher misses changes while it starts.
const POLL_MS = 1000;
const TAB_CHARACTERS = 30;

function hasTextTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

/** Keeps the preview worker's copy of one transcript current: from disk, unless the editor has other text. */
export class TranscriptSource implements vscode.Disposable {
  private state: Pick<Status, 'version' | 'progress' | 'problem' | 'isWaiting'> = { version: 0 };
  private readonly loading = new Latest(() => this.load());
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly discarded = new vscode.EventEmitter<void>();
  /** The text was never saved, and its tab has been closed. */
  readonly onDidDiscard = this.discarded.event;
  private conversation: Opened['conversation'];
  /** Kept here and not in the worker, which is busy with the text when the page asks for it. */
  firstPass: Summary | undefined;
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    readonly uri: vscode.Uri,
    private readonly services: Services,
  ) {
    const { documents, configuration, workers } = services;
    const isOwn = (other: vscode.Uri): boolean => other.toString() === uri.toString();
    const reload = (): void => this.loading.schedule(TYPING_PAUSE_MS);
    const watched = uri.scheme === 'file' ? [uri.fsPath, probeFileOf(uri.fsPath)] : [];
    const onPoll = (now: Stats, before: Stats): void => {
      if (now.mtimeMs !== before.mtimeMs) reload();
    };
    for (const file of watched) watchFile(file, { interval: POLL_MS, persistent: false }, onPoll);
    this.subscriptions = [
      this.loading,
      this.changed,
      this.discarded,
      new vscode.Disposable(() => watched.forEach((file) => unwatchFile(file, onPoll))),
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => isOwn(document.uri) && contentChanges.length > 0 && reload(),
      ),
      vscode.workspace.onDidCloseTextDocument((document) => isOwn(document.uri) && document.isUntitled && reload()),
      documents.onDidChange((other) => isOwn(other) && this.changed.fire()),
      configuration.onDidChange(reload),
      workers.onDidRestart((client) => client === workers.preview && reload()),
    ];
  }

  get status(): Status {
    const findings = this.services.documents.get(this.uri)?.checked?.findings ?? [];
    const alerts = findings.filter(({ rule, severity }) => severity === 'error' || rule === 'edit-loses-cache');
    return {
      kind: 'transcript',
      uri: this.uri.toString(),
      name: path.basename(this.uri.fsPath),
      isCompressed: COMPRESSED_FILE.test(this.uri.path),
      alerts,
      hasFirstPass: this.firstPass !== undefined,
      ...this.state,
    };
  }

  /** What its tabs are called. */
  get title(): string {
    if (!this.conversation) return path.basename(this.uri.fsPath);
    const { title, startMs } = this.conversation;
    return excerptOf(title, TAB_CHARACTERS) + (startMs === null ? '' : ` · ${formatMoment(startMs)}`);
  }

  refresh(): Promise<void> {
    return this.loading.run();
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
    void this.loading.settled().then(() => this.services.workers.preview.forget(this.uri.toString()));
  }

  private async load(): Promise<void> {
    const { uri, services } = this;
    const { preview } = services.workers;
    const context = await services.documents.contextOf(uri);
    const document = vscode.workspace.textDocuments.find((candidate) => candidate.uri.toString() === context.uri);
    // To open it would make a new, empty file of the same name. After a reload, its tab is there before its text.
    if (uri.scheme === 'untitled' && !document && !hasTextTab(uri)) return this.discarded.fire();
    const onProgress = (progress: number): void => {
      if (this.state.version === 0) this.update({ version: 0, progress });
    };
    const home =
      vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath ?? (context.isSaved ? path.dirname(uri.fsPath) : undefined);
    let outcome: Opened;
    try {
      if (!context.isSaved)
        await preview.sendText(context.uri, (document ?? (await vscode.workspace.openTextDocument(uri))).getText());
      else if (document && (document.isDirty || !document.encoding.startsWith('utf8')))
        await preview.sendText(context.uri, document.getText());
      else {
        // Whatever is wrong with the file, the reading proper will say.
        if (this.state.version === 0)
          this.showFirst(await preview.call('firstPass', context, { onProgress }).catch(() => undefined));
        await preview.readFile(context.uri, uri.fsPath, { onProgress });
      }
      // An untrusted configuration must not have a policy read any file it likes.
      outcome = await preview.call('preview', {
        ...context,
        folder: vscode.workspace.isTrusted ? home : undefined,
      });
    } catch (error) {
      outcome = { problem: messageOf(error) };
    }
    const { problem, isWaiting, conversation = this.conversation } = outcome;
    this.conversation = conversation;
    this.update({ problem, isWaiting, version: this.state.version + (problem || isWaiting ? 0 : 1) });
  }

  private showFirst(summary: Summary | undefined): void {
    this.firstPass = summary;
    if (summary?.title && summary.project) this.conversation = { title: summary.title, startMs: summary.startMs };
    this.update({ version: 0, progress: 0 });
  }

  private update(state: TranscriptSource['state']): void {
    this.state = state;
    this.changed.fire();
  }
}
