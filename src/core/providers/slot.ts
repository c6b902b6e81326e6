import {
  type Block,
  chainHash,
  type Hash,
  Hasher,
  type History,
  historyFold,
  type JsonPath,
  textBlock,
} from '../transcript';
import type { Section } from './setting';

export interface Size {
  readonly tokens: number;
  /** Why `tokens` is only a guess, as a sentence for the user. */
  readonly caveat?: string;
}

export const NO_TOKENS: Size = { tokens: 0 };

/** A block at its place in a prompt, with running sums. Requests that share a prefix share its slots. */
export interface Slot {
  readonly previous: Slot | null;
  readonly block: Block;
  readonly section: Section;
  /** Of its message; empty outside `messages`. */
  readonly role: string;
  readonly messageIndex: number;
  readonly blockIndex: number;
  /** Framing included. */
  readonly tokens: number;
  readonly caveat: string | undefined;
  /** The size of the prefix that ends here. */
  readonly endTokens: number;
  /** How much of that prefix has a caveat. */
  readonly guessedTokens: number;
  /** False for what the cache does not see: overhead, deferred tools, whatever the model does not read. */
  readonly isKeyed: boolean;
  /** Identifies the prefix that ends here. */
  readonly key: Hash;
  /** The number of keyed slots up to here. */
  readonly depth: number;
  /** As the cache's lookback counts: a run of tool calls, or of results, is one position. */
  readonly position: number;
  /** The nearest earlier slot with a marker. */
  readonly previousMarked: Slot | null;
  /** Where its block is in a body that has another shape than the Messages API's. */
  readonly path?: JsonPath;
  /** Its vendor takes no marker here. */
  readonly takesNoMarker?: boolean;
}

export interface SlotContent extends Pick<
  Slot,
  'block' | 'section' | 'role' | 'messageIndex' | 'blockIndex' | 'isKeyed'
> {
  readonly size: Size;
}

/** Adds a slot after `previous`. The sums go on from `basis`, which differs only where the server skips history. */
export function place(previous: Slot, content: SlotContent, basis: Slot = previous): Slot {
  const { block, section, role, messageIndex, blockIndex, isKeyed, size } = content;
  // It is whole already. This makes V8 hold it and its sums in the slot itself, and not as three more objects.
  const tokens = Math.round(size.tokens);
  // A gap stands for no block that was sent, so it ends no run.
  const before = basis.block.type === 'opaque' && !basis.isKeyed ? basis.previous : basis;
  const continuesRun = block.type === before?.block.type && (block.type === 'tool_use' || block.type === 'tool_result');
  return {
    previous,
    block,
    section,
    role,
    messageIndex,
    blockIndex,
    tokens,
    caveat: size.caveat,
    endTokens: basis.endTokens + tokens,
    guessedTokens: basis.guessedTokens + (size.caveat ? tokens : 0),
    isKeyed,
    key: isKeyed ? new Hasher().hash(basis.key).hash(block.hash).word(role.length).finish() : basis.key,
    depth: basis.depth + (isKeyed ? 1 : 0),
    position: basis.position + (isKeyed && !continuesRun ? 1 : 0),
    previousMarked: lastMarked(basis),
  };
}

export function lastMarked(slot: Slot): Slot | null {
  return slot.block.marker ? slot : slot.previousMarked;
}

export function overheadBlock(description: string): Block {
  return textBlock(description, { type: 'overhead' });
}

/** Stands before the first block of every prompt. */
export const ORIGIN: Slot = {
  previous: null,
  block: overheadBlock(''),
  section: 'tools',
  role: '',
  messageIndex: -1,
  blockIndex: -1,
  tokens: 0,
  caveat: undefined,
  endTokens: 0,
  guessedTokens: 0,
  isKeyed: false,
  key: 0,
  depth: 0,
  position: 0,
  previousMarked: null,
};

/** Adds tokens that the API puts in by itself, and mixes `salt` into the key of all that follows. */
export function placeOverhead(previous: Slot, section: Section, block: Block, size: Size, salt?: Hash): Slot {
  const slot = place(previous, { block, section, role: '', messageIndex: -1, blockIndex: -1, isKeyed: false, size });
  // In place, since a copy would have another shape than all other slots.
  return salt === undefined ? slot : Object.assign(slot, { key: chainHash(slot.key, salt) });
}

/** Where the slot's block is in the request body. String content counts as block 0. */
export function pathOf({ section, messageIndex, blockIndex, path }: Slot): JsonPath {
  if (path) return path;
  if (blockIndex < 0) return [section];
  return section === 'messages' ? [section, messageIndex, 'content', blockIndex] : [section, blockIndex];
}

/** Of messages with nothing before them. */
export interface HistorySizes {
  /** Whether the model reads them or not. */
  readonly heldTokens: number;
  /** From the latest compaction block on. */
  readonly readTokens: number;
}

/** Adds up the slots that `layOut` gives each message of a history. */
export function sumOverMessages(layOut: (history: History) => Slot): (history: History) => HistorySizes {
  return historyFold({ heldTokens: 0, readTokens: 0 }, ({ heldTokens }, node) => {
    const last = layOut(node);
    for (let slot: Slot | null = last; slot?.messageIndex === node.length - 1; slot = slot.previous)
      heldTokens += slot.tokens;
    return { heldTokens, readTokens: last.endTokens };
  });
}
