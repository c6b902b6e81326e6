import * as vscode from 'vscode';
import type { Destination } from '../../protocol';
import { COMPRESSED_FILE } from '../../service/preview/formatted-record';
import { activeUri, command } from '../ui';
import type { Previews } from './previews';

/** Two types, since a compressed file opens here by default: the text editor cannot show it. */
const EDITOR_TYPES = { plain: 'prefixLens.transcript', compressed: 'prefixLens.compressedTranscript' };
/** As the manifest's selector for the compressed type. */
const COMPRESSED_LOG = /\.(?:json|jsonl|ndjson|har)\.gz$/i;

/** A log that was named when the editor started may have opened before the editor knew of us, as a binary file. */
async function reopenCompressedLogs(): Promise<void> {
  const { tabGroups } = vscode.window;
  for (const tab of tabGroups.all.flatMap(({ tabs }) => tabs)) {
    const { input, group, isActive, isDirty } = tab;
    if (!(input instanceof vscode.TabInputText) || !COMPRESSED_LOG.test(input.uri.path) || isDirty) continue;
    const place = { viewColumn: group.viewColumn, background: !isActive, preview: false };
    await vscode.commands.executeCommand('vscode.openWith', input.uri, EDITOR_TYPES.compressed, place);
    // Tabs are made anew when their group changes.
    const isBinary = (other: vscode.Tab): boolean =>
      other.input instanceof vscode.TabInputText && other.input.uri.toString() === input.uri.toString();
    await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs).filter(isBinary), true);
  }
}

/** The preview as a read-only editor, so that a log has the whole width and its text stays closed. */
export function registerTranscriptEditor(previews: Previews): vscode.Disposable[] {
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => void previews.attachFile(panel, uri),
  };

  async function open(uri = activeUri(), destination?: Destination): Promise<void> {
    if (!uri) throw new Error('Open a transcript first, or run "Prefix Lens: Open Sample".');
    const type = COMPRESSED_FILE.test(uri.path) ? EDITOR_TYPES.compressed : EDITOR_TYPES.plain;
    await vscode.commands.executeCommand('vscode.openWith', uri, type);
    const preview = previews.of(uri).findLast(({ panel }) => panel.viewType === type);
    if (destination?.index !== undefined || destination?.thread !== undefined) preview?.goTo(destination);
  }

  reopenCompressedLogs().catch(console.error);
  return [
    ...Object.values(EDITOR_TYPES).map((type) =>
      vscode.window.registerCustomEditorProvider(type, provider, { webviewOptions: { retainContextWhenHidden: true } }),
    ),
    command('open', (uri?: unknown, destination?: Destination) =>
      open(uri instanceof vscode.Uri ? uri : undefined, destination),
    ),
  ];
}
