import * as vscode from 'vscode';
import { asObject, asString } from '../../core';
import type { OnlineJob } from '../../service/preview/questions';
import { activeUri, command } from '../ui';
import { exportPage } from './export-page';
import { analyseFolder, showFolderReport } from './folder-report';
import { createPanel, VIEW_TYPE } from './panel';
import { Previews } from './previews';
import type { Services } from './services';
import { registerTranscriptEditor } from './transcript-editor';
import type { TranscriptPreview } from './transcript-preview';
import { TranscriptSource } from './transcript-source';

/** How long to wait before opening a panel. A file that fails sooner gets only a message; a slow one shows its progress. */
const PATIENCE_MS = 1500;

export function registerPanels(services: Services): vscode.Disposable[] {
  const previews = new Previews(services);

  async function openPreview(uri = activeUri()): Promise<TranscriptPreview> {
    if (!uri) throw new Error('Open a transcript first, or run "Prefix Lens: Open Sample".');
    const existing = previews.of(uri)[0];
    if (existing) {
      existing.panel.reveal();
      return existing;
    }
    const document = vscode.window.activeTextEditor?.document;
    if (document?.uri.toString() === uri.toString()) await services.documents.demand(document);
    const source = new TranscriptSource(uri, services);
    await Promise.race([source.refresh(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    const { problem, name } = source.status;
    if (problem) {
      source.dispose();
      throw new Error(problem);
    }
    const hasTabs = vscode.window.tabGroups.activeTabGroup.tabs.length > 0;
    return previews.attach(
      createPanel(`Preview ${name}`, hasTabs ? vscode.ViewColumn.Two : vscode.ViewColumn.Active),
      source,
    );
  }

  async function send(job: OnlineJob): Promise<void> {
    await (previews.active ?? (await openPreview())).send(job);
  }

  async function deserializeWebviewPanel(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    const written = asString(asObject(state).uri);
    if (!written) return void panel.dispose();
    const uri = vscode.Uri.parse(written);
    if (asObject(state).kind === 'folder') return showFolderReport(panel, uri, services);
    previews.attachFile(panel, uri);
  }

  return [
    command('preview', (uri?: unknown) => openPreview(uri instanceof vscode.Uri ? uri : undefined)),
    command('analyseFolder', (given?: vscode.Uri | { uri?: vscode.Uri }) => analyseFolder(services, given)),
    command('exportPage', () => exportPage(services, previews.active?.source.uri ?? activeUri())),
    command('countTokens', () => send('count')),
    command('writeSummaries', () => send('write')),
    command('askProbes', () => send('ask')),
    ...registerTranscriptEditor(previews),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel }),
  ];
}
