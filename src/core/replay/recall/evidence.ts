import { keyedBefore, type Layout } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import { remembered } from '../../remembered';
import { type Block, type Hash, type History, historyFold, textOf } from '../../transcript';
import type { Probe } from './probe';
import { createWordFinder } from './word-finder';

/** A set of probes: bit n stands for probe n. */
export type ProbeSet = bigint;

export function includes(set: ProbeSet, probeIndex: number): boolean {
  return ((set >> BigInt(probeIndex)) & 1n) === 1n;
}

/** Searches each block once, however many policies are replayed. */
export function createBlockSearch(probes: readonly Probe[]): (block: Block) => ProbeSet {
  const bySpelling = new Map<string, ProbeSet>();
  probes.forEach(({ evidence }, index) => {
    // A call's input is searched as JSON, where quotes and line breaks are escaped.
    for (const spelling of [evidence, JSON.stringify(evidence).slice(1, -1)])
      bySpelling.set(spelling, (bySpelling.get(spelling) ?? 0n) | (1n << BigInt(index)));
  });
  const find = createWordFinder([...bySpelling.keys()]);
  const byBlock = new Map<Hash, ProbeSet>();
  return (block) =>
    remembered(byBlock, block.hash, () =>
      [...find(textOf(block))].reduce((set, spelling) => set | (bySpelling.get(spelling) ?? 0n), 0n),
    );
}

/** Knows which evidence a list of blocks, a history or a prompt holds. */
export class EvidenceIndex {
  constructor(readonly inBlock: (block: Block) => ProbeSet) {}

  inBlocks(blocks: readonly Block[], before: ProbeSet = 0n): ProbeSet {
    return blocks.reduce((set, block) => set | this.inBlock(block), before);
  }

  createHistorySearch(): (history: History) => ProbeSet {
    return historyFold<ProbeSet>(0n, (before, { message }) => this.inBlocks(message.blocks, before));
  }

  /** Searches what the model reads of a request, reusing the part that the previous request shared. */
  createPromptSearch(): (layout: Layout) => ProbeSet {
    const byDepth: { key: Hash; found: ProbeSet }[] = [];
    return (layout) => {
      const fresh: Slot[] = [];
      let known = keyedBefore(layout.last, layout);
      for (; known && byDepth[known.depth - 1]?.key !== known.key; known = keyedBefore(known, layout))
        fresh.push(known);
      let found = (known && byDepth[known.depth - 1]?.found) ?? 0n;
      for (const slot of fresh.reverse()) {
        const own = this.inBlock(slot.block);
        // Every operation on a bigint makes a new one.
        if (own !== 0n) found |= own;
        byDepth[slot.depth - 1] = { key: slot.key, found };
      }
      return found;
    };
  }
}
