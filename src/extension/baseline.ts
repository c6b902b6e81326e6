import * as vscode from 'vscode';
import { resolveCommit, textAtCommit } from '../node/git';

/** The version of a file that is presumably warm in production: git HEAD, or else the text as it was opened. */
export class Baseline {
  private commit?: string;

  constructor(public text: string) {}

  /** Takes HEAD's text if HEAD has moved since the last look. Returns whether it has. */
  async followGit({ uri, eol }: vscode.TextDocument): Promise<boolean> {
    // A repository's own configuration can make git run programs.
    if (uri.scheme !== 'file' || !vscode.workspace.isTrusted) return false;
    const commit = await resolveCommit(uri.fsPath, 'HEAD').catch(() => undefined);
    if (commit === undefined || commit === this.commit) return false;
    this.commit = commit;
    const text = await textAtCommit(uri.fsPath, commit).catch(() => undefined);
    if (text !== undefined) this.text = text.replace(/\r?\n/g, eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n');
    return text !== undefined;
  }
}
