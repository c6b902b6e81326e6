import * as vscode from 'vscode';
import { timeLeftText } from '../core';
import type { FileStatus } from '../service/editor/views';
import type { Documents } from './documents';
import { Latest } from './latest';
import type { OpenPreviews } from './open-previews';
import { plainMarkdown } from './ui';
import type { Workers } from './workers';

interface Shown {
  readonly uri: vscode.Uri;
  readonly status: FileStatus;
  /** Why the text as it is now cannot be read. */
  readonly problem?: string;
}

/** Size and cached share of the active file or preview, with the time left on the cache while a log is live. */
export function registerStatusBar(documents: Documents, previews: OpenPreviews, workers: Workers): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem('prefixLens.status', vscode.StatusBarAlignment.Right, 200);
  item.name = 'Prefix Lens';
  let timer: NodeJS.Timeout | undefined;

  function ofText(uri: vscode.Uri | undefined): Shown | undefined {
    const { checked, unreadable } = (uri && documents.get(uri)) ?? {};
    return uri && checked?.status && { uri, status: checked.status, problem: unreadable?.message };
  }

  /** A preview follows the disk more closely than the editor does, so its figures win where its cache is newer. */
  async function subject(): Promise<Shown | undefined> {
    const typed = ofText(vscode.window.activeTextEditor?.document.uri);
    const uri = previews.find('active') ?? typed?.uri ?? previews.find('visible');
    const own = ofText(uri);
    if (!uri || !previews.has(uri)) return own;
    const status = await workers.preview.call('status', { uri: uri.toString() }).catch(() => undefined);
    const isNewer = status && (!own || (status.expiresAtMs ?? 0) > (own.status.expiresAtMs ?? 0));
    return isNewer ? { uri, status } : own;
  }

  function draw(shown: Shown | undefined): void {
    clearTimeout(timer);
    if (!shown) return item.hide();
    const { uri, status, problem } = shown;
    const left = timeLeftText(status.expiresAtMs, Date.now());
    item.text = `$(layers) ${status.text}${left ? ` · $(clock) ${left}` : ''}${problem ? ' (stale)' : ''}`;
    item.tooltip = plainMarkdown('Prefix Lens', problem ? [problem, ...status.details] : status.details);
    item.command = { title: 'Preview', command: 'prefixLens.preview', arguments: [uri] };
    item.show();
    if (left) timer = setTimeout(() => draw(shown), 1000);
  }

  const drawing = new Latest(async () => draw(await subject()));
  function refresh(): void {
    const isTranscript = ofText(vscode.window.activeTextEditor?.document.uri ?? previews.find('active')) !== undefined;
    void vscode.commands.executeCommand('setContext', 'prefixLens.isTranscript', isTranscript);
    drawing.schedule(0);
  }

  return [
    item,
    drawing,
    documents.onDidChange(refresh),
    previews.onDidChange(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    new vscode.Disposable(() => clearTimeout(timer)),
  ];
}
