import { keyedBefore, type Layout } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import { type Block, type Hash, type History, historyFold, textOf } from '../../transcript';
import type { Probe } from './probe';

/** A set of probes: bit n stands for probe n. */
export type ProbeSet = bigint;

export function includes(set: ProbeSet, probeIndex: number): boolean {
  return ((set >> BigInt(probeIndex)) & 1n) === 1n;
}

/** Knows which blocks hold which evidence. Each block is searched once, however many policies are replayed. */
export class EvidenceIndex {
  private readonly byBlock = new Map<Hash, ProbeSet>();
  private readonly spellings: readonly (readonly string[])[];

  /** Searches pass over the `skipped` blocks. */
  constructor(
    probes: readonly Probe[],
    private readonly skipped: ReadonlySet<Hash> = new Set(),
  ) {
    // A call's input is searched as JSON, where quotes and line breaks are escaped.
    this.spellings = probes.map(({ evidence }) => [...new Set([evidence, JSON.stringify(evidence).slice(1, -1)])]);
  }

  inBlock(block: Block): ProbeSet {
    if (this.skipped.has(block.hash)) return 0n;
    let found = this.byBlock.get(block.hash);
    if (found === undefined) {
      const text = textOf(block);
      found = this.spellings.reduce<ProbeSet>(
        (set, spellings, index) =>
          spellings.some((spelling) => text.includes(spelling)) ? set | (1n << BigInt(index)) : set,
        0n,
      );
      this.byBlock.set(block.hash, found);
    }
    return found;
  }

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
        found |= this.inBlock(slot.block);
        byDepth[slot.depth - 1] = { key: slot.key, found };
      }
      return found;
    };
  }
}
