import { type Block, changedBlock, type HiddenSize, isThinking, textBlock } from './block';

/** What a gap stands for. Its block has no text of its own, so it shows one of these. */
export const GAP_TEXT = {
  thinking: '[Not in the log: the rest of the thinking]',
  added: '[Not in the log: what the client added here, such as reminders and attachments]',
  small: '[Not in the log: a small difference between our count and the bill]',
} as const;

/** No reminder is this short, so a gap up to this size is put down to our own counting. */
const MOST_TOKENS_OF_SMALL_GAP = 20;

const GAPS = {
  thinking: textBlock(GAP_TEXT.thinking, { type: 'opaque' }),
  added: textBlock(GAP_TEXT.added, { type: 'opaque' }),
  small: textBlock(GAP_TEXT.small, { type: 'opaque' }),
};

/**
 * Whether more was billed with a block than it shows. The difference is laid out as a block of its own, a gap, so that
 * what the user can read keeps its true size. A block with nothing to read already stands for what the log lacks.
 */
export function hasGap(block: Block): block is Block & { readonly hidden: HiddenSize } {
  if (!block.hidden || block.hidden.tokens <= 0) return false;
  return isThinking(block) ? Boolean(block.data.thinking) : block.type !== 'opaque';
}

interface Split {
  readonly gap: Block;
  readonly shown: Block;
}

/** Every replay lays out the log's blocks again, so each is split only once. A marked or revised copy is soon gone. */
const splits = new WeakMap<Block, Split>();

/** The gap goes first, so that a marker on the block covers both. Whatever drops the block drops its gap. */
export function splitGap(block: Block & { readonly hidden: HiddenSize }): Split {
  const isLasting = !block.marker && !block.note;
  const known = isLasting && splits.get(block);
  if (known) return known;
  const kind = isThinking(block) ? 'thinking' : block.hidden.tokens > MOST_TOKENS_OF_SMALL_GAP ? 'added' : 'small';
  const split = {
    gap: changedBlock(GAPS[kind], { hidden: block.hidden }),
    shown: changedBlock(block, { hidden: undefined }),
  };
  if (isLasting) splits.set(block, split);
  return split;
}
