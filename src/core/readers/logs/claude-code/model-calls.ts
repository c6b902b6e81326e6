import { asObject, type JsonObject } from '../../../transcript';

/** The `agentId` of the lines in `subagents/model-calls/calls.jsonl.record`. */
export const MODEL_CALLS_AGENT = 'model-calls';

/** Claude Code logs a call of its own, such as for a compaction, as two attachments: what it `sent`, and what `came`. */
export class ModelCalls {
  /** How many compactions have their call here. */
  compactions = 0;
  private readonly modelByUuid = new Map<unknown, unknown>();

  /** The line that has a call's usage becomes an ordinary reply. Any other line stays as it is. */
  asReply(line: JsonObject): JsonObject {
    if (line.agentId !== MODEL_CALLS_AGENT) return line;
    const { type, source, sent, came } = asObject(line.attachment);
    const model =
      asObject(sent).model ?? this.modelByUuid.get(line.parentUuid) ?? [...this.modelByUuid.values()].at(-1);
    const isRepeated = this.modelByUuid.has(line.uuid);
    this.modelByUuid.set(line.uuid, model);
    // The reply's text is an ordinary line between the two, and must not count as a second call.
    if (line.type === 'assistant') return { ...line, type: 'system' };
    const { usage, requestId, stop_reason: stopReason, isAborted } = asObject(came);
    if (type !== 'model_call' || !usage) return line;
    if (source === 'compact' && isAborted !== true && !isRepeated) this.compactions++;
    const message = { id: requestId ?? line.uuid, model, content: [], stop_reason: stopReason, usage };
    return { ...line, type: 'assistant', message };
  }
}
