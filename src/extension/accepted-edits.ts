import { createHash } from 'node:crypto';
import type * as vscode from 'vscode';
import type { Baseline } from '../service/editor/baseline';

const keyOf = (uri: vscode.Uri): string => `acceptedEdit.v1 ${uri.toString()}`;

function digestOf(text: string, headText: string): string {
  return createHash('sha256').update(text).update('\0').update(headText).digest('hex');
}

/** Remembers across a reload which edits to tracked files were accepted. It keeps a digest, and none of their text. */
export class AcceptedEdits {
  constructor(private readonly state: vscode.Memento) {}

  has(uri: vscode.Uri, text: string, headText: string): boolean {
    const digest = this.state.get<string>(keyOf(uri));
    return digest !== undefined && digest === digestOf(text, headText);
  }

  /** Any baseline but an accepted one forgets the edit. An edit to an import alone leaves no trace in the digest. */
  note(uri: vscode.Uri, { text, origin, headText }: Baseline): void {
    const digest =
      origin === 'accepted' && headText !== undefined && headText !== text ? digestOf(text, headText) : undefined;
    if (digest !== this.state.get(keyOf(uri))) void this.state.update(keyOf(uri), digest);
  }
}
