import * as vscode from 'vscode';
import type { Documents } from './documents';
import { ANY_DOCUMENT, toRange } from './ui';

function isOn(setting: 'codeLens' | 'gutter', document: vscode.TextDocument): boolean {
  return vscode.workspace.getConfiguration('prefixLens', document).get(setting, true);
}

/** CodeLenses, and cached spans in the gutter and the overview ruler: solid where read, dashed where written. */
export function registerMarks(documents: Documents, extensionUri: vscode.Uri): vscode.Disposable[] {
  const lensesChanged = new vscode.EventEmitter<void>();
  const decorations = (['read', 'written'] as const).map((state) => ({
    state,
    type: vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(extensionUri, 'media', 'gutter', `${state}.svg`),
      gutterIconSize: 'cover',
      overviewRulerColor: new vscode.ThemeColor(`prefixLens.${state}`),
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    }),
  }));

  function refresh(): void {
    lensesChanged.fire();
    for (const editor of vscode.window.visibleTextEditors) {
      const tracked = documents.get(editor.document.uri);
      if (tracked?.checked && (tracked.unreadable || tracked.version !== editor.document.version)) continue;
      const spans = isOn('gutter', editor.document) ? (tracked?.checked?.spans ?? []) : [];
      for (const { state, type } of decorations)
        editor.setDecorations(
          type,
          spans.filter((span) => span.state === state).map(({ range }) => toRange(range)),
        );
    }
  }

  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const checked = documents.get(document.uri)?.checked;
    const lenses = isOn('codeLens', document) ? (checked?.lenses ?? []) : [];
    const action = checked?.status
      ? { command: 'prefixLens.preview', arguments: [document.uri], tooltip: 'Open the preview' }
      : { command: '' };
    return lenses.map(({ range, title }) => {
      const { start } = toRange(range);
      return new vscode.CodeLens(new vscode.Range(start, start), { title, ...action });
    });
  }

  return [
    lensesChanged,
    ...decorations.map(({ type }) => type),
    documents.onDidChange(refresh),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('prefixLens') && refresh()),
    vscode.languages.registerCodeLensProvider(ANY_DOCUMENT, {
      provideCodeLenses,
      onDidChangeCodeLenses: lensesChanged.event,
    }),
  ];
}
