// What became of the blocks that all the baseline's system prompts opened with. Unlike totals, they tell rules from tenants.
import type { Outline } from './baseline-file';
import { heldByAll } from './fixed-text';
import type { Prompts } from './outline';

type Blocks = Outline['blocks'];

export interface BlockChanges {
  /** What the blocks that both runs have grew by. */
  readonly grownTokens: number;
  /** Of the baseline's other blocks, such as that of its only tenant. */
  readonly goneTokens: number;
  /** Of this run's other blocks. */
  readonly newTokens: number;
  /** Beyond what is sized here, some of the baseline's text is not in all of this run's prompts. */
  readonly hasLostText: boolean;
}

/** `own` are the blocks that all the `prompts` open with. A prompt that keeps no block was rewritten, and gives no size. */
export function blockChangesOf(prompts: Prompts, own: Blocks, before: Blocks): BlockChanges {
  const fixed = heldByAll(prompts.map((lines) => lines.flatMap(({ sentences }) => sentences)));
  const gone = before.filter((block) => !isMostlyIn(block, fixed));
  if (gone.length === before.length)
    return { grownTokens: 0, goneTokens: 0, newTokens: 0, hasLostText: gone.length > 0 };
  const pairs = own.flatMap((block) => {
    const held = new Set(block.sentences);
    return before.flatMap((earlier) => (isMostlyIn(earlier, held) ? { block, earlier } : []));
  });
  const keptTokens = tokensOf(pairs.map(({ block }) => block));
  return {
    grownTokens: keptTokens - tokensOf(pairs.map(({ earlier }) => earlier)),
    goneTokens: tokensOf(gone),
    newTokens: tokensOf(own) - keptTokens,
    hasLostText: before.some((block) => !gone.includes(block) && block.sentences.some((key) => !fixed.has(key))),
  };
}

function isMostlyIn({ sentences }: Blocks[number], keys: ReadonlySet<string>): boolean {
  return sentences.filter((key) => keys.has(key)).length * 2 >= sentences.length;
}

function tokensOf(blocks: Blocks): number {
  return [...new Set(blocks)].reduce((sum, { tokens }) => sum + tokens, 0);
}
