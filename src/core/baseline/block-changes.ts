// What became of the blocks and lines of the baseline's system prompt. Unlike totals, they tell rules from tenants.
import type { Outline } from './baseline-file';
import { heldByAll } from './fixed-text';
import { type Prompts, sumOf } from './outline';

type Blocks = Outline['blocks'];

export interface BlockChanges {
  /** What the blocks that both runs have grew by. */
  readonly grownTokens: number;
  /** Of the baseline's fixed text that is gone as a block or now varies, such as that of its only tenant. */
  readonly goneTokens: number;
  /** How much larger this run's other blocks are than those that are gone. */
  readonly replacingTokens: number;
  /** Beyond what is sized here, some of the baseline's text is in none of this run's prompts. */
  readonly hasLostText: boolean;
}

/** `own` is the outline of the `prompts`. */
export function blockChangesOf(prompts: Prompts, own: Outline, before: Outline): BlockChanges {
  const fixed = heldByAll(prompts.map((lines) => lines.flatMap(({ sentences }) => sentences)));
  const lost = before.blocks.filter((block) => !isMostlyIn(block, fixed));
  // A prompt that keeps no block was rewritten, and its blocks give no size.
  const gone = lost.length < before.blocks.length ? lost : [];
  const pairs = own.blocks.flatMap((block) => {
    const held = new Set(block.sentences);
    return before.blocks.flatMap((earlier) => (isMostlyIn(earlier, held) ? { block, earlier } : []));
  });
  const keptTokens = tokensOf(pairs.map(({ block }) => block));
  const sent = new Set(prompts.flat().map(({ key }) => key));
  return {
    grownTokens: keptTokens - tokensOf(pairs.map(({ earlier }) => earlier)),
    goneTokens: Math.max(tokensOf(gone), variedTokensOf(prompts, own, before)),
    replacingTokens: gone.length > 0 ? Math.max(0, tokensOf(own.blocks) - keptTokens - tokensOf(gone)) : 0,
    hasLostText: gone.length === 0 && before.lines.some((key) => !sent.has(key)),
  };
}

/** The baseline's fixed lines that only some of these prompts hold. */
function variedTokensOf(prompts: Prompts, own: Outline, before: Outline): number {
  const varied = new Set(before.lines);
  for (const key of own.lines) varied.delete(key);
  return Math.max(0, ...prompts.map((lines) => Math.round(sumOf(lines.filter(({ key }) => varied.has(key))))));
}

function isMostlyIn({ sentences }: Blocks[number], keys: ReadonlySet<string>): boolean {
  return sentences.filter((key) => keys.has(key)).length * 2 >= sentences.length;
}

function tokensOf(blocks: Blocks): number {
  return [...new Set(blocks)].reduce((sum, { tokens }) => sum + tokens, 0);
}
