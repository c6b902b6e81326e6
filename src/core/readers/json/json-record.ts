import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import {
  type JsonPath,
  LineIndex,
  type Position,
  type Retyping,
  type SourceRange,
  type SourceRecord,
} from '../../transcript';

export interface TypedString {
  readonly node: Node;
  /** As it is written now, with its quotation marks and escapes. */
  readonly literal: string;
}

/** A JSON value's text and its place in the file. Most records are never pointed at, so the tree is built on demand. */
export class JsonRecord implements SourceRecord {
  builtTree?: Node;
  retyping?: Retyping;
  /** What was typed in last. */
  typed?: TypedString;
  private lines?: LineIndex;
  /** The string that `rangeOfText` searched last: its first `count` characters end at `index` of its literal. */
  private latest?: { node: Node; count: number; index: number };

  constructor(
    public text: string,
    readonly start: Position,
  ) {}

  /** Becomes the next version of its document. The caller changes `builtTree` to match. */
  takeText(text: string, typed: TypedString, retyping: Retyping): void {
    this.lines?.growLine(typed.node.offset, text.length - this.text.length);
    this.text = text;
    this.typed = typed;
    this.retyping = retyping;
    this.latest = undefined;
  }

  /** The node at `path`, or its nearest ancestor. Its offset counts from the start of the record. */
  nodeAt(path: JsonPath): Node | undefined {
    let node = (this.builtTree ??= parseTree(this.text, [], { allowTrailingComma: true }));
    for (const step of path) {
      const child = node && findNodeAtLocation(node, [step]);
      if (!child) break;
      node = child;
    }
    return node;
  }

  exactNodeAt(path: JsonPath): Node | undefined {
    const root = this.nodeAt([]);
    return root && findNodeAtLocation(root, [...path]);
  }

  rangeAt(startIndex: number, endIndex: number): SourceRange {
    const end = this.text.length;
    return (this.lines ??= new LineIndex(this.text, this.start)).rangeAt(
      Math.min(startIndex, end),
      Math.min(endIndex, end),
    );
  }

  rangeOf(path: JsonPath): SourceRange {
    const node = path.length > 0 || this.text.includes('\n') ? this.nodeAt(path) : undefined;
    return node ? this.rangeAt(node.offset, node.offset + node.length) : this.rangeAt(0, this.text.length);
  }

  rangeOfProperty(path: JsonPath): SourceRange {
    const property = this.exactNodeAt(path)?.parent;
    return property ? this.rangeAt(property.offset, property.offset + property.length) : this.rangeOf(path);
  }

  rangeOfText(path: JsonPath, text: string, startIndex: number, endIndex: number): SourceRange {
    const node = findString(this.nodeAt(path), text);
    if (!node) return this.rangeOf(path);
    // Ranges in one long string are mostly asked for in order, so each search goes on from the last.
    const from = this.latest?.node === node && this.latest.count <= startIndex ? this.latest : { count: 0, index: 1 };
    const literal =
      this.typed?.node === node ? this.typed.literal : this.text.slice(node.offset, node.offset + node.length);
    const start = skipCharacters(literal, from.index, startIndex - from.count);
    this.latest = { node, count: startIndex, index: start };
    // A deletion has no width, and would show no squiggle.
    const end = Math.max(start + 1, skipCharacters(literal, start, endIndex - startIndex));
    return this.rangeAt(node.offset + start, node.offset + end);
  }
}

function skipCharacters(literal: string, fromIndex: number, count: number): number {
  let index = fromIndex;
  for (let skipped = 0; skipped < count; skipped++) {
    if (literal[index] !== '\\') index += 1;
    else index += literal[index + 1] === 'u' ? 6 : 2;
  }
  return index;
}

function findString(node: Node | undefined, text: string): Node | undefined {
  if (node?.type === 'string') return node.value === text ? node : undefined;
  for (const child of node?.type === 'property' ? (node.children?.slice(1) ?? []) : (node?.children ?? [])) {
    const found = findString(child, text);
    if (found) return found;
  }
  return undefined;
}
