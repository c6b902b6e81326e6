import {
  asObject,
  asString,
  type Block,
  type Hash,
  hasGap,
  type HiddenSize,
  isObject,
  type JsonObject,
  partsOf,
  textOf,
} from '../../../transcript';
import type { FramingId, Model } from '../../model';
import type { CounterMethod, MessageEdges, TextCounter } from '../../text-counter';
import { BUILT_IN_TOOL_TOKENS, FIXED_FRAMING, FRAMINGS, scaleBetween } from './framing';
import { base64ImageTokens, base64PdfPages, imageTokens } from './media';

export interface Size {
  readonly tokens: number;
  /** Why `tokens` is only a guess, as a sentence for the user. */
  readonly caveat?: string;
}

export const NO_TOKENS: Size = { tokens: 0 };

const JOINT_CHARACTERS = 64;
const MOST_REMEMBERED_BLOCKS = 1_000_000;

/** Sizes blocks, each only once: keep a meter across edits and just the changed blocks are counted again. */
export class TokenMeter {
  private readonly sizes = new Map<FramingId, Record<'tool' | 'system' | 'message', Map<Hash, Size>>>();

  constructor(readonly counter: TextCounter) {}

  get method(): CounterMethod {
    return this.counter.method;
  }

  /** The block alone: without the framing that depends on its neighbours, and without what the log lacks beside it. */
  sizeOf(block: Block, model: Model, place: 'system' | 'message' = 'message'): Size {
    const visible = this.visibleSize(block, model, place);
    if (!block.hidden || hasGap(block)) return visible;
    const { tokens, caveat } = hiddenSizeOf(block.hidden, model);
    return { tokens: Math.max(0, visible.tokens + tokens), caveat };
  }

  /** Neighbouring text blocks are read as one text. This is what joining them changes, usually 0 or -1. */
  jointTokens(before: Block, after: Block, model: Model, place: 'system' | 'message'): number {
    const [end, start] = [textOf(before).slice(-JOINT_CHARACTERS), textOf(after).slice(0, JOINT_CHARACTERS)];
    const count = (text: string): number => this.counter.countMessage(text, model.family, edgesOf(model, place));
    return count(end + start) - count(end) - count(start);
  }

  countJson(value: unknown, model: Model): number {
    return this.counter.count(spacedJson(value, 'as-written'), model.family);
  }

  private visibleSize(block: Block, model: Model, place: 'system' | 'message'): Size {
    let byPlace = this.sizes.get(model.framing);
    if (!byPlace) this.sizes.set(model.framing, (byPlace = { tool: new Map(), system: new Map(), message: new Map() }));
    const sizes = block.type === 'tool' ? byPlace.tool : byPlace[place];
    if (sizes.size > MOST_REMEMBERED_BLOCKS) sizes.clear();
    let size = sizes.get(block.hash);
    if (!size) sizes.set(block.hash, (size = this.measure(block, model, place)));
    return size;
  }

  private measure(block: Block, model: Model, place: 'system' | 'message'): Size {
    const { data } = block;
    const framing = FRAMINGS[model.framing];
    const count = (text: unknown): number => this.counter.count(asString(text) ?? '', model.family);
    switch (block.type) {
      case 'opaque':
        return NO_TOKENS;
      case 'tool':
        return this.measureTool(data, model);
      case 'text':
        return { tokens: this.counter.countMessage(asString(data.text) ?? '', model.family, edgesOf(model, place)) };
      case 'thinking':
      case 'redacted_thinking':
        return {
          tokens: count(data.thinking) + framing.thinkingBlock,
          caveat: 'Thinking is summarised or encrypted, and is billed at its full length.',
        };
      case 'tool_use':
      case 'server_tool_use':
      case 'mcp_tool_use': {
        const argumentSizes = Object.entries(asObject(data.input)).map(
          ([key, value]) =>
            count(key) + (typeof value === 'string' ? count(value) : this.countJson(value, model)) + framing.argument,
        );
        return { tokens: argumentSizes.reduce((sum, tokens) => sum + tokens, count(data.name)) };
      }
      case 'tool_result':
        return this.measureResult(data, model);
      case 'compaction':
        return { tokens: count(data.content) };
      default:
        return this.measurePart(data, model);
    }
  }

  private measureTool(tool: JsonObject, model: Model): Size {
    const type = asString(tool.type) ?? 'custom';
    const { bashTool, textEditorTool } = FRAMINGS[model.framing];
    if (type.startsWith('bash_')) return { tokens: bashTool };
    if (type.startsWith('text_editor_')) return { tokens: textEditorTool };
    if (type !== 'custom') {
      const typical = Object.entries(BUILT_IN_TOOL_TOKENS).find(([name]) => type.startsWith(name))?.[1];
      const scale = scaleBetween('old', model.family);
      const tokens = typical === undefined ? this.countJson(tool, model) : Math.round(typical * scale);
      return { tokens, caveat: 'The API expands this tool into a definition that is not published.' };
    }
    const definition = { description: tool.description || undefined, name: tool.name, parameters: tool.input_schema };
    return { tokens: this.counter.count(`<function>${spacedJson(definition, 'sorted')}</function>\n`, model.family) };
  }

  private measureResult(result: JsonObject, model: Model): Size {
    const { emptyResult, errorResult } = FRAMINGS[model.framing];
    const parts = partsOf(result);
    const text = parts.map((part) => (part.type === 'text' ? asString(part.text) : '')).join('');
    const others = parts.filter((part) => part.type !== 'text' && part.type !== 'tool_reference');
    const sizes = others.map((part) => this.measurePart(part, model));
    const tokens =
      this.counter.count(text, model.family) +
      sizes.reduce((sum, size) => sum + size.tokens, 0) +
      others.filter((part) => part.type === 'image').length * FIXED_FRAMING.imageInResult;
    return {
      tokens: (tokens || emptyResult) + (result.is_error === true ? errorResult : 0),
      caveat: sizes.find((size) => size.caveat)?.caveat,
    };
  }

  private measurePart(part: JsonObject, model: Model): Size {
    const source = asObject(part.source);
    const data = asString(source.data) ?? '';
    if (part.type === 'image') {
      const patches = base64ImageTokens(data, model.family);
      if (patches !== null) return { tokens: patches + FIXED_FRAMING.image };
      const tokens = imageTokens(1000, 1000, model.family);
      return { tokens, caveat: 'The image is not in the file; 1,000 by 1,000 pixels is assumed.' };
    }
    if (part.type === 'document' && source.type !== 'text' && source.type !== 'content') {
      const tokens = base64PdfPages(data) * FIXED_FRAMING.pdfPage;
      return { tokens, caveat: 'A PDF cannot be counted offline; 1,800 tokens a page is assumed.' };
    }
    const { document } = FRAMINGS[model.framing];
    const tokens =
      source.type === 'text'
        ? document + this.counter.count([part.title, part.context, data].filter(asString).join('\n'), model.family)
        : this.countJson(part, model);
    return { tokens, caveat: 'How the API renders this kind of block is not published.' };
  }
}

function hiddenSizeOf({ tokens, family }: HiddenSize, model: Model): Size {
  const scale = scaleBetween(family, model.family);
  return {
    tokens: Math.round(tokens * scale),
    caveat: scale === 1 ? undefined : 'Sized from usage recorded on another tokenizer.',
  };
}

function edgesOf(model: Model, place: 'system' | 'message'): MessageEdges {
  const { edges } = FRAMINGS[model.framing];
  return place === 'system' ? { ...edges, head: false } : edges;
}

/** JSON as the API writes it into a prompt: a space after each comma and colon. */
function spacedJson(value: unknown, keyOrder: 'as-written' | 'sorted'): string {
  if (Array.isArray(value)) return `[${value.map((item) => spacedJson(item, keyOrder)).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  if (keyOrder === 'sorted') keys.sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${spacedJson(value[key], keyOrder)}`).join(', ')}}`;
}
