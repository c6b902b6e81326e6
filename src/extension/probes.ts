import * as vscode from 'vscode';
import { excerptOf, probeFileOf } from '../core';
import { PROBES } from '../service/files/file-kinds';
import { changeSetting } from './configuration';
import { command, inform } from './ui';

function probeUriOf(transcript: vscode.Uri): vscode.Uri {
  if (transcript.scheme !== 'file') throw new Error('Save the transcript first: its probes go in a file beside it.');
  return vscode.Uri.file(probeFileOf(transcript.fsPath));
}

export async function openProbes(transcript: vscode.Uri): Promise<void> {
  const uri = probeUriOf(transcript);
  await vscode.workspace.fs.stat(uri).then(undefined, () => {
    throw new Error('There is no probe file yet. Select a fact in the transcript and run "Add Probe from Selection".');
  });
  await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.One });
}

/** The selection is inside a JSON string, so its escapes are not part of the evidence. */
function evidenceIn(selected: string): string {
  try {
    return JSON.parse(`"${selected}"`) as string;
  } catch {
    throw new Error('Select words inside one message: the fact that a later turn depends on.');
  }
}

async function addProbe(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const evidence = evidenceIn(editor?.document.getText(editor.selection) ?? '').trim();
  if (!editor || evidence === '') throw new Error('Select the words that a later turn depends on first.');
  const uri = probeUriOf(editor.document.uri);
  const ask = (prompt: string, value?: string): Thenable<string | undefined> =>
    vscode.window.showInputBox({
      title: `Probe for "${excerptOf(evidence, 50)}"`,
      prompt,
      value,
      validateInput: (text) => (text.trim() ? undefined : 'It must not be empty.'),
    });
  const question = await ask('A question that these words answer');
  const answer = question && (await ask('Words that a right answer contains', evidence));
  if (!answer) return;
  await saveProbe(editor.document.uri, { question, evidence, answer });
  void inform(`Added to ${vscode.workspace.asRelativePath(uri)}. The Recall tab of the preview scores it.`);
}

let lastSave: Promise<unknown> = Promise.resolve();

/** One at a time, since each reads the file that the one before it writes. */
export function saveProbe(
  transcript: vscode.Uri,
  probe: Record<'question' | 'evidence' | 'answer', string>,
): Promise<void> {
  const saved = lastSave.then(() => changeSetting(probeUriOf(transcript), PROBES, ['probes', -1], probe));
  lastSave = saved.catch(() => undefined);
  return saved;
}

export function registerProbes(): vscode.Disposable {
  return command('addProbe', addProbe);
}
