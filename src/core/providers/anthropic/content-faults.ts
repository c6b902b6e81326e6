// What the API asks of messages and tools. The rules report it, and the guard keeps a policy from causing it.
import { asArray, asObject, type Block, type JsonObject, nameIn } from '../../transcript';
import type { MergedMessage } from '../faults';

export function systemMessageFaultBetween(
  before: MergedMessage | undefined,
  after: Pick<MergedMessage, 'role'> | undefined,
): string | undefined {
  if (!before) return 'A system message cannot be the first message. Use the top-level "system".';
  if (before.role !== 'user' && !before.blocks.at(-1)?.type.endsWith('_tool_result')) {
    return "A system message must follow a user message, or a server tool's result.";
  }
  return after?.role === 'user' ? 'A system message must be last, or be followed by an assistant message.' : undefined;
}

export function areAllDeferred(tools: readonly Block[]): boolean {
  return tools.length > 0 && tools.every(({ data }) => data.defer_loading === true);
}

/** The names that a block, or a part of one, needs a definition for. */
export function toolsReferredToBy(part: JsonObject): unknown[] {
  const references = part.type === 'tool_reference' ? [part] : asArray(asObject(part.content).tool_references);
  return references.map((reference) => asObject(reference).tool_name).filter((name) => name !== undefined);
}

/** A tool may also be defined in the middle of a conversation, and a compaction carries such changes on. */
export function toolsAddedBy({ type, data }: Block): unknown[] {
  const changes = type === 'tool_addition' ? [data] : asArray(data.tool_changes);
  return changes.map((change) => asObject(asObject(asObject(change).tool).definition).name);
}

/** Code execution goes by several names, and the web tools bring it with them. */
export function runsCall({ data }: Block, callName: string): boolean {
  return (
    data.name === callName || (callName.endsWith('code_execution') && /^(code_execution|web_)/.test(nameIn(data.type)))
  );
}
