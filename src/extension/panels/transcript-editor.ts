import * as vscode from 'vscode';
import type { Destination } from '../../protocol';
import { activeUri, command } from '../ui';
import type { Previews } from './previews';

const EDITOR_TYPE = 'prefixLens.transcript';

/** The preview as a read-only editor, so that a log has the whole width and its text stays closed. */
export function registerTranscriptEditor(previews: Previews): vscode.Disposable[] {
  const provider: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => void previews.attachFile(panel, uri),
  };

  async function open(uri = activeUri(), destination?: Destination): Promise<void> {
    if (!uri) throw new Error('Open a transcript first, or run "Prefix Lens: Open Sample".');
    await vscode.commands.executeCommand('vscode.openWith', uri, EDITOR_TYPE);
    const preview = previews.of(uri).findLast(({ panel }) => panel.viewType === EDITOR_TYPE);
    if (destination?.index !== undefined || destination?.thread !== undefined) preview?.goTo(destination);
  }

  return [
    vscode.window.registerCustomEditorProvider(EDITOR_TYPE, provider, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    command('open', (uri?: unknown, destination?: Destination) =>
      open(uri instanceof vscode.Uri ? uri : undefined, destination),
    ),
  ];
}
