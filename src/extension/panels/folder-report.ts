import path from 'node:path';
import * as vscode from 'vscode';
import type { ConversationSpend } from '../../core';
import type { Status } from '../../protocol';
import { agentFolders } from '../agent-folders';
import { destinationOf } from '../transcript-nodes';
import { copy } from '../ui';
import { WatchedLogs } from '../watched-logs';
import { exportPage } from './export-page';
import { connectPanel, createPanel } from './panel';
import type { Services } from './services';

/** The side bar hands over whichever row is selected, so anything but a folder means the workspace. */
export async function analyseFolder(services: Services, given?: vscode.Uri | { uri?: vscode.Uri }): Promise<void> {
  const uri = given instanceof vscode.Uri ? given : given?.uri;
  const isFolder = uri && ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) !== 0;
  openReport(services, isFolder ? uri : await workspaceFolder());
}

async function workspaceFolder(): Promise<vscode.Uri | undefined> {
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) return chooseFolder();
  return (second ? await vscode.window.showWorkspaceFolderPick() : first)?.uri;
}

async function chooseFolder(defaultUri?: vscode.Uri): Promise<vscode.Uri | undefined> {
  const options = { canSelectFolders: true, canSelectFiles: false, defaultUri, openLabel: 'Analyse' };
  return (await vscode.window.showOpenDialog(options))?.[0];
}

function openReport(services: Services, folder: vscode.Uri | undefined): void {
  if (folder) showFolderReport(createPanel(`Report ${nameOf(folder)}`, vscode.ViewColumn.Active), folder, services);
}

function nameOf({ fsPath }: vscode.Uri): string {
  return agentFolders().find(({ uri }) => uri.fsPath === fsPath)?.label ?? path.basename(fsPath);
}

export function showFolderReport(panel: vscode.WebviewPanel, folder: vscode.Uri, services: Services): void {
  const { extensionUri, workers, configuration } = services;
  let conversations: readonly ConversationSpend[] = [];
  let version = 1;
  const status = (): Status => ({ kind: 'folder', uri: folder.toString(), name: nameOf(folder), version, alerts: [] });
  const logs = new WatchedLogs(panel, () => {
    version++;
    page.call('update', status()).catch(() => undefined);
  });
  const page = connectPanel(panel, extensionUri, {
    ready: status,
    async report({ since, until, project }, context) {
      const asked = workers.preview.call('report', { paths: [folder.fsPath], since, until, project }, context);
      const report = await logs.during(asked);
      // A window that the period cuts also lists conversations from outside it.
      conversations = [...report.byConversation, ...report.windows.flatMap((window) => window.conversations)];
      return report;
    },
    async openTranscript({ file, name }) {
      const row = conversations.find((other) => other.file === file && other.name === name);
      if (row) await vscode.commands.executeCommand('prefixLens.open', vscode.Uri.file(file), destinationOf(row));
    },
    exportPage: (period) => exportPage(services, folder, period),
    chooseFolder: async () => openReport(services, await chooseFolder(folder)),
    plan: async (params) =>
      workers.preview.call('plan', { ...params, config: (await configuration.projectOf(folder)).config }),
    copy,
  });
  logs.watch([folder]);
  panel.onDidDispose(() => logs.dispose());
}
