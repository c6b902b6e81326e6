import { remembered } from '../remembered';
import { readBefore } from '../providers/layout';
import type { Model } from '../providers/model';
import type { Slot } from '../providers/slot';
import {
  type Block,
  callIdOf,
  type Hash,
  hashValue,
  perThread,
  type Source,
  startOrder,
  writtenTokens,
} from '../transcript';
import type { Work } from '../work';
import type { Analysis } from '../stepper/analyze';
import { costOf, termsOf } from '../stepper/bill';
import { promptTokensOf, type Step } from '../stepper/step';
import { apportion } from './apportion';
import { PART_KINDS } from './kinds';
import { type Filing, type Piece, Sorter, toolNameOf, UNCOUNTED } from './pieces';
import { type Dues, PromptStack } from './prompt-stack';

/** A block, or a stretch of one, with what it has cost over all the requests that held it. */
export interface Item extends Filing {
  /** Stays the same as the log grows. */
  readonly id: Hash;
  /** Absent for what was billed beyond our count. */
  readonly block?: Block;
  /** The call that a result answers. */
  readonly call?: Block;
  readonly stretch?: string;
  readonly source?: Source;
  /** Its size when it was first sent. */
  readonly tokens: number;
  /** Set for a result that an earlier one in the same request already held, word for word. */
  readonly isCopy: boolean;
  readonly firstIndex: number;
  lastIndex: number;
  requests: number;
  unpricedRequests: number;
  sentTokens: number;
  knownCostUsd: number;
}

export interface Account {
  readonly items: readonly Item[];
  /** How often each tool was called. */
  readonly callsByTool: ReadonlyMap<string, number>;
  /** By request: the tokens of each kind, in the order of `PART_KINDS`. */
  readonly makeUp: readonly (readonly number[])[];
  /** The tokens of each item in one request. They add up to its prompt. */
  tokensIn(index: number): Map<Item, number>;
}

interface Share {
  readonly item: Item;
  readonly tokens: number;
}

/** Shares the input bill of each request among its blocks, each at the price of its place in the prompt. */
export function* accountFor(
  { steps, engine, transcript }: Analysis,
  isCharged: (step: Step) => boolean = () => true,
): Work<Account> {
  const books = new Books(new Sorter(engine, transcript.labels?.folder));
  const stacksOf = perThread(() => new Map<Model, Conversation>());
  const conversations = new Set<Conversation>();
  const makeUp: number[][] = [];
  let [billedTokens, done] = [0, 0];
  for (const index of startOrder(steps.map(({ call }) => call))) {
    const step = steps[index] as Step;
    const conversation = stacksOf(step.call).get(step.model) ?? new Conversation(books);
    stacksOf(step.call).set(step.model, conversation);
    conversations.add(conversation);
    books.noteAttachments(step);
    makeUp[index] = conversation.moveTo(step);
    if (isCharged(step)) {
      conversation.charge(step);
      billedTokens += promptTokensOf(step);
    }
    for (const block of step.call.reply?.message?.blocks ?? []) books.noteCall(block);
    yield ++done / steps.length;
  }
  for (const conversation of conversations) conversation.close();
  const items = [...books.items.values()];
  const sent = apportion(
    items.map(({ sentTokens }) => sentTokens),
    billedTokens,
  );
  items.forEach((item, rank) => (item.sentTokens = sent[rank] ?? 0));
  return {
    items: items.filter((item) => item !== books.uncounted || steps.some((step) => uncountedTokensOf(step) > 0)),
    callsByTool: new Map([...books.callsByTool].map(([name, calls]) => [name, calls.size])),
    makeUp,
    tokensIn: (index) => books.tokensIn(steps[index] as Step),
  };
}

function uncountedTokensOf(step: Step): number {
  return Math.max(0, promptTokensOf(step) - step.layout.totalTokens);
}

/** The items of a file, and which of them each slot holds. */
class Books {
  readonly items = new Map<string, Item>();
  readonly callsByTool = new Map<string, Set<string>>();
  readonly uncounted = this.itemFor('', { ...UNCOUNTED, tokens: 0 }, { isCopy: false, firstIndex: 0 });
  private readonly shares = new Map<Slot, readonly Share[]>();
  private readonly callById = new Map<string | undefined, Block>();

  constructor(private readonly sorter: Sorter) {}

  noteCall(block: Block): void {
    if (!block.type.endsWith('tool_use')) return;
    const name = toolNameOf(block);
    this.callById.set(callIdOf(block), block);
    this.callsByTool.set(
      name,
      (this.callsByTool.get(name) ?? new Set<string>()).add(callIdOf(block) ?? `${block.hash}`),
    );
  }

  noteAttachments({ call: { attachments }, layout, model }: Step): void {
    if (!attachments) return;
    const newSlots: Slot[] = [];
    for (let slot: Slot | null = layout.last; slot && !this.shares.has(slot); slot = readBefore(slot, layout))
      newSlots.push(slot);
    this.sorter.attach(attachments, newSlots.reverse(), model);
  }

  /** `copies` is how many blocks with the same content come before it in the request. */
  open(slot: Slot, copies: number, { index, model, call: { client } }: Step): void {
    const { block } = slot;
    this.noteCall(block);
    if (this.shares.has(slot) || (slot.tokens === 0 && block.type !== 'tool')) return;
    const callId = callIdOf(block);
    const call = block.type.endsWith('tool_result') ? this.callById.get(callId) : undefined;
    const shares = this.sorter.piecesOf(slot, call, model, client).map((piece, rank) => {
      // Each line of a request log holds its own copy of a block, so a block is known by its content.
      const key = `${piece.kind} ${piece.source ? hashValue(piece.stretch) : block.hash} ${callId ?? copies} ${rank}`;
      return {
        item: this.itemFor(key, piece, { block, call, isCopy: copies > 0, firstIndex: index }),
        tokens: piece.tokens,
      };
    });
    this.shares.set(slot, shares);
  }

  sharesOf(slot: Slot): readonly Share[] {
    return this.shares.get(slot) ?? [];
  }

  tokensIn(step: Step): Map<Item, number> {
    const { layout } = step;
    const shares: Share[] = [{ item: this.uncounted, tokens: uncountedTokensOf(step) }];
    for (let slot: Slot | null = layout.last; slot; slot = readBefore(slot, layout))
      shares.push(...this.sharesOf(slot));
    const sizes = apportion(
      shares.map(({ tokens }) => tokens),
      promptTokensOf(step),
    );
    const tokens = new Map<Item, number>();
    shares.forEach(({ item }, rank) => tokens.set(item, (tokens.get(item) ?? 0) + (sizes[rank] ?? 0)));
    return tokens;
  }

  private itemFor(
    key: string,
    { kind, name, path, stretch, source, tokens }: Piece,
    { block, call, isCopy, firstIndex }: Pick<Item, 'block' | 'call' | 'isCopy' | 'firstIndex'>,
  ): Item {
    // Spelt out, since spreads would give each kind of item its own shape, which is slow to make and to read.
    return remembered(this.items, key, () => ({
      id: hashValue(key),
      kind,
      name,
      path,
      stretch,
      source,
      tokens,
      block,
      call,
      isCopy,
      firstIndex,
      lastIndex: firstIndex,
      requests: 0,
      unpricedRequests: 0,
      sentTokens: 0,
      knownCostUsd: 0,
    }));
  }
}

/** The requests of one conversation on one model, which share their slots. */
class Conversation {
  private readonly tokensByKind = PART_KINDS.map(() => 0);
  private readonly copies = new Map<Hash, number>();
  private readonly stack: PromptStack;
  private current: Step | undefined;
  private previousIndex = 0;

  constructor(private readonly books: Books) {
    this.stack = new PromptStack({
      enter: (slot) => {
        books.open(slot, this.copies.get(slot.block.hash) ?? 0, this.current as Step);
        this.count(slot, 1);
      },
      leave: (slot, dues) => {
        this.count(slot, -1);
        for (const { item, tokens } of books.sharesOf(slot)) pay(item, tokens, dues, this.previousIndex);
      },
    });
  }

  /** Returns the tokens of each kind. */
  moveTo(step: Step): number[] {
    this.current = step;
    this.stack.moveTo(step.layout);
    this.previousIndex = step.index;
    const extra = (rank: number): number => (PART_KINDS[rank] === UNCOUNTED.kind ? uncountedTokensOf(step) : 0);
    return apportion(
      this.tokensByKind.map((tokens, rank) => tokens + extra(rank)),
      promptTokensOf(step),
    );
  }

  /** A bill gives totals, not places, so it is stretched over our count. What it has beyond that pays the mean price. */
  charge(step: Step): void {
    const [billed, counted, uncounted] = [promptTokensOf(step), step.layout.totalTokens, uncountedTokensOf(step)];
    if (billed === 0) return;
    const timesBilled = Math.min(1, billed / counted);
    const dues = { requests: 1, unpricedRequests: step.cost ? 0 : 1, timesBilled, usdPerToken: 0 };
    this.stack.chargeAll(dues);
    let start = 0;
    for (const { tokens, usd } of spansOf(step).filter((span) => span.tokens > 0)) {
      const usdPerToken = (usd / tokens) * timesBilled;
      this.stack.chargePrefix((start * counted) / billed, -usdPerToken);
      this.stack.chargePrefix(((start += tokens) * counted) / billed, usdPerToken);
    }
    if (uncounted === 0) return;
    pay(this.books.uncounted, uncounted, { ...dues, usdPerToken: (step.cost?.input ?? 0) / billed }, step.index);
  }

  close(): void {
    this.stack.cutTo(0);
  }

  private count(slot: Slot, sign: 1 | -1): void {
    this.copies.set(slot.block.hash, (this.copies.get(slot.block.hash) ?? 0) + sign);
    for (const { item, tokens } of this.books.sharesOf(slot)) {
      const rank = PART_KINDS.indexOf(item.kind);
      this.tokensByKind[rank] = (this.tokensByKind[rank] ?? 0) + sign * tokens;
    }
  }
}

function pay(item: Item, tokens: number, dues: Dues, lastIndex: number): void {
  item.requests += dues.requests;
  item.unpricedRequests += dues.unpricedRequests;
  item.sentTokens += tokens * dues.timesBilled;
  // Prices are added and taken away along the prompt, which can leave a rounding error below zero.
  item.knownCostUsd += Math.max(0, tokens * dues.usdPerToken);
  item.lastIndex = Math.max(item.lastIndex, lastIndex);
}

/** The bill in the order of the prompt: reads, one-hour writes, five-minute writes, then the uncached rest. */
function spansOf({ usage, cost, model, call }: Step): { tokens: number; usd: number }[] {
  if (!usage || !cost) return [];
  const writeUsd = (cacheWrite5m: number): number =>
    costOf(model, { ...usage, cacheWrite5m, input: usage.input + usage.cacheWrite5m - cacheWrite5m }, termsOf(call))
      ?.write ?? 0;
  const isMixed = usage.cacheWrite1h > 0 && usage.cacheWrite5m > 0 && writeUsd(usage.cacheWrite5m) > 0;
  const hourShare = isMixed
    ? writeUsd(0) / writeUsd(usage.cacheWrite5m)
    : usage.cacheWrite1h / (writtenTokens(usage) || 1);
  return [
    { tokens: usage.cacheRead, usd: cost.read },
    { tokens: usage.cacheWrite1h, usd: cost.write * hourShare },
    { tokens: usage.cacheWrite5m, usd: cost.write * (1 - hourShare) },
    { tokens: usage.input, usd: cost.uncached },
  ];
}
