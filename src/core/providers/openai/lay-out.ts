import {
  asString,
  type Block,
  hasGap,
  hashValue,
  type History,
  historyFold,
  type HistoryNode,
  isToolResult,
  type Request,
  splitGap,
  textOf,
} from '../../transcript';
import { hasSameHead, type Layout } from '../layout';
import type { TokenMeter } from '../meter';
import type { Model } from '../model';
import { type Setting, sharedSettings } from '../setting';
import { ORIGIN, overheadBlock, place, placeOverhead, type Slot, type SlotContent } from '../slot';
import { type Framing, framingOf, MESSAGE_TOKENS, schemaSizeOf } from './framing';
import { markerOn, takesMarker } from './markers';

const TOOL_PROMPT = overheadBlock('The frame around the tools, added by the API');
const FORMAT_PROMPT = overheadBlock('The output schema, added by the API');
const TRAILER = overheadBlock('The opening of the reply, added by the API');
const JOINT_CHARACTERS = 16;

/** Slots, the latest first. */
export interface Chain {
  readonly slot: Slot;
  readonly previous: Chain | null;
}

/** How far a prompt has been laid out. */
export interface Cursor {
  readonly slot: Slot;
  readonly hasMessage: boolean;
  /** Where an implicit breakpoint may go. */
  readonly ends: Chain | null;
  readonly marked: Chain | null;
  readonly firstMarked: readonly Slot[];
  readonly hasReasoning: boolean;
}

const START: Cursor = {
  slot: ORIGIN,
  hasMessage: false,
  ends: null,
  marked: null,
  firstMarked: [],
  hasReasoning: false,
};

/** What differs between the vendors and generations whose prompts are laid out this way. */
export interface LayoutRules {
  settingsOf(request: Request, model: Model): Setting[];
  breakpointsOf(request: Request, model: Model, head: Slot, end: Cursor): Pick<Layout, 'breakpoints' | 'lookupPoints'>;
}

export function createOpenAiLayOut(model: Model, meter: TokenMeter, rules: LayoutRules): (request: Request) => Layout {
  let latest: { request: Request; head: Slot; layOutMessages: (history: History) => Cursor } | undefined;
  let settings: readonly Setting[] = [];
  return (request) => {
    settings = sharedSettings(rules.settingsOf(request, model), settings);
    const placer = new Placer(model, meter, request);
    const opened = placer.placeHead(settings);
    const isShared = latest?.request.native?.api === request.native?.api && latest?.head.key === opened.slot.key;
    if (!latest || !isShared || !hasSameHead(latest.request, request))
      latest = { request, head: opened.slot, layOutMessages: placer.messagesAfter(opened) };
    const { head, layOutMessages } = latest;
    const end = layOutMessages(request.history);
    const last = placer.placeTrailer(end);
    const cached = rules.breakpointsOf(request, model, head, end);
    return { request, model, settings, head, last, compaction: null, totalTokens: last.endTokens, ...cached };
  };
}

export function createBareLayOut(model: Model, meter: TokenMeter, request: Request): (history: History) => Slot {
  const layOut = new Placer(model, meter, request).messagesAfter(START);
  return (history) => layOut(history).slot;
}

type At = Pick<SlotContent, 'section' | 'role' | 'messageIndex' | 'blockIndex'>;

class Placer {
  private readonly framing: Framing;

  constructor(
    private readonly model: Model,
    private readonly meter: TokenMeter,
    private readonly request: Request,
  ) {
    this.framing = framingOf(model, request);
  }

  placeHead(settings: readonly Setting[]): Cursor {
    const { model, meter, request } = this;
    const salt = hashValue(settings.map(({ value }) => value));
    const at = { role: '', messageIndex: -1 };
    let cursor = {
      ...START,
      slot: placeOverhead(ORIGIN, 'tools', TOOL_PROMPT, { tokens: this.toolFrameTokens() }, salt),
    };
    request.tools.forEach((tool, blockIndex) => {
      cursor = this.placeBlock(cursor, tool, { ...at, section: 'tools', blockIndex }, 0);
    });
    const format = settings.find(({ name }) => name === 'output format')?.value;
    const schema = schemaSizeOf(format, request, model, meter.counter);
    cursor = { ...cursor, slot: placeOverhead(cursor.slot, 'system', FORMAT_PROMPT, schema) };
    request.system.forEach((block, blockIndex, all) => {
      const opens = block.type !== 'opaque' && startsSystemMessage(block, all[blockIndex - 1]);
      cursor = this.placeBlock(cursor, block, { ...at, section: 'system', blockIndex }, opens ? MESSAGE_TOKENS : 0);
    });
    return request.system.length > 0 ? withEnd(cursor, cursor.ends) : cursor;
  }

  messagesAfter(head: Cursor): (history: History) => Cursor {
    return historyFold(head, (before, node) => this.placeMessage(before, node));
  }

  placeTrailer({ slot, hasReasoning }: Cursor): Slot {
    const { trailer, requiredTool } = this.framing;
    const isForced = this.request.tools.length > 0 && this.request.native?.params.tool_choice === 'required';
    const last = placeOverhead(slot, 'messages', TRAILER, { tokens: trailer + (isForced ? requiredTool : 0) });
    // Reasoning that is sent back is billed, but it is encrypted. With any of it, the total is only a guess.
    return hasReasoning ? { ...last, guessedTokens: last.endTokens } : last;
  }

  private toolFrameTokens(): number {
    const { tools, system } = this.request;
    const { tools: apart, toolsInSystem } = this.framing;
    if (tools.length === 0) return 0;
    // The first tool has none before it to share a token with.
    const first = tools[0]?.data.description ? 1 : 0;
    if (toolsInSystem === undefined || !system[0]) return apart + first;
    // The blank line before the tools is free where it joins the last token of the text.
    const end = textOf(system[0]).slice(-JOINT_CHARACTERS);
    return toolsInSystem + first + this.count(`${end}\n\n`) - this.count(end);
  }

  private placeMessage(before: Cursor, { message: { role, blocks }, length }: HistoryNode): Cursor {
    let cursor = before;
    blocks.forEach((block, blockIndex) => {
      const followsResult = cursor.ends?.slot === cursor.slot && isToolResult(cursor.slot.block);
      const at = { section: 'messages', role, messageIndex: length - 1, blockIndex } as const;
      cursor = this.placeBlock(cursor, block, at, this.framingTokens(block, blocks[blockIndex - 1], role));
      // Of a run of results, only the last is an end.
      if (isToolResult(block)) cursor = withEnd(cursor, followsResult ? (cursor.ends?.previous ?? null) : cursor.ends);
      else if (blockIndex === blocks.length - 1 && (block.native?.message?.role ?? role) === 'user')
        cursor = withEnd(cursor, cursor.ends);
    });
    return cursor;
  }

  private framingTokens(block: Block, previous: Block | undefined, role: string): number {
    if (block.type === 'tool_use') return this.framing.call - MESSAGE_TOKENS;
    if (isToolResult(block)) return MESSAGE_TOKENS;
    if (previous && previous.type !== 'tool_use' && !isToolResult(previous)) return 0;
    const name = asString(block.native?.message?.name);
    return (
      MESSAGE_TOKENS + (role === 'assistant' ? this.framing.assistantMessage : 0) + (name ? this.count(name) + 1 : 0)
    );
  }

  private placeBlock(cursor: Cursor, whole: Block, at: At, framingTokens: number): Cursor {
    const { model, meter, request } = this;
    const { gap, shown: block } = hasGap(whole) ? splitGap(whole) : { gap: undefined, shown: whole };
    const previous = gap
      ? place(cursor.slot, { ...at, blockIndex: -1, block: gap, isKeyed: false, size: meter.sizeOf(gap, model) })
      : cursor.slot;
    const { tokens, caveat } = meter.sizeOf(block, model);
    // No closing token comes before the first message.
    const added = framingTokens > 0 && !cursor.hasMessage ? framingTokens - 1 : framingTokens;
    const canBeMarked = takesMarker(block, at.role, request);
    const { native, source } = block;
    const slot: Slot = {
      ...place(previous, { ...at, block, isKeyed: true, size: { tokens: tokens + added, caveat } }),
      path:
        native && source?.record === request.source?.record
          ? source?.path.slice(request.source?.path.length)
          : undefined,
      takesNoMarker: !canBeMarked || (at.section === 'system' && native !== undefined && !native.message),
    };
    const isMarked = canBeMarked && markerOn(block) !== undefined;
    return {
      slot,
      hasMessage: cursor.hasMessage || framingTokens > 0,
      ends: cursor.ends,
      marked: isMarked ? { slot, previous: cursor.marked } : cursor.marked,
      firstMarked: isMarked && cursor.firstMarked.length < 2 ? [...cursor.firstMarked, slot] : cursor.firstMarked,
      hasReasoning: cursor.hasReasoning || native?.reasoning !== undefined,
    };
  }

  private count(text: string): number {
    return this.meter.counter.count(text, this.model.family);
  }
}

function withEnd(cursor: Cursor, previous: Chain | null): Cursor {
  return { ...cursor, ends: { slot: cursor.slot, previous } };
}

/** A system block that a policy added joins the message before it. */
export function startsSystemMessage(block: Block, previous: Block | undefined): boolean {
  return !previous || (block.native !== undefined && block.native.message !== previous.native?.message);
}
