import path from 'node:path';
import * as vscode from 'vscode';
import { agentLogs } from '../node/agent-logs';

/** Each folder of an agent's logs, with what the editor calls it. */
export function agentFolders(logs = agentLogs()): { uri: vscode.Uri; label: string }[] {
  return logs.flatMap(({ agent, folders }) =>
    folders.map((folder, rank) => ({
      uri: vscode.Uri.file(folder),
      label: `${agent} logs${rank > 0 ? ` (${path.basename(folder)})` : ''}`,
    })),
  );
}
