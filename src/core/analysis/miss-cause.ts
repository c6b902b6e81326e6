import { blockChange, type Divergence, type Slot } from '../cache';
import { hashValue, isThinking } from '../transcript';

/** Each cause with its name for the user. */
export const MISS_CAUSES = {
  'ttl-expired': 'Cache expired',
  'model-changed': 'Model changed',
  'tools-changed': 'Tools changed',
  'tool-order-changed': 'Tool order changed',
  'key-order-changed': 'JSON key order changed',
  'system-changed': 'System prompt changed',
  'thinking-changed': 'Thinking setting changed',
  'effort-changed': 'Effort changed',
  'parameter-changed': 'Parameter changed',
  'history-trimmed': 'History trimmed',
  'history-rewritten': 'History rewritten',
  'thinking-dropped': 'Earlier thinking dropped',
  'volatile-breakpoint': 'Breakpoint on a changing block',
  'lookback-exceeded': 'Lookback exceeded',
  'breakpoint-removed': 'Breakpoint removed',
  compaction: 'Compaction (intended)',
  'compaction-dropped': 'Compaction block dropped',
  unexplained: 'Unexplained',
} as const;

export type MissCause = keyof typeof MISS_CAUSES;

const CAUSE_BY_SETTING: Readonly<Record<string, MissCause>> = {
  model: 'model-changed',
  thinking: 'thinking-changed',
  effort: 'effort-changed',
  'web tools': 'tools-changed',
};

const CAUSE_BY_SERVER_REASON = new Map<string | undefined, MissCause>([
  ['model_changed', 'model-changed'],
  ['tools_changed', 'tools-changed'],
  ['system_changed', 'system-changed'],
  ['messages_changed', 'history-rewritten'],
]);

/** The server's other reasons do not mean that the prompt changed. */
export function causeOfServerReason(reason: string | undefined): MissCause {
  return CAUSE_BY_SERVER_REASON.get(reason) ?? 'unexplained';
}

export function causeOfDivergence({ setting, before, after }: Divergence): MissCause {
  if (setting) return CAUSE_BY_SETTING[setting.after.name] ?? 'parameter-changed';
  const [old, current] = [before[0], after[0]];
  if (!old || !current) return 'history-trimmed';
  if (blockChange(old.block, current.block).kind === 'key-order') return 'key-order-changed';
  if (old.section === 'tools' || current.section === 'tools') {
    return toolSetOf(before) === toolSetOf(after) ? 'tool-order-changed' : 'tools-changed';
  }
  if (old.section === 'system' || current.section === 'system') return 'system-changed';
  if (old.block.type === 'compaction' && current.block.type !== 'compaction') return 'compaction-dropped';
  if (current.block.type === 'compaction') return 'compaction';
  if (isThinking(old.block) && !isThinking(current.block)) return 'thinking-dropped';
  const wasLater = before.some(
    (slot) => slot.messageIndex > old.messageIndex && slot.block.hash === current.block.hash,
  );
  return wasLater ? 'history-trimmed' : 'history-rewritten';
}

function toolSetOf(slots: readonly Slot[]): number {
  const hashes = slots.filter((slot) => slot.section === 'tools').map((slot) => slot.block.hash);
  return hashValue(hashes.sort((a, b) => a - b));
}
