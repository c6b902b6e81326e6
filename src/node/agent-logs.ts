import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

/** The folders in which one agent keeps this user's logs. */
export interface AgentLogs {
  readonly agent: string;
  readonly folders: readonly string[];
}

const inHome = (...steps: string[]): string => path.join(homedir(), ...steps);

function claudeLogsFolder(): string {
  return path.join(process.env.CLAUDE_CONFIG_DIR || inHome('.claude'), 'projects');
}

/** Never an agent's whole folder, which also holds its keys. */
function usualPlaces(): AgentLogs[] {
  const { CODEX_HOME, GEMINI_CLI_HOME, PI_CODING_AGENT_DIR } = process.env;
  return [
    { agent: 'Claude Code', folders: [claudeLogsFolder()] },
    {
      agent: 'Codex',
      folders: ['sessions', 'archived_sessions'].map((name) => path.join(CODEX_HOME || inHome('.codex'), name)),
    },
    { agent: 'Gemini CLI', folders: [path.join(GEMINI_CLI_HOME || homedir(), '.gemini', 'tmp')] },
    { agent: 'pi', folders: [path.join(PI_CODING_AGENT_DIR || inHome('.pi', 'agent'), 'sessions')] },
  ];
}

export function agentLogs(): AgentLogs[] {
  return usualPlaces()
    .map(({ agent, folders }) => ({ agent, folders: folders.filter((folder) => existsSync(folder)) }))
    .filter(({ folders }) => folders.length > 0);
}

/** What to do about logs that are there but cannot be read, as sentences. */
export function unreadAgentLogs(): string[] {
  const database = path.join(process.env.XDG_DATA_HOME || inHome('.local', 'share'), 'opencode', 'opencode.db');
  const copilot = path.join(process.env.COPILOT_HOME || inHome('.copilot'), 'session-state');
  return [
    existsSync(database) &&
      `Left out: opencode's database, ${database}. Run \`opencode export ID > FILE.json\` and name that file.`,
    existsSync(copilot) && `Left out: the sessions of Copilot CLI in ${copilot}, whose format has no reader.`,
  ].filter((sentence) => sentence !== false);
}

export function existingAgentLogs(): AgentLogs[] {
  const found = agentLogs();
  if (found.length > 0) return found;
  const places = usualPlaces().flatMap(({ folders }) => folders);
  throw new Error([`There are no agent logs in ${places.join(', ')}.`, ...unreadAgentLogs()].join(' '));
}

export function existingClaudeLogsFolder(): string {
  const folder = claudeLogsFolder();
  if (existsSync(folder)) return folder;
  throw new Error(`There are no Claude Code logs in ${folder}. If they are elsewhere, set CLAUDE_CONFIG_DIR.`);
}
