import { describeClient } from '../../describe-client';

export const CLAUDE_CODE = describeClient('Claude Code', {
  controls: {
    compact: 'run /compact',
    startAfresh: 'run /clear',
    '5m': 'set the environment variable FORCE_PROMPT_CACHING_5M=1 (Claude Code 2.1.108 or later)',
    '1h': 'set the environment variable ENABLE_PROMPT_CACHING_1H=1 if you use an API key or a cloud provider (Claude Code 2.1.108 or later)',
  },
  systemOpenings: [
    'x-anthropic-billing-header: cc_version=',
    'You are Claude Code',
    'You are a Claude agent, built on',
  ],
  summaryOpening: 'This session is being continued from',
  compactingOpening: 'Your task is to create a detailed summary of',
});
