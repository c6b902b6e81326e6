import * as vscode from 'vscode';
import { countOf, FILE_START, findingsText } from '../core';
import type { Documents } from './documents';
import { command, inform, toRange, withProgress } from './ui';
import type { PlainFinding } from './worker/api';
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
    const { files, unreadable } = await withProgress('Running diagnostics', (context) =>
      workers.preview.call('lintFolders', { folders }, context),
    );
    const broken = unreadable.map(({ file, message, position = FILE_START }) => {
      const range = { start: position, end: position };
      const finding: PlainFinding = {
        rule: 'unreadable-line',
        severity: 'warning',
        message,
        range,
        request: null,
        pointer: '',
        count: 1,
        costUsd: null,
      };
      return { file, findings: [finding] };
    });
    const all = [...files, ...broken];
    const before = [...onDisk.keys()];
    onDisk = new Map(all.map(({ file, findings }) => [vscode.Uri.file(file).toString(), diagnosticsOf(findings)]));
    for (const uri of new Set([...before, ...onDisk.keys()])) publish(vscode.Uri.parse(uri));
    await report(
      all.flatMap(({ findings }) => findings),
      countOf(all.length, 'file'),
    );
  }

  return [
    collection,
    documents.onDidChange(publish),
    command('runDiagnostics', runOnFile),
    command('runWorkspaceDiagnostics', runOnWorkspace),
  ];
}
