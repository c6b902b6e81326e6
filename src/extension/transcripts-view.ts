import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { countOf, formatShare, formatUsd, hitRate, type Spend, spendText } from '../core';
import { command, plainMarkdown } from './ui';
import type { Workers } from './workers';

const SHOWS_CLAUDE_LOGS = 'prefixLens.showsClaudeLogs';

interface Node {
  readonly uri: vscode.Uri;
  readonly label: string;
  readonly isFolder: boolean;
  readonly spend?: Spend;
  readonly problem?: string;
}

function claudeLogsFolder(): string {
  return path.join(process.env.CLAUDE_CONFIG_DIR || path.join(homedir(), '.claude'), 'projects');
}

function itemOf({ uri, label, isFolder, spend, problem }: Node): vscode.TreeItem {
  if (isFolder)
    return Object.assign(new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Expanded), {
      contextValue: 'folder',
      tooltip: uri.fsPath,
    });
  const details = spend
    ? [countOf(spend.requests, 'request'), `${formatUsd(spend.wasteUsd)} wasted`]
    : [problem ?? 'No recorded usage'];
  return Object.assign(new vscode.TreeItem(label), {
    description: spend
      ? `${spendText(spend)} · ${formatShare(hitRate(spend.usage))} hits`
      : problem
        ? 'cannot be read'
        : '',
    tooltip: plainMarkdown(uri.fsPath, details),
    iconPath: new vscode.ThemeIcon(problem ? 'warning' : 'comment-discussion'),
    command: { title: 'Preview', command: 'prefixLens.preview', arguments: [uri] },
  });
}

/** The workspace's transcripts, the dearest first. Claude Code's logs are looked at only once the user has asked. */
export function registerTranscriptsView(workers: Workers, state: vscode.Memento): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();

  async function filesIn({ uri }: Node): Promise<Node[]> {
    const { files, byFile, unreadable } = await workers.preview.call('report', { paths: [uri.fsPath] });
    const nodeOf = (file: string): Node => ({ uri: vscode.Uri.file(file), label: shortName(file), isFolder: false });
    const billed = new Set(byFile.map(({ name }) => name));
    return [
      ...byFile.map((spend) => ({ ...nodeOf(spend.name), spend })),
      ...files.filter((file) => !billed.has(file)).map(nodeOf),
      ...unreadable.map(({ path: file, message }) => ({ ...nodeOf(file), problem: message })),
    ];
  }

  async function getChildren(parent?: Node): Promise<Node[]> {
    if (parent) return filesIn(parent);
    const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri, name }): Node => ({
      uri,
      label: name,
      isFolder: true,
    }));
    if (state.get(SHOWS_CLAUDE_LOGS) && existsSync(claudeLogsFolder()))
      folders.push({ uri: vscode.Uri.file(claudeLogsFolder()), label: 'Claude Code logs', isFolder: true });
    const [only, second] = folders;
    return only && !second && !state.get(SHOWS_CLAUDE_LOGS) ? filesIn(only) : folders;
  }

  async function showClaudeLogs(shows: boolean): Promise<void> {
    if (shows && !existsSync(claudeLogsFolder()))
      throw new Error(`There are no Claude Code logs in ${claudeLogsFolder()}.`);
    await state.update(SHOWS_CLAUDE_LOGS, shows);
    await vscode.commands.executeCommand('setContext', SHOWS_CLAUDE_LOGS, shows);
    changed.fire();
    if (shows) await vscode.commands.executeCommand('prefixLens.transcripts.focus');
  }

  void vscode.commands.executeCommand('setContext', SHOWS_CLAUDE_LOGS, state.get(SHOWS_CLAUDE_LOGS, false));
  return [
    changed,
    vscode.window.registerTreeDataProvider('prefixLens.transcripts', {
      getChildren,
      getTreeItem: itemOf,
      onDidChangeTreeData: changed.event,
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    command('refreshTranscripts', () => changed.fire()),
    command('showClaudeLogs', () => showClaudeLogs(true)),
    command('hideClaudeLogs', () => showClaudeLogs(false)),
  ];
}

/** The view is narrow. A session's file is named by a UUID, so its project says more. */
function shortName(file: string): string {
  const session = /^([\da-f]{8})-[\da-f-]{27}\.jsonl$/i.exec(path.basename(file))?.[1];
  return session ? `${path.basename(path.dirname(file)).split('-').at(-1)} ${session}` : path.basename(file);
}
