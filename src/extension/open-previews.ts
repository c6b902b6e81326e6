import * as vscode from 'vscode';

interface Source {
  readonly uri: vscode.Uri;
  readonly onDidChange: vscode.Event<void>;
}

/** Which files have a preview. Such a file is still open, though it has no text tab. */
export class OpenPreviews implements vscode.Disposable {
  private readonly uriByPanel = new Map<vscode.WebviewPanel, vscode.Uri>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly closed = new vscode.EventEmitter<vscode.Uri>();
  /** A preview has new content, or has gained or lost the focus. */
  readonly onDidChange = this.changed.event;
  readonly onDidClose = this.closed.event;

  add(panel: vscode.WebviewPanel, { uri, onDidChange }: Source): void {
    this.uriByPanel.set(panel, uri);
    onDidChange(() => this.changed.fire());
    panel.onDidChangeViewState(() => this.changed.fire());
    panel.onDidDispose(() => {
      this.uriByPanel.delete(panel);
      this.closed.fire(uri);
      this.changed.fire();
    });
    this.changed.fire();
  }

  has(uri: vscode.Uri): boolean {
    return [...this.uriByPanel.values()].some((own) => own.toString() === uri.toString());
  }

  /** The file of the preview that has the focus, or else of one that is in view. */
  find(state: 'active' | 'visible'): vscode.Uri | undefined {
    return [...this.uriByPanel].find(([panel]) => panel[state])?.[1];
  }

  dispose(): void {
    for (const part of [this.changed, this.closed]) part.dispose();
  }
}
