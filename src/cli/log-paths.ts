import { Option } from 'commander';
import { type AgentLogs, existingAgentLogs, existingClaudeLogsFolder, unreadAgentLogs } from '../node/agent-logs';
import { printError } from './output';

export interface LogOptions {
  readonly agents?: true;
  readonly claudeCode?: true;
}

export function agentsOption(): Option {
  return new Option('--agents', 'read the logs of all your coding agents').conflicts('claudeCode');
}

export function claudeCodeOption(): Option {
  return new Option('--claude-code', 'read your own Claude Code logs');
}

/** Also tells the user of the logs that cannot be read. */
export function askedLogsOf({ agents, claudeCode }: LogOptions): AgentLogs[] {
  if (!agents) return claudeCode ? [{ agent: 'Claude Code', folders: [existingClaudeLogsFolder()] }] : [];
  const found = existingAgentLogs();
  for (const sentence of unreadAgentLogs()) printError(sentence);
  return found;
}

export function logPathsOf(named: readonly string[], options: LogOptions): string[] {
  const paths = [...named, ...askedLogsOf(options).flatMap(({ folders }) => folders)];
  if (paths.length === 0) throw new Error('Name the files or folders to read, or add --agents or --claude-code.');
  return paths;
}
