import { readBill } from '../../readers/dialects/messages-reply';
import { MADE_UP_MODEL } from '../../readers/logs/claude-code/reader';
import { parseTimestamp } from '../../readers/timestamp';
import { asObject, asString, type JsonObject, MAIN_THREAD } from '../../transcript';
import type { Ledger } from './ledger';

/**
 * A line that holds none of these adds nothing to a report, and need not be parsed. They are pieces of `input_tokens`
 * and `compact_boundary`: a short needle that starts with a rare character is found twice as fast.
 */
export const USAGE_NEEDLES: readonly string[] = ['kens"', '_bounda'];

const NO_PARAMS: JsonObject = {};

/** Takes the bills from the lines of one Claude Code log, without building its history. */
export function createClaudeCodeUsage(file: string, ledger: Ledger): (record: unknown) => void {
  const compacted = new Set<string>();
  return (record) => {
    const outer = asObject(record);
    const progress = asObject(outer.data);
    const isNested = progress.type === 'agent_progress';
    const line = isNested ? asObject(progress.message) : outer;
    const isAgent = isNested || line.isSidechain === true;
    const conversation = isAgent ? `agent ${asString(progress.agentId ?? line.agentId) ?? ''}`.trim() : MAIN_THREAD;
    if (asString(line.subtype)?.endsWith('compact_boundary')) compacted.add(conversation);
    const message = asObject(line.message);
    if (line.type !== 'assistant' || message.model === MADE_UP_MODEL || line.isApiErrorMessage === true) return;
    const missReason = asString(asObject(asObject(message.diagnostics).cache_miss_reason).type);
    ledger.add({
      file,
      conversation,
      request: {
        model: asString(message.model) ?? null,
        timeMs: parseTimestamp(line.timestamp),
        params: NO_PARAMS,
        reply: { id: asString(message.id) ?? null, bill: readBill(message), missReason },
        isNested: isNested || undefined,
        followsCompaction: compacted.delete(conversation) || undefined,
      },
    });
  };
}
