import * as vscode from 'vscode';
import type { SourceRange } from '../core';
import type { CallContext } from '../rpc';
import { messageOf } from '../service/errors';

export const ANY_DOCUMENT: vscode.DocumentSelector = [{ scheme: 'file' }, { scheme: 'untitled' }];

export function toRange({ start, end }: SourceRange): vscode.Range {
  return new vscode.Range(start.line - 1, start.column - 1, end.line - 1, end.column - 1);
}

/** Notifications turn `[text](command:…)` into a link, and a message may quote a transcript. */
function inert(message: string): string {
  return message.replaceAll('](', '] (');
}

export function inform<Action extends string>(message: string, ...actions: Action[]): Thenable<Action | undefined> {
  return vscode.window.showInformationMessage(inert(message), ...actions);
}

export function warn(message: string): void {
  void vscode.window.showWarningMessage(inert(message));
}

/** Registers `prefixLens.NAME`. Whatever it throws is shown as one message. */
export function command<Args extends unknown[]>(name: string, run: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`prefixLens.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      warn(messageOf(error));
    }
  });
}

export function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** Runs `work` under a notification with a Cancel button. */
export function withProgress<Result>(title: string, work: (context: CallContext) => Promise<Result>): Thenable<Result> {
  return vscode.window.withProgress(
    { title, location: vscode.ProgressLocation.Notification, cancellable: true },
    (progress, token) => {
      let shown = 0;
      const onProgress = (share: number, message?: string): void => {
        progress.report({ increment: (share - shown) * 100, message });
        shown = share;
      };
      return work({ signal: signalOf(token), onProgress });
    },
  );
}

/** Lines of plain text under bold titles. Nothing in them is read as Markdown. */
export function plainMarkdown(title: string, lines: readonly string[]): vscode.MarkdownString {
  const escape = (text: string): string => text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&');
  return new vscode.MarkdownString([`**${escape(title)}**`, ...lines.map(escape)].join('  \n'));
}

export async function copy(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage('Copied', 2000);
}

/** The column in which a file opens without covering the panel. */
export function columnBeside({ viewColumn }: vscode.WebviewPanel): vscode.ViewColumn {
  return viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
}

export function workspaceFolderPaths(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));
}

/** The file in the active tab, even one too large for the editor to hand to extensions. */
export function activeUri(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const isFile = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom;
  return isFile ? input.uri : vscode.window.activeTextEditor?.document.uri;
}
