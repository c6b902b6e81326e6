import * as vscode from 'vscode';

export function activate(context: vscode.ExtensionContext): void {
  const sample = vscode.Uri.joinPath(context.extensionUri, 'media', 'samples', 'support-chat.json');
  context.subscriptions.push(
    vscode.commands.registerCommand('prefixLens.openSample', () => vscode.window.showTextDocument(sample)),
  );
}
