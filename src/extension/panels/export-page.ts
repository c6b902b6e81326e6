import path from 'node:path';
import * as vscode from 'vscode';
import type { WrittenPeriod } from '../../core';
import { nodeFiles } from '../../node/files';
import { pageAssets } from '../../node/page-assets';
import { saveFile, textToKeep } from '../../service/files/save-file';
import { htmlOf, SHARED_PAGE } from '../../service/page/html';
import { inform, withProgress } from '../ui';
import type { Services } from './services';

const PAGE_FILE = 'prefix-lens-report.html';

/** Writes the page of `report --html` for a log or a folder, as it is on disk. */
export async function exportPage(
  { workers }: Services,
  logs: vscode.Uri | undefined,
  period: WrittenPeriod = {},
): Promise<void> {
  if (logs?.scheme !== 'file')
    throw new Error('Open a saved log first, or choose Export in the report of "Analyse Folder".');
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? path.dirname(logs.fsPath);
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.file(path.join(folder, PAGE_FILE)),
    title: 'Export a page to share',
    filters: { Page: ['html'] },
  });
  if (!target) return;
  if (target.scheme !== 'file') throw new Error('Save the page on the disk that the workspace is on.');
  await textToKeep(nodeFiles, target.fsPath, SHARED_PAGE);
  const page = await withProgress('Working out the page', (context) =>
    workers.preview.call('sharedPage', { paths: [logs.fsPath], ...period }, context),
  );
  await saveFile(nodeFiles, target.fsPath, SHARED_PAGE, htmlOf(page, pageAssets()));
  const saved = `Saved ${path.basename(target.fsPath)}. It holds no prompt text, title or path.`;
  // A browser cannot open a file on a remote machine.
  const actions = vscode.env.remoteName ? [] : ['Open'];
  void inform(saved, ...actions).then((answer) => (answer ? vscode.env.openExternal(target) : undefined));
}
