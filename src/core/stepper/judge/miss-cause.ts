import type { Slot } from '../../providers/slot';
import { CLEARED_NOTE, hashValue, isThinking, textOf } from '../../transcript';
import { blockChange, type Divergence, textChange } from './divergence';
import { isInVolatileValue, summaryStartIn } from './suspects';

/** Where the operator's changing text can go with no change of speaker. */
const IN_SYSTEM_ROLE =
  'as a system message where the model takes one, or else as a last system block, after a breakpoint';

/** Each cause with its name and its remedy, for the user. */
export const MISS_CAUSES = {
  'ttl-expired': {
    title: 'Cache expired',
    remedy: 'Use the one-hour lifetime where pauses are shorter than that, or trim the history before a long pause.',
  },
  'model-changed': {
    title: 'Model changed',
    remedy: 'Keep one model for a conversation: each has a cache of its own.',
  },
  'tools-changed': {
    title: 'Tools changed',
    remedy: 'Send the same tools with every request, and load rare ones with defer_loading.',
  },
  'tool-order-changed': { title: 'Tool order changed', remedy: 'Send the tools in a fixed order, such as by name.' },
  'key-order-changed': {
    title: 'JSON key order changed',
    remedy: 'Store and send tool inputs and schemas with their keys in the original order.',
  },
  'system-changed': {
    title: 'System prompt changed',
    remedy: `Keep the system prompt fixed. Send what changes ${IN_SYSTEM_ROLE}.`,
  },
  'volatile-value': {
    title: 'Changing value in the prefix',
    remedy:
      "Move the changing text after the last breakpoint, as a system message where the model takes one. Only a bare clock, date or id may join the user's turn.",
  },
  'summary-in-system': {
    title: 'Summary or state in the system prompt',
    remedy: `Send it ${IN_SYSTEM_ROLE}.`,
  },
  'thinking-changed': {
    title: 'Thinking setting changed',
    remedy: 'Keep the thinking type and budget the same throughout a conversation.',
  },
  'effort-changed': {
    title: 'Effort changed',
    remedy: 'Keep one effort, or change it with a system message on models that take one.',
  },
  'parameter-changed': {
    title: 'Parameter changed',
    remedy: 'Keep this parameter the same throughout a conversation.',
  },
  'history-trimmed': {
    title: 'History trimmed',
    remedy: 'Trim rarely and in large steps, and keep a breakpoint on the system prompt.',
  },
  'history-rewritten': {
    title: 'History rewritten',
    remedy: 'Leave sent messages as they are. Shorten content before it is first sent, or rewrite it in large steps.',
  },
  'thinking-dropped': {
    title: 'Earlier thinking dropped',
    remedy:
      'Send thinking back unchanged, if the model keeps it and nothing before it changes. Behind a changed text, some models reject it.',
  },
  'context-cleared': {
    title: 'Cleared by the server',
    remedy: 'Raise clear_at_least, so that each clearing frees enough to pay for itself.',
  },
  'volatile-breakpoint': {
    title: 'Breakpoint on a changing block',
    remedy: 'Put a breakpoint on the last block that stays the same.',
  },
  'lookback-exceeded': {
    title: 'Lookback exceeded',
    remedy: 'Keep a breakpoint within 20 blocks of where the previous request ended.',
  },
  'breakpoint-removed': {
    title: 'Breakpoint removed',
    remedy: 'Keep a breakpoint at or after the end of what is cached.',
  },
  'side-call': {
    title: 'Side call with its own prefix',
    remedy: "Give it the conversation's model, tools and system prompt, and add its instruction as the last message.",
  },
  compaction: {
    title: 'Compaction (intended)',
    remedy: 'There is nothing to do. The summary is new, and it makes the later requests smaller.',
  },
  'compaction-dropped': {
    title: 'Compaction block dropped',
    remedy: "Send the reply's whole content back, not only its text.",
  },
  unexplained: {
    title: 'Unexplained',
    remedy: 'The log does not show the cause. Record whole requests to see what changed.',
  },
} as const;

export type MissCause = keyof typeof MISS_CAUSES;

/** Waste is misses, and what was sent again with no caching at all. */
export const WASTE_CAUSES = {
  ...MISS_CAUSES,
  'not-cached': {
    title: 'Sent again with no caching',
    remedy: 'Put a breakpoint on the system prompt and one on the last message.',
  },
} as const;

export type WasteCause = keyof typeof WASTE_CAUSES;

const CAUSE_BY_SETTING: Readonly<Record<string, MissCause>> = {
  model: 'model-changed',
  thinking: 'thinking-changed',
  effort: 'effort-changed',
  instructions: 'system-changed',
  'web tools': 'tools-changed',
};

const CAUSE_BY_SERVER_REASON = new Map<string, MissCause>([
  ['model_changed', 'model-changed'],
  ['tools_changed', 'tools-changed'],
  ['system_changed', 'system-changed'],
  ['messages_changed', 'history-rewritten'],
  // OpenAI's diagnostics.
  ['input_changed', 'history-rewritten'],
  ['context_compacted', 'compaction'],
  ['reasoning_effort_changed', 'effort-changed'],
  ['prompt_cache_key_changed', 'parameter-changed'],
  ['text_format_changed', 'parameter-changed'],
  ['verbosity_changed', 'parameter-changed'],
  ['service_tier_changed', 'parameter-changed'],
  // Claude Code's telemetry.
  ['effort_changed', 'effort-changed'],
  ['messages_rewritten', 'history-rewritten'],
]);

/** The server's other reasons do not mean that the prompt changed. */
export function causesOfReason(reason: string | undefined): MissCause[] {
  return reason?.split(',').flatMap((each) => CAUSE_BY_SERVER_REASON.get(each.trim()) ?? []) ?? [];
}

export function causeOfSetting(name: string): MissCause {
  return CAUSE_BY_SETTING[name] ?? 'parameter-changed';
}

export function causeOfDivergence({ setting, before, after }: Divergence): MissCause {
  if (setting) return causeOfSetting(setting.after.name);
  const [old, current] = [before[0], after[0]];
  if (!old || !current) return 'history-trimmed';
  if (blockChange(old.block, current.block).kind === 'key-order') return 'key-order-changed';
  if (old.section === 'tools' || current.section === 'tools') {
    return toolSetOf(before) === toolSetOf(after) ? 'tool-order-changed' : 'tools-changed';
  }
  if (old.section === 'system' || current.section === 'system') return causeInSystem(old, current);
  if (current.block.note === CLEARED_NOTE) return 'context-cleared';
  if (old.block.type === 'compaction' && current.block.type !== 'compaction') return 'compaction-dropped';
  if (current.block.type === 'compaction') return 'compaction';
  if (isThinking(old.block) && !isThinking(current.block)) return 'thinking-dropped';
  const wasLater = before.some(
    (slot) => slot.messageIndex > old.messageIndex && slot.block.hash === current.block.hash,
  );
  return wasLater ? 'history-trimmed' : 'history-rewritten';
}

function causeInSystem(old: Slot, current: Slot): MissCause {
  if (current.section !== 'system') return 'system-changed';
  const text = textOf(current.block);
  const { startIndex } = textChange(old.section === 'system' ? textOf(old.block) : '', text);
  if (isInVolatileValue(text, startIndex)) return 'volatile-value';
  const summaryStart = summaryStartIn(text);
  // A summary that is sent for the first time starts at the change, give or take a blank line.
  return summaryStart >= 0 && summaryStart <= startIndex + 4 ? 'summary-in-system' : 'system-changed';
}

function toolSetOf(slots: readonly Slot[]): number {
  const hashes = slots.filter((slot) => slot.section === 'tools').map((slot) => slot.block.hash);
  return hashValue(hashes.sort((a, b) => a - b));
}
