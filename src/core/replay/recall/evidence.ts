import { keyedBefore, type Layout } from '../../providers/layout';
import type { Slot } from '../../providers/slot';
import { type Block, type Hash, HashMap, type History, historyFold, textOf } from '../../transcript';
import type { Probe } from './probe';
import { createWordFinder } from './word-finder';

/** A set of probes: bit n stands for probe n. */
export type ProbeSet = bigint;

export function includes(set: ProbeSet, probeIndex: number): boolean {
  return ((set >> BigInt(probeIndex)) & 1n) === 1n;
}

export function membersOf(set: ProbeSet): number[] {
  const bits = set.toString(2);
  const members: number[] = [];
  for (let at = bits.indexOf('1'); at >= 0; at = bits.indexOf('1', at + 1)) members.push(bits.length - 1 - at);
  return members;
}

export function createBlockSearch(probes: readonly Probe[]): (block: Block) => ProbeSet {
  const bySpelling = new Map<string, ProbeSet>();
  probes.forEach(({ evidence }, index) => {
    // A call's input is searched as JSON, where quotes and line breaks are escaped.
    for (const spelling of [evidence, JSON.stringify(evidence).slice(1, -1)])
      bySpelling.set(spelling, (bySpelling.get(spelling) ?? 0n) | (1n << BigInt(index)));
  });
  const find = createWordFinder([...bySpelling.keys()]);
  return (block) => [...find(textOf(block))].reduce((set, spelling) => set | (bySpelling.get(spelling) ?? 0n), 0n);
}

/** Knows which evidence a list of blocks, a history or a prompt holds. */
export class EvidenceIndex {
  private readonly byBlock = new HashMap<ProbeSet>();

  constructor(private readonly search: (block: Block) => ProbeSet) {}

  /** Searches each block once, however many policies are replayed. */
  inBlock(block: Block): ProbeSet {
    let found = this.byBlock.get(block.hash);
    if (found === undefined) this.byBlock.set(block.hash, (found = this.search(block)));
    return found;
  }

  inBlocks(blocks: readonly Block[], before: ProbeSet = 0n): ProbeSet {
    let found = before;
    for (const block of blocks) found = union(found, this.inBlock(block));
    return found;
  }

  createHistorySearch(): (history: History) => ProbeSet {
    return historyFold<ProbeSet>(0n, (before, { message }) => this.inBlocks(message.blocks, before));
  }

  /** Searches what the model reads of a request, reusing the part that the previous request shared. */
  createPromptSearch(): (layout: Layout) => ProbeSet {
    const keysByDepth: Hash[] = [];
    const foundByDepth: ProbeSet[] = [];
    const fresh: Slot[] = [];
    return (layout) => {
      let known = keyedBefore(layout.last, layout);
      for (; known && keysByDepth[known.depth - 1] !== known.key; known = keyedBefore(known, layout)) fresh.push(known);
      let found = (known && foundByDepth[known.depth - 1]) ?? 0n;
      for (let slot = fresh.pop(); slot; slot = fresh.pop()) {
        found = union(found, this.inBlock(slot.block));
        keysByDepth[slot.depth - 1] = slot.key;
        foundByDepth[slot.depth - 1] = found;
      }
      return found;
    };
  }
}

/** Every operation on a bigint makes a new one, and most blocks hold no evidence. */
export function union(set: ProbeSet, other: ProbeSet): ProbeSet {
  return other ? set | other : set;
}
