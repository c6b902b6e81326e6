import { MISS_CAUSES, type WasteCause } from './miss-cause';

/** Logs of ready-made agents, whose user writes no request and places no breakpoint. */
const AGENT_FORMAT =
  /^(claude-code|claude-stream-json|managed-agents|codex|cline|roo|opencode|copilot|gemini-cli|openhands|pi\b)/;

const KEEP_TOOLS = 'Connect MCP servers and plugins before you start, and leave them as they are until you finish.';
const AGENT_REMEDIES: Partial<Record<WasteCause, string>> = {
  'ttl-expired': 'Compact the conversation before a long pause, or start a new one after it.',
  'model-changed': 'Choose the model at the start of a conversation: each has a cache of its own.',
  'tools-changed': KEEP_TOOLS,
  'tool-order-changed': KEEP_TOOLS,
  'system-changed': "Change the agent's instructions and settings between conversations, not during one.",
  'thinking-changed': 'Turn thinking on or off at the start of a conversation, not during it.',
  'effort-changed': 'Choose the effort at the start of a conversation, not during it.',
  'parameter-changed': "Change the agent's settings between conversations, not during one.",
  'not-cached': "Turn prompt caching on in the agent's settings, and check that your provider or gateway supports it.",
  compaction: MISS_CAUSES.compaction.remedy,
  unexplained: MISS_CAUSES.unexplained.remedy,
};
const AGENTS_OWN_DOING = 'The agent builds its requests itself. A shorter conversation makes such a miss cheaper.';

/** What the user of an agent can do about a cause; undefined if this format is not an agent's log. */
export function agentRemedyOf(cause: WasteCause, format: string): string | undefined {
  return AGENT_FORMAT.test(format) ? (AGENT_REMEDIES[cause] ?? AGENTS_OWN_DOING) : undefined;
}
