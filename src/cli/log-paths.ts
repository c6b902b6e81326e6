import { Option } from 'commander';
import { existingClaudeLogsFolder } from '../node/claude-logs';

export interface LogOptions {
  readonly claudeCode?: true;
}

export function claudeCodeOption(): Option {
  return new Option('--claude-code', 'read your own Claude Code logs');
}

export function logPathsOf(named: readonly string[], { claudeCode }: LogOptions): string[] {
  if (!claudeCode && named.length === 0) throw new Error('Name the files or folders to read, or add --claude-code.');
  return claudeCode ? [...named, existingClaudeLogsFolder()] : [...named];
}
