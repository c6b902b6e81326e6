import * as vscode from 'vscode';
import { type Fix, formatUsd, listOf } from '../core';
import type { Configuration } from './configuration';
import type { PlainFinding } from '../service/lint';
import { toDiagnostic } from './diagnostics';
import type { Documents } from './documents';
import { activeUri, ANY_DOCUMENT, command, inform } from './ui';
import type { Workers } from './workers';

/** Each fix is tried on the whole file. In a larger file that is too slow for typing, so it waits for the Quick Fix command. */
const MOST_UNASKED_CHARACTERS = 200_000;

function toEdit(document: vscode.TextDocument, { edits }: Fix): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const { startOffset, endOffset, text } of edits) {
    edit.replace(
      document.uri,
      new vscode.Range(document.positionAt(startOffset), document.positionAt(endOffset)),
      text,
    );
  }
  return edit;
}

/** Warns if the fix changes the prompt. That loses the cache, unless the fault has left nothing to lose. */
function titleOf({ title, changesPrompt }: Fix, finding: PlainFinding | undefined): string {
  if (!changesPrompt) return title;
  const wasCold = finding?.severity === 'error' || finding?.rule === 'volatile-value';
  return `${title} (changes what the model reads${wasCold ? '' : ', and loses the cache once'})`;
}

export function registerFixes(
  documents: Documents,
  workers: Workers,
  configuration: Configuration,
): vscode.Disposable[] {
  const { QuickFix } = vscode.CodeActionKind;

  async function provideCodeActions(
    document: vscode.TextDocument,
    range: vscode.Range,
    { triggerKind }: vscode.CodeActionContext,
  ): Promise<vscode.CodeAction[]> {
    const checked = await documents.current(document);
    if (!checked) return [];
    const { uri, version } = document;
    const [startOffset, endOffset] = [document.offsetAt(range.start), document.offsetAt(range.end)];
    const here = checked.findings.filter(
      ({ range: own }) => own.start.offset <= endOffset && startOffset <= own.end.offset,
    );
    const isWanted =
      triggerKind === vscode.CodeActionTriggerKind.Invoke || document.getText().length <= MOST_UNASKED_CHARACTERS;
    const fixes =
      here.length === 0 || !isWanted
        ? []
        : await workers.editing.call('fixes', { uri: uri.toString(), startOffset, endOffset });
    if (document.version !== version) return [];
    const edits = fixes.map((fix) => {
      const finding = checked.findings[fix.findingIndex];
      const action = new vscode.CodeAction(titleOf(fix, finding), QuickFix);
      return Object.assign(action, {
        edit: toEdit(document, fix),
        isPreferred: !fix.changesPrompt,
        diagnostics: finding && [toDiagnostic(finding)],
      });
    });
    const offer = (rule: string, title: string, name: string): vscode.CodeAction[] =>
      here.some((finding) => finding.rule === rule)
        ? [
            Object.assign(new vscode.CodeAction(title, QuickFix), {
              command: { title, command: `prefixLens.${name}`, arguments: [uri] },
            }),
          ]
        : [];
    return [
      ...edits,
      ...offer('edit-loses-cache', 'Accept as baseline', 'acceptBaseline'),
      ...offer('unknown-model', 'Treat this model as…', 'treatModelAs'),
    ];
  }

  async function placeBreakpoints(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!document) throw new Error('Open a request body or a request log first.');
    await documents.demand(document);
    const { version } = document;
    const { fix, places, ttl, beforeUsd, afterUsd } = await workers.editing.call('placeBreakpoints', {
      uri: document.uri.toString(),
    });
    if (!fix)
      return void inform('Other breakpoints alone would save nothing here. The preview shows the whole recipe.');
    if (document.version !== version) throw new Error('The file changed. Try again.');
    await vscode.workspace.applyEdit(toEdit(document, fix));
    const done =
      places.length > 0 ? `Marked ${listOf(places)} (${ttl})` : 'Removed the markers, since nothing is read again';
    const before = beforeUsd === null ? 'rejected by the API' : formatUsd(beforeUsd);
    void inform(`${done}. Input for this traffic: ${before} before, ${formatUsd(afterUsd)} now.`);
  }

  function acceptBaseline(uri = activeUri()): void {
    if (!uri) throw new Error('Open a transcript or a prompt first.');
    documents.acceptBaseline(uri);
    vscode.window.setStatusBarMessage('Accepted: later edits are compared with this version', 5000);
  }

  async function treatModelAs(
    uri = activeUri(),
    model = uri && documents.get(uri)?.checked?.unknownModel,
  ): Promise<void> {
    if (!uri || !model) throw new Error('This file names no model that is unknown.');
    await configuration.treatModelAs(model, uri);
  }

  return [
    vscode.languages.registerCodeActionsProvider(
      ANY_DOCUMENT,
      { provideCodeActions },
      { providedCodeActionKinds: [QuickFix] },
    ),
    command('placeBreakpoints', placeBreakpoints),
    command('treatModelAs', treatModelAs),
    command('acceptBaseline', acceptBaseline),
  ];
}
