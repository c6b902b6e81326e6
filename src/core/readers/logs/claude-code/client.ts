import { describeClient } from '../../describe-client';

const SETTINGS = '~/.claude/settings.json';

export const CLAUDE_CODE = describeClient('Claude Code', {
  controls: {
    compact: 'run /compact',
    startAfresh: 'run /clear',
    '5m': `put "promptCacheTtl": "5m" in ${SETTINGS}`,
    '1h': `put "promptCacheTtl": "1h" in ${SETTINGS}`,
    subagents: {
      '5m': `put "subagentPromptCacheTtl": "5m" in ${SETTINGS}`,
      '1h': `put "subagentPromptCacheTtl": "1h" in ${SETTINGS}`,
    },
  },
  settings: {
    compactAt: { text: `Put "autoCompactWindow": VALUE in ${SETTINGS}.`, reserveTokens: 33_000, leastTokens: 100_000 },
    toolsOff: {
      text: `Add VALUE to the list permissions.deny in ${SETTINGS}.`,
      optional: ['Workflow', 'ScheduleWakeup', 'ReportFindings', 'ListAgents'],
    },
    skillsOff: { text: `Put "skillOverrides": {VALUE} in ${SETTINGS}.`, listOpening: 'for use with the Skill tool:' },
  },
  systemOpenings: [
    'x-anthropic-billing-header: cc_version=',
    'You are Claude Code',
    'You are a Claude agent, built on',
  ],
  summaryOpening: 'This session is being continued from',
  compactingOpening: 'Your task is to create a detailed summary of',
});
