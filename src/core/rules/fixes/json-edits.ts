import type { Node } from 'jsonc-parser';
import { JsonRecord } from '../../readers/json/json-record';
import type { Source } from '../../transcript';
import type { Fix, TextEdit } from '../finding';
import { inStyle, styleAt } from './json-style';

/** Undefined where the file does not hold the value as JSON, so that no fix is offered. */
export type Edits = readonly TextEdit[] | undefined;

/** Undefined if any part cannot be made, or if there is nothing to do. */
export function fixOf(title: string, changesPrompt: boolean, ...parts: readonly Edits[]): Fix | undefined {
  const edits = allOf(parts);
  return edits?.length ? { title, changesPrompt, edits } : undefined;
}

export function allOf(parts: readonly Edits[]): Edits {
  return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

interface Found {
  readonly node: Node;
  readonly text: string;
  readonly edit: (startIndex: number, endIndex: number, text: string) => TextEdit;
}

function find(source: Source | undefined): Found | undefined {
  const record = source?.record;
  if (!source || !(record instanceof JsonRecord)) return undefined;
  const node = record.exactNodeAt(source.path);
  if (!node) return undefined;
  const { offset } = record.start;
  return {
    node,
    text: record.text,
    edit: (start, end, text) => ({ startOffset: offset + start, endOffset: offset + end, text }),
  };
}

const endOf = (node: Node): number => node.offset + node.length;

/** The value as the user wrote it. */
export function writtenText(source: Source | undefined): string | undefined {
  const found = find(source);
  return found?.text.slice(found.node.offset, endOf(found.node));
}

/** On one line, with a space inside braces and after commas and colons. */
export function inline(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, ' ').replace(/\[ /g, '[').replace(/ \]/g, ']');
}

/** Whether the items of an object or a list have a line each. */
function isSpread(container: Node | undefined, text: string): boolean {
  const first = container?.children?.[0];
  return container !== undefined && first !== undefined && text.slice(container.offset, first.offset).includes('\n');
}

/** Replaces a value with `json`, spaced as the file is there. */
export function replaceValue(source: Source | undefined, json: string): Edits {
  const found = find(source);
  if (!found) return undefined;
  const { node, text } = found;
  const holder = node.parent?.type === 'property' ? node.parent.parent : node.parent;
  const style = styleAt(text, node.offset, isSpread(node.children?.length ? node : holder, text));
  return replaceVerbatim(source, inStyle(json, style));
}

export function replaceVerbatim(source: Source | undefined, text: string): Edits {
  const found = find(source);
  return found && [found.edit(found.node.offset, endOf(found.node), text)];
}

/** Removes properties or list items, each with one comma. Comments stay. */
export function removeValues(sources: readonly (Source | undefined)[]): Edits {
  const targets = sources.map(find).map((found) => found && withKey(found));
  const removed = new Set(targets.map((target) => target?.node));
  return allOf(targets.map((target) => target && [removalOf(target, removed)]));
}

function withKey(found: Found): Found {
  const { parent } = found.node;
  return parent?.type === 'property' ? { ...found, node: parent } : found;
}

/** Takes the comma before the value, or the one after it where no earlier sibling stays. */
function removalOf({ node, text, edit }: Found, removed: ReadonlySet<Node | undefined>): TextEdit {
  const siblings = node.parent?.children ?? [];
  const index = siblings.indexOf(node);
  const hasKeptBefore = siblings.slice(0, index).some((sibling) => !removed.has(sibling));
  const neighbour = siblings[hasKeptBefore ? index - 1 : index + 1];
  if (!neighbour) {
    const trailingComma = /^\s*,/.exec(text.slice(endOf(node), endOf(node) + 80))?.[0] ?? '';
    return edit(node.offset, endOf(node) + trailingComma.length, '');
  }
  const [gapStart, gapEnd] = hasKeptBefore ? [endOf(neighbour), node.offset] : [endOf(node), neighbour.offset];
  const gap = text.slice(gapStart, gapEnd);
  const comment = gap.includes('/') ? gap.replace(/^((?:\s|\/\*[^]*?\*\/|\/\/.*)*),/, '$1') : '';
  return edit(Math.min(gapStart, node.offset), Math.max(gapEnd, endOf(node)), comment);
}

/** Adds a list item or a property at `index` (by default last), spaced like its neighbours. */
export function insertValue(container: Source | undefined, json: string, index = Infinity): Edits {
  const found = find(container);
  const children = found?.node.children;
  if (!found || !children) return undefined;
  const { node, text, edit } = found;
  const neighbour = children[Math.min(index, children.length - 1)];
  const style = styleAt(text, neighbour?.offset ?? node.offset, isSpread(node, text));
  if (!neighbour) return [edit(node.offset + 1, node.offset + 1, inStyle(json, style))];
  if (index < children.length) return [edit(neighbour.offset, neighbour.offset, inStyle(`${json},`, style))];
  return [edit(endOf(neighbour), endOf(neighbour), inStyle(`,${json}`, style))];
}

export function inTextOrder(edits: readonly TextEdit[]): TextEdit[] {
  return edits.toSorted((a, b) => a.startOffset - b.startOffset || a.endOffset - b.endOffset);
}

/** Applies the edits that do not overlap an earlier one. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let [result, offset] = ['', 0];
  for (const edit of inTextOrder(edits)) {
    if (edit.startOffset < offset) continue;
    result += text.slice(offset, edit.startOffset) + edit.text;
    offset = edit.endOffset;
  }
  return result + text.slice(offset);
}
