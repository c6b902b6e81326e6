import * as vscode from 'vscode';
import { countOf, findingsText } from '../core';
import type { ImportedFinding } from '../service/editor/views';
import type { PlainFinding } from '../service/lint';
import { withFindings } from '../service/source/once';
import type { Documents } from './documents';
import { command, inform, toRange, withProgress } from './ui';
import type { WorkspaceFindings } from './workspace-findings';

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};
// Underlining a whole block or a whole log line would hide its text.
const MOST_UNDERLINED_CHARACTERS = 200;
const SHORTENED_CHARACTERS = 50;

export function toDiagnostic({ rule, severity, message, range }: PlainFinding): vscode.Diagnostic {
  const { start, end } = toRange(range);
  const isLong = range.end.offset - range.start.offset > MOST_UNDERLINED_CHARACTERS;
  const lastLine = Math.min(end.line, start.line + 1);
  const shortened = new vscode.Position(
    lastLine,
    (lastLine === start.line ? start.character : 0) + SHORTENED_CHARACTERS,
  );
  const diagnostic = new vscode.Diagnostic(
    new vscode.Range(start, isLong ? shortened : end),
    message,
    SEVERITIES[severity],
  );
  diagnostic.source = 'Prefix Lens';
  // A command shows the rule's page rendered, where a link to the file would show its Markdown.
  const target = vscode.Uri.from({ scheme: 'command', path: 'prefixLens.openRule', query: JSON.stringify([rule]) });
  diagnostic.code = { value: rule, target };
  return diagnostic;
}

export function registerDiagnostics(
  documents: Documents,
  onDisk: WorkspaceFindings,
  extensionUri: vscode.Uri,
): vscode.Disposable[] {
  const collection = vscode.languages.createDiagnosticCollection('prefix-lens');
  /** By the URI of an open file that sends them. */
  const importedBySender = new Map<string, readonly ImportedFinding[]>();

  /** What open senders find in a file, unless it has been edited since they read it. */
  function sentFrom(uri: vscode.Uri): PlainFinding[] {
    const document = documents.get(uri)?.document;
    return [...importedBySender.values()]
      .flat()
      .filter(({ path, text }) => path === uri.fsPath && (document?.getText() ?? text) === text)
      .map(({ finding }) => finding);
  }

  /** An open document's own findings take the place of those from a run on the workspace. */
  function publish(uri: vscode.Uri): void {
    const { checked, unreadable } = documents.get(uri) ?? {};
    // While the text is half typed, the editor moves the old squiggles better than old ranges would.
    if (checked && unreadable) return;
    const own = (checked ?? unreadable)?.findings ?? onDisk.get(uri) ?? [];
    collection.set(uri, withFindings(own, sentFrom(uri)).map(toDiagnostic));
  }

  function publishWithImports(uri: vscode.Uri): void {
    const [before = [], now = []] = [importedBySender.get(uri.toString()), documents.get(uri)?.checked?.imported];
    if (now.length > 0) importedBySender.set(uri.toString(), now);
    else importedBySender.delete(uri.toString());
    publish(uri);
    for (const path of new Set([...before, ...now].map((each) => each.path))) publish(vscode.Uri.file(path));
  }

  function openRule(rule: string): Thenable<unknown> {
    const page = vscode.Uri.joinPath(extensionUri, 'docs', 'rules', `${rule}.md`);
    return vscode.commands.executeCommand('markdown.showPreview', page);
  }

  async function report(findings: readonly PlainFinding[], scope: string): Promise<void> {
    if (findings.length > 0) await vscode.commands.executeCommand('workbench.actions.view.problems');
    void inform(`${findingsText(findings)} in ${scope}.`);
  }

  async function runOnFile(uri?: vscode.Uri): Promise<void> {
    const { document } = (uri ? await vscode.window.showTextDocument(uri) : vscode.window.activeTextEditor) ?? {};
    if (!document) throw new Error('Open a transcript or a prompt first.');
    const { findings, imported = [] } = await documents.demand(document);
    const name = vscode.workspace.asRelativePath(document.uri);
    await report(
      [...findings, ...imported.map(({ finding }) => finding)],
      imported.length > 0 ? `${name} and its imports` : name,
    );
  }

  async function runOnWorkspace(): Promise<void> {
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    if (folders.length === 0) throw new Error('Open a folder first.');
    const { files, unreadableFolders } = await withProgress('Running diagnostics', (context) =>
      onDisk.run(folders, context),
    );
    await report(
      files.flatMap(({ findings }) => findings),
      countOf(files.length, 'file'),
    );
    const unread = unreadableFolders.map(({ path }) => vscode.workspace.asRelativePath(path));
    if (unread.length > 0) void inform(`${countOf(unread.length, 'folder')} could not be read: ${unread.join(', ')}.`);
  }

  return [
    collection,
    onDisk,
    documents.onDidChange(publishWithImports),
    onDisk.onDidChange(publish),
    command('openRule', openRule),
    command('runDiagnostics', runOnFile),
    command('runWorkspaceDiagnostics', runOnWorkspace),
  ];
}
