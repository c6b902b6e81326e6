import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

/** Where Claude Code keeps this user's logs. */
export function claudeLogsFolder(): string {
  return path.join(process.env.CLAUDE_CONFIG_DIR || path.join(homedir(), '.claude'), 'projects');
}

export function existingClaudeLogsFolder(): string {
  const folder = claudeLogsFolder();
  if (existsSync(folder)) return folder;
  throw new Error(`There are no Claude Code logs in ${folder}. If they are elsewhere, set CLAUDE_CONFIG_DIR.`);
}
