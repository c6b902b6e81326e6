import { type Block, canCarryMarker, isOperatorText, isToolResult, type Marker, withMarker } from './block';
import type { JsonObject } from './json';
import type { Source } from './source';

export interface Message {
  /** `user`, `assistant` or `system` in a valid request. */
  readonly role: string;
  readonly blocks: readonly Block[];
  /** Fields besides `role` and `content`, such as `clear_at`. */
  readonly extra?: JsonObject;
  /** The content was written as a plain string. */
  readonly isShorthand?: true;
  /** Stands in for earlier turns. */
  readonly isSummary?: true;
  /** The model that wrote it, where that is known and may differ from the request's. */
  readonly writtenBy?: string;
  readonly source?: Source;
}

/** Does what `{ ...message, blocks }` does, in the one shape that every copy has. See `changedBlock`. */
export function messageWithBlocks(message: Message, blocks: readonly Block[]): Message {
  const { role, extra, isShorthand, isSummary, writtenBy, source } = message;
  return { role, blocks, extra, isShorthand, isSummary, writtenBy, source } satisfies Record<keyof Message, unknown>;
}

/** A message that stands in for earlier turns. */
export function summaryMessage(role: string, block: Block): Message {
  return messageWithBlocks({ role, blocks: [], isSummary: true }, [block]);
}

/** Maps the blocks, dropping those mapped to null. Returns the same message if nothing changed. */
export function mapBlocks(message: Message, map: (block: Block, index: number) => Block | null): Message {
  const { blocks } = message;
  let mapped: (Block | null)[] | undefined;
  for (let index = 0; index < blocks.length; index++) {
    const block = map(blocks[index] as Block, index);
    if (block !== blocks[index]) (mapped ??= blocks.slice())[index] = block;
  }
  if (!mapped) return message;
  return messageWithBlocks(
    message,
    mapped.includes(null) ? mapped.filter((block) => block !== null) : (mapped as Block[]),
  );
}

export function withoutMarkers(message: Message): Message {
  return mapBlocks(message, (block) => withMarker(block, undefined));
}

export function isTurnScoped(message: Message): boolean {
  return message.extra?.clear_at === 'next_user_message';
}

/** A system or developer message among the others, in any vendor's format. */
export function isFromOperator({ role, blocks: [first] }: Message): boolean {
  return role === 'system' || (first !== undefined && isOperatorText(first));
}

/** A message of the user's own, with something in it besides tool results. */
export function isUserPrompt(message: Message): boolean {
  return message.role === 'user' && !message.blocks.every(isToolResult) && !isFromOperator(message);
}

/** Marks the last block that can carry a marker. Returns null if none can. */
export function markLastBlock(blocks: readonly Block[], marker: Marker): readonly Block[] | null {
  const index = blocks.findLastIndex(canCarryMarker);
  const block = blocks[index];
  if (!block) return null;
  return block.marker ? blocks : blocks.with(index, withMarker(block, marker));
}
