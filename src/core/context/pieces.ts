import type { Engine } from '../engine';
import type { Model } from '../providers/model';
import type { Slot } from '../providers/slot';
import {
  asString,
  type Attachment,
  type Block,
  type Client,
  GAP_TEXT,
  type Hash,
  type Injection,
  injectionsIn,
  isOperatorText,
  isThinking,
  remindersIn,
  type Source,
  textOf,
  withoutInjections,
} from '../transcript';
import { excerptOf } from '../wording';
import { isInferredOpening } from '../stepper/sizing/anchor';
import { apportion } from './apportion';
import { PART_TITLES, type PartKind } from './kinds';
import { serverOf, subjectOf } from './subject';

/** Where something belongs among the parts of a prompt. */
export interface Filing {
  readonly kind: PartKind;
  /** The tool, for the three tool kinds. */
  readonly name: string;
  /** The headings between its kind and itself, such as a server, a tool and a file. */
  readonly path: readonly string[];
}

/** A block, or the stretch of it that belongs to one part. */
export interface Piece extends Filing {
  readonly tokens: number;
  /** Its text, where it is not the whole block. */
  readonly stretch?: string;
  /** Its place in the file, where that is not the block's. */
  readonly source?: Source;
}

const INJECTION_TITLES: Readonly<Record<Injection['kind'], string>> = {
  instructions: 'Instruction files',
  skill: 'Skills',
  reminder: 'Reminders',
  command: 'Local commands',
  summary: 'Compaction summaries',
};

const SUBJECT_CHARACTERS = 200;
const HOLDS_INJECTIONS: readonly PartKind[] = ['user', 'tool-result', 'system', 'not-in-log'];
/** An attachment fits a gap that has room for this share of it, which allows for the error of our count. */
const LEAST_SHARE_THAT_FITS = 0.8;

/** All gaps have the same text, so a gap is known by the object that holds its size, which its copies share. */
function gapKeyOf(block: Block): object {
  return block.hidden ?? block;
}

function filing(kind: PartKind, ...path: string[]): Filing {
  return { kind, name: path[0] ?? PART_TITLES[kind], path };
}

/** The count of a prompt and its bill can differ. This is what was billed beyond the count. */
export const UNCOUNTED = filing('not-in-log', 'Billed beyond our count');

export function toolNameOf({ data }: Block): string {
  return asString(data.name) ?? asString(data.type) ?? 'unnamed';
}

/** Sorts blocks into parts. */
export class Sorter {
  /** Text is counted once, however many requests repeat it. */
  private readonly stretches = new Map<Hash, { injected: Piece[]; hasOwnText: boolean }>();

  private readonly attachedByGap = new Map<object, Piece[]>();

  constructor(
    private readonly engine: Engine,
    private readonly folder: string | undefined,
  ) {}

  /**
   * Names the parts of a request's new gaps that its attachments explain. The last gap is the nearest to where they
   * were sent. No gap grows, so an attachment that finds no room is left out: the bill shows that it was not sent whole.
   */
  attach(attachments: readonly Attachment[], newSlots: readonly Slot[], model: Model): void {
    const gaps = newSlots
      .filter(({ block }) => block.type === 'opaque' && textOf(block) !== GAP_TEXT.thinking)
      .filter(({ block }) => !this.attachedByGap.has(gapKeyOf(block)))
      .map(({ block, tokens }) => ({ block, roomTokens: tokens, pieces: [] as Piece[] }));
    for (const { kind, subject, text, source } of attachments) {
      const tokens = this.engine.meter.counter.count(text, model.family);
      const gap = gaps.findLast(({ roomTokens }) => roomTokens >= tokens * LEAST_SHARE_THAT_FITS);
      if (!gap) continue;
      const fitted = Math.min(tokens, gap.roomTokens);
      gap.roomTokens -= fitted;
      gap.pieces.push({
        ...filing('injected', INJECTION_TITLES[kind], subject),
        tokens: fitted,
        stretch: text,
        source,
      });
    }
    for (const { block, pieces } of gaps) this.attachedByGap.set(gapKeyOf(block), pieces);
  }

  /** The pieces add up to the slot. `call` is the one that a result answers. */
  piecesOf(slot: Slot, call: Block | undefined, model: Model, client: Client | undefined): Piece[] {
    const { block, tokens, section, role } = slot;
    // An agent's system messages tell the model of its surroundings. They are no part of the system prompt.
    const isNotice = client !== undefined && section === 'messages' && role === 'system' && block.type === 'text';
    const own = isNotice ? filing('injected', INJECTION_TITLES.reminder, 'System messages') : this.filingOf(slot, call);
    const whole = [{ kind: own.kind, name: own.name, path: own.path, tokens }];
    if (!isNotice && !HOLDS_INJECTIONS.includes(own.kind)) return whole;
    const { injected, hasOwnText } =
      block.type === 'opaque'
        ? { injected: this.attachedByGap.get(gapKeyOf(block)) ?? [], hasOwnText: true }
        : this.stretchesOf(block, model);
    if (injected.length === 0) return whole;
    const injectedTokens = injected.reduce((sum, piece) => sum + piece.tokens, 0);
    const rest =
      hasOwnText || own.kind === 'tool-result' || injectedTokens === 0
        ? [{ ...own, tokens: Math.max(injectedTokens === 0 ? 1 : 0, tokens - injectedTokens) }]
        : [];
    const pieces = [...rest, ...injected];
    const sizes = apportion(
      pieces.map((piece) => piece.tokens),
      tokens,
    );
    return pieces.map((piece, index) => ({ ...piece, tokens: sizes[index] ?? 0 }));
  }

  private filingOf({ block, section, role }: Slot, call: Block | undefined): Filing {
    const { type } = block;
    if (type === 'overhead') return filing('framing');
    if (type === 'opaque') return gapFiling(block, section);
    if (type === 'additional_tools') return filing('tool-definition', 'Tools added later');
    if (type === 'tool') return toolFiling('tool-definition', block);
    if (isThinking(block)) return filing('thinking');
    if (type.endsWith('tool_use')) return toolFiling('tool-call', block, subjectOf(block, this.folder));
    if (type.endsWith('tool_result')) {
      return call
        ? toolFiling('tool-result', call, subjectOf(call, this.folder))
        : filing('tool-result', 'Unknown tool');
    }
    if (type === 'image' || type === 'document') return filing('media', type === 'image' ? 'Images' : 'Documents');
    if (type === 'compaction') return filing('injected', INJECTION_TITLES.summary);
    if (section !== 'messages' || role === 'system' || isOperatorText(block)) return filing('system');
    return filing(role === 'assistant' ? 'assistant' : 'user');
  }

  private stretchesOf(block: Block, model: Model): { injected: Piece[]; hasOwnText: boolean } {
    const known = this.stretches.get(block.hash);
    if (known) return known;
    const text = textOf(block);
    const injections = block.type === 'text' ? injectionsIn(text) : remindersIn(text);
    const injected = injections.map(({ kind, subject, startIndex, endIndex }) => {
      const stretch = text.slice(startIndex, endIndex);
      return {
        ...filing('injected', INJECTION_TITLES[kind], subject),
        tokens: this.engine.meter.counter.count(stretch, model.family),
        stretch,
      };
    });
    const found = { injected, hasOwnText: /\S/.test(withoutInjections(text, injections)) };
    this.stretches.set(block.hash, found);
    return found;
  }
}

export function serverTitle(server: string): string {
  return `MCP server "${server}"`;
}

function toolFiling(kind: PartKind, block: Block, subject?: string): Filing {
  const [name, server] = [toolNameOf(block), serverOf(block)];
  const tool = server ? [serverTitle(server), name.replace(`mcp__${server}__`, '')] : [name];
  return { kind, name, path: subject ? [...tool, excerptOf(subject, SUBJECT_CHARACTERS)] : tool };
}

function gapFiling(block: Block, section: Slot['section']): Filing {
  const text = textOf(block);
  if (text === GAP_TEXT.thinking) return filing('thinking');
  if (text === GAP_TEXT.small) return UNCOUNTED;
  if (text === GAP_TEXT.added) return filing('not-in-log', 'Added between messages, such as reminders');
  if (section === 'messages') return filing('not-in-log', 'Whole messages');
  return filing('not-in-log', isInferredOpening(block) ? 'Sent before the first message' : 'System prompt and tools');
}
