import { isThinking, isToolResult, partsOf } from './block';
import { asObject, type JsonObject } from './json';
import { isFromOperator, isTurnScoped, type Message } from './message';

/** What must be known about a whole history before its first block can be laid out, as bits. */
export const TRAITS = {
  image: 1,
  citations: 2,
  thinking: 4,
  turnScoped: 8,
  systemMessage: 16,
  toolResult: 32,
} as const;

export function traitsOf(message: Message): number {
  let traits = (isTurnScoped(message) ? TRAITS.turnScoped : 0) | (isFromOperator(message) ? TRAITS.systemMessage : 0);
  for (const block of message.blocks) {
    traits |=
      traitsOfPart(block.data) |
      (isThinking(block) ? TRAITS.thinking : 0) |
      (isToolResult(block) ? TRAITS.toolResult : 0);
    if (Array.isArray(block.data.content)) for (const part of partsOf(block.data)) traits |= traitsOfPart(part);
  }
  return traits;
}

function traitsOfPart({ type, citations }: JsonObject): number {
  return (type === 'image' ? TRAITS.image : 0) | (asObject(citations).enabled === true ? TRAITS.citations : 0);
}
