import { type Layout, readBefore } from '../providers/layout';
import type { Slot } from '../providers/slot';

/** What a slot has been charged so far by the requests that held it. */
export interface Dues {
  requests: number;
  unpricedRequests: number;
  /** Tokens billed for each of its own. One for each request, or less where a bill was under our count. */
  timesBilled: number;
  usdPerToken: number;
}

export interface StackListener {
  enter(slot: Slot): void;
  leave(slot: Slot, dues: Dues): void;
}

interface Level {
  readonly slot: Slot;
  /** Owed by this slot and by all before it. It is passed down to the slot before when this one leaves the stack. */
  readonly dues: Dues;
  /** Owed by this slot alone, where a price changed inside it. */
  ownUsdPerToken: number;
}

/**
 * Holds the slots of the current request, and moves from one request to the next. A charge is noted once, at the end
 * of the prefix that owes it, so a request takes time only for the slots in which it differs from the one before.
 */
export class PromptStack {
  private readonly levels: Level[] = [];
  private readonly heights = new Map<Slot, number>();

  constructor(private readonly listener: StackListener) {}

  moveTo(layout: Layout): void {
    const fresh: Slot[] = [];
    let shared: Slot | null = layout.last;
    for (; shared && !this.heights.has(shared); shared = readBefore(shared, layout)) fresh.push(shared);
    this.cutTo((shared && this.heights.get(shared)) ?? 0);
    for (const slot of fresh.reverse()) {
      const dues = { requests: 0, unpricedRequests: 0, timesBilled: 0, usdPerToken: 0 };
      this.heights.set(slot, this.levels.push({ slot, dues, ownUsdPerToken: 0 }));
      this.listener.enter(slot);
    }
  }

  chargeAll(dues: Dues): void {
    addDues(this.levels.at(-1), dues);
  }

  chargePrefix(tokens: number, usdPerToken: number): void {
    let [low, high] = [0, this.levels.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.levels[middle] as Level).slot.endTokens <= tokens) low = middle + 1;
      else high = middle;
    }
    const [whole, cut] = [this.levels[low - 1], this.levels[low]];
    if (whole) whole.dues.usdPerToken += usdPerToken;
    if (cut) cut.ownUsdPerToken += usdPerToken * (1 - (cut.slot.endTokens - tokens) / cut.slot.tokens);
  }

  /** Lets every slot above this height leave. */
  cutTo(height: number): void {
    while (this.levels.length > height) {
      const { slot, dues, ownUsdPerToken } = this.levels.pop() as Level;
      this.heights.delete(slot);
      addDues(this.levels.at(-1), dues);
      this.listener.leave(slot, { ...dues, usdPerToken: dues.usdPerToken + ownUsdPerToken });
    }
  }
}

function addDues(level: Level | undefined, added: Dues): void {
  if (!level) return;
  level.dues.requests += added.requests;
  level.dues.unpricedRequests += added.unpricedRequests;
  level.dues.timesBilled += added.timesBilled;
  level.dues.usdPerToken += added.usdPerToken;
}
