import * as vscode from 'vscode';
import { countOf, findingsText } from '../core';
import type { PlainFinding } from '../service/lint';
import type { Documents } from './documents';
import { command, inform, toRange, withProgress } from './ui';
import type { Workers } from './workers';

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};
// Underlining a whole block or a whole log line would hide its text.
const MOST_UNDERLINED_CHARACTERS = 200;

export function toDiagnostic(
  { rule, severity, message, range }: PlainFinding,
  extensionUri: vscode.Uri,
): vscode.Diagnostic {
  const { start, end } = toRange(range);
  const isLong = range.end.offset - range.start.offset > MOST_UNDERLINED_CHARACTERS;
  const lastLine = Math.min(end.line, start.line + 1);
  const shortened = new vscode.Position(
    lastLine,
    (lastLine === start.line ? start.character : 0) + MOST_UNDERLINED_CHARACTERS / 4,
  );
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(start, isLong ? shortened : end),
    message,
    SEVERITIES[severity],
  );
  diagnostic.source = 'Prefix Lens';
  diagnostic.code = { value: rule, target: vscode.Uri.joinPath(extensionUri, 'docs', 'rules', `${rule}.md`) };
  return diagnostic;
}

export function registerDiagnostics(
  documents: Documents,
  workers: Workers,
  extensionUri: vscode.Uri,
): vscode.Disposable[] {
  const collection = vscode.languages.createDiagnosticCollection('prefix-lens');
  /** From the last run on the workspace. An open document's own findings take their place. */
  let onDisk = new Map<string, vscode.Diagnostic[]>();
  const diagnosticsOf = (findings: readonly PlainFinding[]): vscode.Diagnostic[] =>
    findings.map((finding) => toDiagnostic(finding, extensionUri));

  function publish(uri: vscode.Uri): void {
    const tracked = documents.get(uri);
    // While the text is half typed, the editor moves the old squiggles better than old ranges would.
    if (tracked?.checked && tracked.unreadable) return;
    const own = tracked?.checked && diagnosticsOf(tracked.checked.findings);
    if (own && onDisk.has(uri.toString()) && !tracked.document.isDirty) onDisk.set(uri.toString(), own);
    collection.set(uri, own ?? onDisk.get(uri.toString()));
  }

  async function report(findings: readonly PlainFinding[], scope: string): Promise<void> {
    if (findings.length > 0) await vscode.commands.executeCommand('workbench.actions.view.problems');
    void inform(`${findingsText(findings)} in ${scope}.`);
  }

  async function runOnFile(uri?: vscode.Uri): Promise<void> {
    const { document } = (uri ? await vscode.window.showTextDocument(uri) : vscode.window.activeTextEditor) ?? {};
    if (!document) throw new Error('Open a transcript or a prompt first.');
    await report((await documents.demand(document)).findings, vscode.workspace.asRelativePath(document.uri));
  }

  async function runOnWorkspace(): Promise<void> {
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    if (folders.length === 0) throw new Error('Open a folder first.');
    const { files, unreadableFolders } = await withProgress('Running diagnostics', (context) =>
      workers.preview.call('lintFolders', { folders }, context),
    );
    const before = [...onDisk.keys()];
    onDisk = new Map(files.map(({ path, findings }) => [vscode.Uri.file(path).toString(), diagnosticsOf(findings)]));
    for (const uri of new Set([...before, ...onDisk.keys()])) publish(vscode.Uri.parse(uri));
    await report(
      files.flatMap(({ findings }) => findings),
      countOf(files.length, 'file'),
    );
    const unread = unreadableFolders.map(({ path }) => vscode.workspace.asRelativePath(path));
    if (unread.length > 0) void inform(`${countOf(unread.length, 'folder')} could not be read: ${unread.join(', ')}.`);
  }

  return [
    collection,
    documents.onDidChange(publish),
    command('runDiagnostics', runOnFile),
    command('runWorkspaceDiagnostics', runOnWorkspace),
  ];
}
