import * as vscode from 'vscode';
import { agentLogs, type AgentLogs, existingAgentLogs, unreadAgentLogs } from '../node/agent-logs';
import { agentFolders } from './agent-folders';
import { nodesOfReport, type TranscriptNode } from './transcript-nodes';
import { command, plainMarkdown } from './ui';
import { WatchedLogs } from './watched-logs';
import type { Workers } from './workers';

const SHOWS_AGENT_LOGS = 'prefixLens.showsAgentLogs';
const ICONS = { conversation: 'comment-discussion', subagent: 'hubot', unreadable: 'warning' };

/** A workspace folder, or a folder of an agent's logs. */
interface RootNode {
  readonly kind: 'root';
  readonly uri: vscode.Uri;
  readonly label: string;
}

type Node = RootNode | TranscriptNode;

function idOf({ label, uri }: RootNode): string {
  return `${label} ${uri.toString()}`;
}

function itemOf(node: Node): vscode.TreeItem {
  const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
  if (node.kind === 'root') {
    const { label, uri } = node;
    return {
      id: idOf(node),
      label,
      collapsibleState: Expanded,
      contextValue: 'folder',
      tooltip: uri.fsPath,
    };
  }
  const { id, kind, path, label, description, details, destination, children } = node;
  const open = { title: 'Open', command: 'prefixLens.open', arguments: [vscode.Uri.file(path), destination] };
  return {
    id,
    label,
    description,
    // The editor can give a root the wrong children if rows on two levels open by themselves at once.
    collapsibleState: children.length > 0 ? Collapsed : None,
    tooltip: plainMarkdown(path, details),
    accessibilityInformation: { label: `${label} ${description}` },
    iconPath: kind === 'project' ? undefined : new vscode.ThemeIcon(ICONS[kind]),
    command: kind === 'project' ? undefined : open,
  };
}

function agentNodes(logs: AgentLogs[]): RootNode[] {
  return agentFolders(logs).map((folder) => ({ kind: 'root', ...folder }));
}

/** The workspace's transcripts. The agents' logs are looked at only once the user has asked. */
export function registerTranscriptsView(workers: Workers, state: vscode.Memento): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();

  async function getChildren(parent?: Node): Promise<Node[]> {
    if (parent?.kind === 'root')
      return nodesOfReport(
        await logs.during(workers.preview.call('report', { paths: [parent.uri.fsPath] })),
        idOf(parent),
      );
    if (parent) return [...parent.children];
    const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri, name }): RootNode => ({
      kind: 'root',
      uri,
      label: name,
    }));
    const agents = state.get(SHOWS_AGENT_LOGS) ? agentNodes(agentLogs()) : [];
    logs.watch([...agents, ...roots].map(({ uri }) => uri));
    if (agents.length > 0) return [...agents, ...roots];
    return roots.length === 1 ? getChildren(roots[0]) : roots;
  }

  const view = vscode.window.createTreeView<Node>('prefixLens.transcripts', {
    treeDataProvider: {
      getChildren,
      getTreeItem: itemOf,
      // Only a root is ever revealed, so no other row needs a parent.
      getParent: () => undefined,
      onDidChangeTreeData: changed.event,
    },
  });
  const logs = new WatchedLogs(view, () => changed.fire());

  async function showAgentLogs(shows: boolean): Promise<void> {
    const [node] = shows ? agentNodes(existingAgentLogs()) : [];
    for (const sentence of shows ? unreadAgentLogs() : []) void vscode.window.showInformationMessage(sentence);
    await state.update(SHOWS_AGENT_LOGS, shows);
    await vscode.commands.executeCommand('setContext', SHOWS_AGENT_LOGS, shows);
    changed.fire();
    if (node) await view.reveal(node, { expand: 2, focus: true });
  }

  void vscode.commands.executeCommand('setContext', SHOWS_AGENT_LOGS, state.get(SHOWS_AGENT_LOGS, false));
  return [
    changed,
    view,
    logs,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    command('refreshTranscripts', () => changed.fire()),
    command('showAgentLogs', () => showAgentLogs(true)),
    command('hideAgentLogs', () => showAgentLogs(false)),
  ];
}
