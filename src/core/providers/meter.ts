import { type Block, hasGap, HashMap } from '../transcript';
import { hiddenSizeOf } from './hidden-size';
import type { Model } from './model';
import { providerOf } from './registry';
import type { Size } from './slot';
import { type CounterMethod, type TextCounter } from './text-counter';

export type BlockPlace = 'system' | 'message';

const MOST_REMEMBERED_BLOCKS = 1_000_000;

/** Sizes blocks, each only once: keep a meter across edits and just the changed blocks are counted again. */
export class TokenMeter {
  private readonly sizes = new Map<string, Record<BlockPlace | 'tool', HashMap<Size>>>();

  constructor(readonly counter: TextCounter) {}

  get method(): CounterMethod {
    return this.counter.method;
  }

  /** The block alone: without the framing that depends on its neighbours, and without what the log lacks beside it. */
  sizeOf(block: Block, model: Model, place: BlockPlace = 'message'): Size {
    const visible = this.visibleSize(block, model, place);
    if (!block.hidden || hasGap(block)) return visible;
    const { tokens, caveat } = hiddenSizeOf(block.hidden, model);
    return { tokens: Math.max(0, visible.tokens + tokens), caveat };
  }

  private visibleSize(block: Block, model: Model, place: BlockPlace): Size {
    // Each of Claude's framings sizes a block in its own way. The other vendors have one way for all their models.
    const way = model.family === 'o200k' ? model.vendor : model.framing;
    let byPlace = this.sizes.get(way);
    if (!byPlace || byPlace.message.size + byPlace.system.size + byPlace.tool.size > MOST_REMEMBERED_BLOCKS)
      this.sizes.set(way, (byPlace = { tool: new HashMap(), system: new HashMap(), message: new HashMap() }));
    const sizes = block.type === 'tool' ? byPlace.tool : place === 'system' ? byPlace.system : byPlace.message;
    let size = sizes.get(block.hash);
    if (!size) sizes.set(block.hash, (size = providerOf(model).measure(block, model, this.counter, place)));
    return size;
  }
}
