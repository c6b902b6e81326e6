import { agentRemedyOf } from '../stepper/judge/agent-remedy';
import { isFromClaudeCode } from '../transcript';
import type { Traffic } from '../traffic/traffic';

export const CLAUDE_CODE = 'Claude Code';

/** The program that sent these requests, if it is one that the user runs but cannot change. */
export function clientOf({ analysis, recorded }: Traffic): string | undefined {
  const isCaptured = recorded.some(isFromClaudeCode);
  const { format } = analysis.transcript;
  if (isCaptured || format === 'claude-code' || format === 'claude-stream-json') return CLAUDE_CODE;
  // Only the log of a ready-made agent has remedies of its own.
  return agentRemedyOf('ttl-expired', format) === undefined ? undefined : 'this agent';
}

/** Whether the user's own application continues message threads. */
export function usesThreads(traffic: Traffic): boolean {
  return traffic.recorded.some(({ continues }) => continues !== undefined) && clientOf(traffic) === undefined;
}
