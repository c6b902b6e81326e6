import {
  asObject,
  asString,
  type Block,
  type Hash,
  Hasher,
  isObject,
  type JsonObject,
  partsOf,
  textOf,
  withoutIds,
} from '../../../transcript';
import type { BlockPlace } from '../../meter';
import type { Model } from '../../model';
import { NO_TOKENS, type Size } from '../../slot';
import { type MessageEdges, scaleBetween, type TextCounter } from '../../text-counter';
import { BUILT_IN_TOOL_TOKENS, FIXED_FRAMING, FRAMINGS } from './framing';
import { base64ImageTokens, base64PdfPages, imageTokens } from './media';
import { remembered } from '../../../remembered';

const JOINT_CHARACTERS = 64;
const MOST_REMEMBERED_JOINTS = 50_000;

const jointsByCounter = new WeakMap<TextCounter, Map<Hash, number>>();

/** Neighbouring text blocks are read as one text. This is what joining them changes, usually 0 or -1. */
export function jointTokens(
  before: Block,
  after: Block,
  model: Model,
  counter: TextCounter,
  place: BlockPlace,
): number {
  const joints = remembered(jointsByCounter, counter, () => new Map<Hash, number>());
  if (joints.size > MOST_REMEMBERED_JOINTS) joints.clear();
  const key = new Hasher()
    .hash(before.hash)
    .hash(after.hash)
    .text(model.framing)
    .text(model.family)
    .text(place)
    .finish();
  return remembered(joints, key, () => {
    const [end, start] = [textOf(before).slice(-JOINT_CHARACTERS), textOf(after).slice(0, JOINT_CHARACTERS)];
    const count = (text: string): number => counter.countMessage(text, model.family, edgesOf(model, place));
    return count(end + start) - count(end) - count(start);
  });
}

export function countJson(value: unknown, model: Model, counter: TextCounter): number {
  return counter.count(spacedJson(value, 'as-written'), model.family);
}

export function measureForClaude(block: Block, model: Model, counter: TextCounter, place: BlockPlace): Size {
  const { data } = block;
  const framing = FRAMINGS[model.framing];
  const count = (text: unknown): number => counter.count(asString(text) ?? '', model.family);
  switch (block.type) {
    case 'opaque':
      return NO_TOKENS;
    case 'tool':
      return measureTool(data, model, counter);
    case 'text':
      return { tokens: counter.countMessage(asString(data.text) ?? '', model.family, edgesOf(model, place)) };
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
          count(key) + (typeof value === 'string' ? count(value) : countJson(value, model, counter)) + framing.argument,
      );
      return { tokens: argumentSizes.reduce((sum, tokens) => sum + tokens, count(data.name)) };
    }
    case 'tool_result':
      return measureResult(data, model, counter);
    case 'compaction':
      return { tokens: count(data.content) };
    default:
      return measurePart(data, model, counter);
  }
}

function measureTool(tool: JsonObject, model: Model, counter: TextCounter): Size {
  const type = asString(tool.type) ?? 'custom';
  const { bashTool, textEditorTool } = FRAMINGS[model.framing];
  if (type.startsWith('bash_')) return { tokens: bashTool };
  if (type.startsWith('text_editor_')) return { tokens: textEditorTool };
  if (type !== 'custom') {
    const typical = Object.entries(BUILT_IN_TOOL_TOKENS).find(([name]) => type.startsWith(name))?.[1];
    const scale = scaleBetween('old', model.family);
    const tokens = typical === undefined ? countJson(tool, model, counter) : Math.round(typical * scale);
    return { tokens, caveat: 'The API expands this tool into a definition that is not published.' };
  }
  const definition = { description: tool.description || undefined, name: tool.name, parameters: tool.input_schema };
  return { tokens: counter.count(`<function>${spacedJson(definition, 'sorted')}</function>\n`, model.family) };
}

function measureResult(result: JsonObject, model: Model, counter: TextCounter): Size {
  const { emptyResult, errorResult } = FRAMINGS[model.framing];
  const parts = partsOf(result);
  const text = parts.map((part) => (part.type === 'text' ? asString(part.text) : '')).join('');
  const others = parts.filter((part) => part.type !== 'text' && part.type !== 'tool_reference');
  const sizes = others.map((part) => measurePart(part, model, counter));
  const tokens =
    counter.count(text, model.family) +
    sizes.reduce((sum, size) => sum + size.tokens, 0) +
    others.filter((part) => part.type === 'image').length * FIXED_FRAMING.imageInResult;
  return {
    tokens: (tokens || emptyResult) + (result.is_error === true ? errorResult : 0),
    caveat: sizes.find((size) => size.caveat)?.caveat,
  };
}

function measurePart(part: JsonObject, model: Model, counter: TextCounter): Size {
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
      ? document + counter.count([part.title, part.context, data].filter(asString).join('\n'), model.family)
      : countJson(withoutIds(part), model, counter);
  return { tokens, caveat: 'How the API renders this kind of block is not published.' };
}

function edgesOf(model: Model, place: BlockPlace): MessageEdges {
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
