import type { Engine } from '../../engine';
import { type Layout, slotsOf } from '../../providers/layout';
import type { Model } from '../../providers/model';
import { createLayOut, type LayOut } from '../../providers/registry';
import type { Slot } from '../../providers/slot';
import {
  append,
  type Block,
  cachedTokens,
  type Call,
  callWithRequest,
  changedBlock,
  changedRequest,
  type History,
  type HistoryNode,
  historyOf,
  isThinking,
  isToolResult,
  lastWrittenTtl,
  lengthOf,
  mapBlocks,
  type Marker,
  markLastBlock,
  markLastMessage,
  messagesOf,
  messageWithBlocks,
  prefixOf,
  promptTokens,
  type Request,
  textBlock,
  textOf,
  type Ttl,
  type Usage,
} from '../../transcript';
import { LEAST_REPEATED_TOKENS } from '../judge/uncached-repeat';
import { remembered } from '../../remembered';
import { formatCount } from '../../wording';
import type { Survey } from './sizer';
import type { ThinkingSizes } from './thinking-sizes';

// A smaller shortfall is noise, and the next request's blocks absorb it.
const NOTABLE_SHRINK_TOKENS = 2000;
// Resizing old blocks lays the whole history out again. Capping it keeps a log with erratic usage linear.
const RESIZED_MESSAGES_PER_REQUEST = 20;
const FIRST_RESIZED_MESSAGES = 2000;

const OPENING = 'context from before the first logged message';

interface Anchored {
  readonly history: History;
  /** What the log lacks besides the shared head: per-session context, and any history before the log begins. */
  readonly openingTokens: number;
}

/**
 * Makes the requests of one conversation in a partial log add up to their recorded usage. What the log lacks at the
 * start becomes opaque system blocks; what it lacks later (thinking, reminders) is noted on the blocks it came with,
 * and laid out as gaps beside them.
 */
export class Anchor {
  private readonly layOut: LayOut;
  private readonly hiddenTokens = new Map<object, number>();
  private readonly opaqueBlocks = new Map<string, Block[]>();
  private readonly anchored = new Map<HistoryNode, Anchored>();
  private sharedTokens: number | undefined;
  private resizeAllowance = FIRST_RESIZED_MESSAGES;
  private latestWalk?: { tokens: number; from: Slot | null; to: Slot | null };
  private ttl: Ttl;

  constructor(
    private readonly survey: Survey,
    private readonly engine: Engine,
    private readonly thinkingSizes: ThinkingSizes,
  ) {
    this.layOut = createLayOut(engine);
    this.ttl = survey.firstTtl ?? '5m';
  }

  anchor(call: Call): Call {
    const { request, reply } = call;
    const usage = reply?.bill?.context;
    this.resizeAllowance += RESIZED_MESSAGES_PER_REQUEST;
    const model = this.engine.catalogue.resolve(request.model);
    const { base, fresh } = this.splitAtAnchored(request.history);
    const isUnseen = (block: Block): boolean => !this.hiddenTokens.has(identityOf(block));
    const newBlocks = fresh.flatMap(({ message }) => message.blocks.filter(isUnseen));
    for (const block of newBlocks) this.hiddenTokens.set(identityOf(block), 0);

    let openingTokens = base?.openingTokens ?? 0;
    const build = (): Request => this.build(request, model, openingTokens);
    if (usage) {
      const layout = this.layOut({ request: build() });
      const residual = promptTokens(usage) - layout.totalTokens;
      for (const node of fresh) this.anchored.delete(node);
      if (!base && residual > 0) openingTokens = this.sizeHead(residual);
      else if (residual > 0) this.grow(newBlocks, residual, layout);
      else this.shrink(newBlocks, -residual, layout);
    }
    this.ttl = lastWrittenTtl(usage) ?? this.ttl;
    const built = build();
    if (usage && cachedTokens(usage) === 0) return callWithRequest(call, built);
    return callWithRequest(call, withInferredMarkers(built, this.ttl, this.cachedLengthOf(built, usage)));
  }

  /** How many messages the bill shows to be cached. A short uncached end is only what a client adds after its marker. */
  private cachedLengthOf(request: Request, usage: Usage | undefined): number {
    if (!usage || usage.input < LEAST_REPEATED_TOKENS) return lengthOf(request.history);
    const [{ last }, tokens] = [this.layOut({ request }), cachedTokens(usage)];
    // Where what is cached stays the same while the history grows, each walk ends where the one before began.
    const known = this.latestWalk?.tokens === tokens ? this.latestWalk : undefined;
    let slot: Slot | null = last;
    while (slot && slot.endTokens - slot.tokens / 2 > tokens)
      slot = slot.previous === known?.from ? known.to : slot.previous;
    this.latestWalk = { tokens, from: last.previous, to: slot === last ? last.previous : slot };
    return slot?.section === 'messages' ? slot.messageIndex + 1 : 0;
  }

  /** The longest prefix that is already anchored, and the messages after it, the oldest first. */
  private splitAtAnchored(history: History): { base: Anchored | undefined; fresh: HistoryNode[] } {
    const fresh: HistoryNode[] = [];
    let known = history;
    for (; known && !this.anchored.has(known); known = known.parent) fresh.push(known);
    return { base: known ? this.anchored.get(known) : undefined, fresh: fresh.reverse() };
  }

  private build(request: Request, model: Model, openingTokens: number): Request {
    const { base, fresh } = this.splitAtAnchored(request.history);
    let history = base?.history ?? null;
    for (const node of fresh) {
      const { blocks } = mapBlocks(node.message, (block) => {
        const tokens = this.hiddenTokens.get(identityOf(block));
        return tokens ? changedBlock(block, { hidden: { tokens, family: model.family } }) : block;
      });
      history = append(history, messageWithBlocks(node.message, blocks));
      this.anchored.set(node, { history, openingTokens });
    }
    const system = [
      ...this.opaque('the system prompt and tools', this.sharedTokens ?? 0, model),
      ...request.system,
      ...this.opaque(OPENING, openingTokens, model),
    ];
    return changedRequest(request, { system, history });
  }

  private opaque(what: string, tokens: number, { family }: Model): Block[] {
    if (tokens === 0) return [];
    return remembered(this.opaqueBlocks, what + tokens, () => [
      textBlock(`[Not in the log: ${what}, about ${formatCount(tokens)} tokens]`, {
        type: 'opaque',
        hidden: { tokens, family },
      }),
    ]);
  }

  /** Sizes the part that every call shares, once. Returns the part beyond it. */
  private sizeHead(residual: number): number {
    if (this.sharedTokens !== undefined) return residual;
    this.sharedTokens = this.survey.isHeadLogged ? 0 : Math.min(this.survey.floorTokens, residual);
    return residual - this.sharedTokens;
  }

  private grow(newBlocks: readonly Block[], residual: number, { model, request }: Layout): void {
    const isRead = model.keepsThinking || request.history?.message.blocks.every(isToolResult);
    const thinking = isRead ? newBlocks.find(isThinking) : undefined;
    const forThinking = thinking ? Math.min(residual, this.thinkingSizes.get(thinking.hash)?.tokens ?? residual) : 0;
    if (thinking) this.resize(thinking, forThinking);
    const last = newBlocks.at(-1);
    if (last) this.resize(last, residual - forThinking);
  }

  private shrink(newBlocks: readonly Block[], excess: number, layout: Layout): void {
    const shownTokens = (block: Block): number =>
      this.engine.meter.sizeOf(changedBlock(block, { hidden: undefined }), layout.model).tokens;
    const sizeOf = (block: Block): number =>
      Math.max(0, shownTokens(block) + (this.hiddenTokens.get(identityOf(block)) ?? 0));
    const newTokens = newBlocks.reduce((sum, block) => sum + sizeOf(block), 0);
    const length = layout.request.history?.length ?? 0;
    let candidates = newBlocks.toSorted((a, b) => sizeOf(b) - sizeOf(a));
    if (excess > newTokens + NOTABLE_SHRINK_TOKENS && length <= this.resizeAllowance) {
      // The client dropped something without logging it. Clients start with the oldest tool results.
      const slots = slotsOf(layout).filter((slot) => slot.section === 'messages' && slot.isKeyed);
      const blocks = slots.map((slot) => slot.block);
      candidates = [...blocks.filter(isToolResult), ...blocks.filter((block) => !isToolResult(block))];
      this.resizeAllowance -= length;
      this.anchored.clear();
    }
    let remaining = excess;
    for (const block of candidates) {
      const taken = Math.min(remaining, sizeOf(block));
      this.resize(block, -taken);
      remaining -= taken;
    }
  }

  private resize(block: Block, byTokens: number): void {
    this.hiddenTokens.set(identityOf(block), (this.hiddenTokens.get(identityOf(block)) ?? 0) + byTokens);
  }
}

/** Whether it stands for what the client put in front of one stretch of history, as it does after a compaction. */
export function isInferredOpening(block: Block): boolean {
  return block.type === 'opaque' && textOf(block).includes(OPENING);
}

/** What a block is known by, even after it has been rewritten. */
function identityOf(block: Block): object {
  return block.source ?? block.data;
}

/** The log shows no markers, so they go where agents put them: at the end of the system prompt and on the last cached message. */
function withInferredMarkers(request: Request, ttl: Ttl, cachedLength: number): Request {
  const { system, history } = request;
  const marker: Marker = { ttl, isInferred: true };
  const sharedLength = system.length > 1 && system.at(-1)?.type === 'opaque' ? system.length - 1 : system.length;
  const marked = [...(markLastBlock(system.slice(0, sharedLength), marker) ?? []), ...system.slice(sharedLength)];
  const cached = prefixOf(history, cachedLength);
  if (cached)
    return changedRequest(request, {
      system: marked,
      history: historyOf(messagesOf(history, cached.length), markLastMessage(cached, marker)),
    });
  return changedRequest(request, { system: markLastBlock(marked, marker) ?? marked });
}
