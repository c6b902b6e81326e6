import * as vscode from 'vscode';

const SCHEME = 'prefix-lens';

/** Rendered requests as read-only documents, so that looking at one writes no file. */
export class RenderedBodies {
  private readonly texts = new Map<string, string>();
  private serial = 0;

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.texts.get(uri.query) ?? '',
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.query)),
    ];
  }

  async show(
    { index, original, rendered }: { index: number; original: string; rendered: string },
    asDiff: boolean,
    againstIndex?: number,
  ): Promise<void> {
    const options = { viewColumn: vscode.ViewColumn.One, preview: true };
    const uri = this.add(`request-${index}.json`, rendered);
    if (!asDiff) return vscode.commands.executeCommand('vscode.open', uri, options);
    await vscode.commands.executeCommand(
      'vscode.diff',
      this.add(`request-${againstIndex ?? `${index}-original`}.json`, original),
      uri,
      againstIndex === undefined
        ? `Request ${index}: original ↔ trimmed`
        : `Request ${againstIndex} ↔ request ${index}`,
      options,
    );
  }

  private add(name: string, text: string): vscode.Uri {
    const query = String(this.serial++);
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
  }
}
