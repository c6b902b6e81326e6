import * as vscode from 'vscode';
import type { Documents } from './documents';
import { plainMarkdown } from './ui';

// After this, a log is history and not a conversation that might go on.
const EXPIRY_SHOWN_MS = 3_600_000;

function timeLeft(expiresAtMs: number | null): string | undefined {
  const leftMs = (expiresAtMs ?? -Infinity) - Date.now();
  if (leftMs < -EXPIRY_SHOWN_MS) return undefined;
  const seconds = Math.floor(leftMs / 1000);
  return leftMs <= 0 ? 'cache expired' : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`;
}

/** Size and cached share of the active file, with the time left on the cache while a log is live. */
export function registerStatusBar(documents: Documents): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem('prefixLens.status', vscode.StatusBarAlignment.Right, 200);
  item.name = 'Prefix Lens';
  let document = vscode.window.activeTextEditor?.document;
  let timer: NodeJS.Timeout | undefined;

  function refresh(): void {
    clearTimeout(timer);
    // With the focus in the preview, the file beside it is still the subject.
    const isStillVisible = vscode.window.visibleTextEditors.some((editor) => editor.document === document);
    document = vscode.window.activeTextEditor?.document ?? (isStillVisible ? document : undefined);
    const { checked, unreadable } = (document && documents.get(document.uri)) ?? {};
    void vscode.commands.executeCommand('setContext', 'prefixLens.isTranscript', checked !== undefined);
    if (!checked || !document) return item.hide();
    const { text, details, expiresAtMs } = checked.status;
    const left = timeLeft(expiresAtMs);
    item.text = `$(layers) ${text}${left ? ` · $(clock) ${left}` : ''}${unreadable ? ' (stale)' : ''}`;
    item.tooltip = plainMarkdown('Prefix Lens', unreadable ? [unreadable.message, ...details] : details);
    item.command = { title: 'Preview', command: 'prefixLens.preview', arguments: [document.uri] };
    item.show();
    if (left) timer = setTimeout(refresh, 1000);
  }

  return [
    item,
    documents.onDidChange(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    new vscode.Disposable(() => clearTimeout(timer)),
  ];
}
