import path from 'node:path';
import * as vscode from 'vscode';
import { connectPanel } from './panel';
import type { Services } from './services';
import { copy } from './transcript-preview';

export function showFolderReport(
  panel: vscode.WebviewPanel,
  folder: vscode.Uri,
  { extensionUri, workers, configuration }: Services,
): void {
  let files: readonly string[] = [];
  connectPanel(panel, extensionUri, {
    ready: () => ({
      kind: 'folder',
      uri: folder.toString(),
      name: path.basename(folder.fsPath),
      version: 1,
      alerts: [],
    }),
    async report(_, context) {
      const report = await workers.preview.call('report', { paths: [folder.fsPath] }, context);
      ({ files } = report);
      return report;
    },
    async openTranscript(file) {
      if (files.includes(file)) await vscode.commands.executeCommand('prefixLens.preview', vscode.Uri.file(file));
    },
    plan: async (params) =>
      workers.preview.call('plan', { ...params, config: (await configuration.projectOf(folder)).config }),
    copy,
  });
}
