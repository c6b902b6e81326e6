import { type SyntaxNode, type Tree, TreeFragment } from '@lezer/common';
import { parser as javaScriptParser } from '@lezer/javascript';
import { parser as pythonParser } from '@lezer/python';
import { literalPattern } from '../../../literal-pattern';
import { remembered } from '../../../remembered';
import { changeBetween } from '../../text-change';
import type { Piece, Span } from '../sketch';
import { sendPatternFor } from '../sniff';
import { JavaScriptLowering, javaScriptNameOf, withoutUnreadTypes } from './javascript';
import type { Lowering } from './lowering';
import type { Statement } from './nodes';
import { PythonLowering, pythonNameOf } from './python';

const TYPESCRIPT = javaScriptParser.configure({ dialect: 'ts' });
const WITH_JSX = javaScriptParser.configure({ dialect: 'ts jsx' });
const STRING_NODE = /^(?:String|TemplateString|FormatString|ContinuedString)$/;
const FUNCTION_NODE = /Function|Method|^Property$/;
const MARKER_NAME = /cache_control|cacheControl|cachePoint/g;
const MOST_CALLER_LEVELS = 3;
const MOST_SENDS = 500;

export interface SourceString {
  readonly span: Span;
  readonly pieces: readonly Piece[];
}

/** One version of a source file. It is never run. */
export class ParsedFile {
  readonly isPython: boolean;
  /** What the parser was given. It has the length of `text`. */
  private readonly input: string;
  private readonly tree: Tree;
  private readonly lowering: Lowering;
  private lowered?: Statement[];
  private markerOffsets?: number[];
  private sending?: { readonly offsets: number[]; readonly calledNames: Set<string> };
  private readonly matched = new Map<string, number[]>();

  /** With an `earlier` version, only what differs from it is parsed again. */
  constructor(
    readonly name: string,
    readonly text: string,
    earlier?: ParsedFile,
  ) {
    this.isPython = /\.py$/i.test(name);
    const parser = this.isPython ? pythonParser : /\.[cm]?ts$/i.test(name) ? TYPESCRIPT : WITH_JSX;
    this.input = this.isPython ? text : withoutUnreadTypes(text);
    this.tree = parser.parse(this.input, earlier?.fragmentsFor(this.input));
    this.lowering = new (this.isPython ? PythonLowering : JavaScriptLowering)(name, text);
  }

  get statements(): readonly Statement[] {
    return (this.lowered ??= this.lowering.statements(this.tree.topNode));
  }

  /** Every string and template in file order, those inside another's interpolation too. */
  strings(): SourceString[] {
    const strings: SourceString[] = [];
    this.tree.iterate({
      enter: ({ name, node }) => {
        if (!STRING_NODE.test(name) || node.parent?.name === 'ContinuedString') return;
        const string = this.lowering.expression(node);
        if (string.kind !== 'text') return;
        const pieces = string.parts.map((part): Piece => (part.text === undefined ? { span: part.span } : part));
        strings.push({ span: string.span, pieces });
      },
    });
    return strings;
  }

  /** Whether this part of the file sends a request, or calls a function of the file that does. */
  leadsToSend({ start, end }: Span): boolean {
    return (this.sending ??= this.findSends()).offsets.some((offset) => start <= offset && offset < end);
  }

  mentionsMarker({ start, end }: Span): boolean {
    this.markerOffsets ??= this.offsetsMatching(MARKER_NAME).slice(0, MOST_SENDS);
    return this.markerOffsets.some((offset) => start <= offset && offset < end);
  }

  /** Of a function that leads to a send: whether the file itself calls it. */
  callsByName(name: string): boolean {
    return (this.sending ??= this.findSends()).calledNames.has(name);
  }

  /** Where a name is written between these two patterns. */
  offsetsOf(before: string, name: string, following: string): readonly number[] {
    const pattern = `${before}(?<![\\w$])${literalPattern(name)}${following}`;
    return remembered(this.matched, pattern, () => this.offsetsMatching(new RegExp(pattern, 'g')));
  }

  isInFunction(offset: number): boolean {
    for (let node: SyntaxNode | null = this.tree.resolveInner(offset, 1); node; node = node.parent)
      if (FUNCTION_NODE.test(node.name)) return true;
    return false;
  }

  private offsetsMatching(pattern: RegExp): number[] {
    return Array.from(this.text.matchAll(pattern), ({ index }) => index);
  }

  private findSends(): NonNullable<typeof this.sending> {
    let newest = this.offsetsMatching(sendPatternFor(this.text)).slice(0, MOST_SENDS);
    const [offsets, seen, calledNames] = [[...newest], new Set(['']), new Set<string>()];
    for (let level = 0; level < MOST_CALLER_LEVELS && offsets.length < MOST_SENDS; level++) {
      newest = newest.flatMap((offset) => {
        const name = this.functionNameAt(offset);
        if (seen.has(name)) return [];
        seen.add(name);
        const calls = this.offsetsOf('', name, '\\(').filter((call) => this.functionNameAt(call) !== name);
        if (calls.length > 0) calledNames.add(name);
        return calls.slice(0, MOST_SENDS);
      });
      offsets.push(...newest);
    }
    return { offsets, calledNames };
  }

  private functionNameAt(offset: number): string {
    for (let node: SyntaxNode | null = this.tree.resolveInner(offset, 1); node; node = node.parent) {
      const name = FUNCTION_NODE.test(node.name) && (this.isPython ? pythonNameOf : javaScriptNameOf)(node, this.text);
      if (name) return name;
    }
    return '';
  }

  private fragmentsFor(text: string): readonly TreeFragment[] {
    const { start, oldEnd, newEnd } = changeBetween(this.input, text);
    const change = { fromA: start, toA: oldEnd, fromB: start, toB: newEnd };
    return TreeFragment.applyChanges(TreeFragment.addTree(this.tree), [change]);
  }
}
