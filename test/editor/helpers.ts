import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';

export const inWorkspace = (name: string) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, name);

export const git = (...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    cwd: inWorkspace('').fsPath,
  });

export async function open(name: string, text?: string) {
  if (text !== undefined) writeFileSync(inWorkspace(name).fsPath, text);
  return (await vscode.window.showTextDocument(inWorkspace(name))).document;
}

/** Waits for an assertion to hold. */
export async function eventually(check: () => unknown) {
  for (let tries = 300; ; tries--) {
    try {
      return await check();
    } catch (error) {
      if (tries === 0) throw error;
      await setTimeout(100);
    }
  }
}

export const findingsIn = (uri: vscode.Uri) =>
  vscode.languages.getDiagnostics(uri).filter(({ source }) => source === 'Prefix Lens');
export const rulesIn = ({ uri }: Pick<vscode.TextDocument, 'uri'>) =>
  findingsIn(uri).map(({ code }) => (code as { value: string }).value);

export async function replace(document: vscode.TextDocument, old: string, text: string) {
  const [edit, offset] = [new vscode.WorkspaceEdit(), document.getText().indexOf(old)];
  edit.replace(
    document.uri,
    new vscode.Range(document.positionAt(offset), document.positionAt(offset + old.length)),
    text,
  );
  await vscode.workspace.applyEdit(edit);
}

export const hoversAt = (document: vscode.TextDocument, word: string) =>
  vscode.commands.executeCommand<vscode.Hover[]>(
    'vscode.executeHoverProvider',
    document.uri,
    document.positionAt(document.getText().indexOf(word)),
  );

export const request = () => readFileSync(inWorkspace('request-with-breakpoints.json').fsPath, 'utf8');

/** Resolves once the text as it is now has been analysed, since a hover waits for that. */
export const analysed = (document: vscode.TextDocument, word = 'cache_control') =>
  eventually(async () => assert.notDeepEqual(await hoversAt(document, word), []));

export async function rulesAre(document: Pick<vscode.TextDocument, 'uri'>, expected: string[]) {
  await eventually(() => assert.deepEqual(rulesIn(document), expected));
}
