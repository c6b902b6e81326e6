import { LEADS } from './lead';
import type { MissSummary } from './miss';
import { MISS_CAUSES, type MissCause } from './miss-cause';

const LONGEST_LIFETIME_SECONDS = 3600;

/** Logs of ready-made agents, whose user writes no request and places no breakpoint. */
const AGENT_FORMAT = /^(claude-code|codex|cline|roo|opencode|copilot|gemini-cli|openhands|pi\b)/;

const KEEP_TOOLS = 'Connect MCP servers and plugins before you start, and leave them as they are until you finish.';
const AGENT_REMEDIES: Partial<Record<MissCause, string>> = {
  'ttl-expired': 'Compact the conversation before a long pause, or start a new one after it.',
  'model-changed': 'Choose the model at the start of a conversation: each has a cache of its own.',
  'tools-changed': KEEP_TOOLS,
  'tool-order-changed': KEEP_TOOLS,
  'system-changed': "Change the agent's instructions and settings between conversations, not during one.",
  'thinking-changed': 'Turn thinking on or off at the start of a conversation, not during it.',
  'effort-changed': 'Choose the effort at the start of a conversation, not during it.',
  'parameter-changed': "Change the agent's settings between conversations, not during one.",
  compaction: MISS_CAUSES.compaction.remedy,
  unexplained: MISS_CAUSES.unexplained.remedy,
};
const AGENTS_OWN_DOING = 'The agent builds its requests itself. A shorter conversation makes such a miss cheaper.';

/**
 * What to do about one cause of a miss in a file of this format. It never advises what would not help, has already
 * been done, or is not in the reader's hands.
 */
export function remedyOf(
  cause: MissCause,
  miss: Pick<MissSummary, 'cause' | 'gapSeconds' | 'ttl' | 'lead'>,
  format: string,
): string {
  const { gapSeconds, ttl } = miss;
  const lead = cause === miss.cause ? miss.lead : undefined;
  const isByAgent = AGENT_FORMAT.test(format);
  if (lead && (!isByAgent || cause === 'unexplained')) return LEADS[lead.kind].remedy;
  if (isByAgent) return AGENT_REMEDIES[cause] ?? AGENTS_OWN_DOING;
  if (cause !== 'ttl-expired' || gapSeconds === null) return MISS_CAUSES[cause].remedy;
  return ttl === '1h' || gapSeconds > LONGEST_LIFETIME_SECONDS
    ? 'No lifetime lasts that long. Compact or trim the history before such a pause.'
    : 'The one-hour lifetime would have outlasted this pause. Its writes cost more, so compare the two lifetimes first.';
}
